/* Which memory may differ from the *base*, an earlier state of the process. Large ranges are read-only until they are
 * first written, so the kernel cannot write there meanwhile. There is one base at a time. */
#ifndef MV_PIECES_H
#define MV_PIECES_H

#include "host/images.h"

#include <stdint.h>

enum { MV_CHUNK = 64 }; /* bytes; a page has as many chunks as a word has bits */

/* At most a page, in whole words. */
typedef struct mv_piece_of_state {
    mv_range live;
    const char *base;
    bool is_programs; /* its globals or its heap */
    bool is_page;     /* of a large range */
    bool is_asleep;   /* it is read-only again, and equals its base */
    int idle_reverts; /* in a row, that have found no change */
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
/* A bit for each chunk that differs from the base. */
uint64_t mv_changed_chunks(const mv_piece_of_state *piece);
/* Brings all pieces back to the base. A page that has long had no change falls asleep, and costs nothing until it is
 * written again. */
void mv_pieces_revert(void);
/* Makes the present state the base, and keeps the pieces. */
void mv_pieces_rebase(void);
/* Then some changes have gone unnoticed. */
bool mv_pieces_have_overflowed(void);
bool mv_pieces_are_protected_at(const void *address);
/* For the handler of faults. True if the access may now be tried again. */
bool mv_pieces_take_fault(const void *address);

/* Of the chunk at that offset; only a piece's last can be short. */
static inline size_t mv_chunk_bytes(const mv_piece_of_state *piece, size_t offset) {
    return piece->live.bytes - offset < MV_CHUNK ? piece->live.bytes - offset : MV_CHUNK;
}

/* Takes the first chunk out of such a set, and gives its offset. */
static inline size_t mv_next_chunk(uint64_t *chunks) {
    size_t offset = (size_t)__builtin_ctzll(*chunks) * MV_CHUNK;
    *chunks &= *chunks - 1;
    return offset;
}

void mv_copy_chunk(void *to, const void *from, size_t bytes);

#endif
