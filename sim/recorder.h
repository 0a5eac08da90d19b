/* The observer of a run, for the summary and the traces. It changes no time. */
#ifndef MV_RECORDER_H
#define MV_RECORDER_H

/* Does nothing unless the job asks for a record. */
void mv_recorder_start(void);
void mv_recorder_finish(void);

#endif
