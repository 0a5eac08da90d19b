/* Which memory may differ from the *base*, an earlier state of the process. Large ranges are read-only until they are
 * first written, so the kernel cannot write there meanwhile. There is one base at a time. */
#ifndef MV_PIECES_H
#define MV_PIECES_H

#include "host/images.h"

/* At most a page, in whole words. */
typedef struct mv_piece_of_state {
    mv_range live;
    const char *base;
    bool is_programs; /* its globals or its heap */
} mv_piece_of_state;

/* The present state is to be the base. The ranges come in between these two. */
void mv_pieces_begin(void);
void mv_pieces_protect(void);
void mv_pieces_track(mv_range range, bool is_programs);
/* The data of mpiverse, the runtimes and the program. The latter stays writable unless `protects_program`. */
void mv_pieces_track_images(bool protects_program);
void mv_pieces_end(void);

/* Pieces are only ever added at the end. */
const mv_piece_of_state *mv_pieces_of_state(int *count);
/* Then some changes have gone unnoticed. */
bool mv_pieces_have_overflowed(void);
bool mv_pieces_are_protected_at(const void *address);
/* For the handler of faults. True if the access may now be tried again. */
bool mv_pieces_take_fault(const void *address);

#endif
