/* Ranks that stand back so that the others' uses of files come first. None of this is a choice. */
#ifndef MV_FILE_PAUSES_H
#define MV_FILE_PAUSES_H

#include <stdbool.h>

void mv_file_pauses_begin(void);
/* At the start of the running rank's MPI_Init, and at the end of its MPI_Finalize. */
void mv_pause_in_init(void);
void mv_pause_in_finalize(void);
/* The running rank has failed so often in a row at something that another rank might put right. */
void mv_pause_to_retry(long failures);
/* At a standstill with no choice left. These are false if no rank has paused so; the second is for the very last. */
bool mv_resume_retries(void);
bool mv_resume_finalized(void);

#endif
