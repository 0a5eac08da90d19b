/* Brings the bytes of a layer's file into an open file. Each returns false and sets errno on failure. */
#ifndef MV_POURING_H
#define MV_POURING_H

#include <stdbool.h>
#include <sys/types.h>

/* Makes `to` the same as the file, holes included. */
bool mv_pour(const char *from, int to);
/* Writes what lies past `start` at the position of `to`. */
bool mv_pour_tail(const char *from, off_t start, int to);
/* These two set aside the blocks that the two above need, and change neither the bytes nor the size of `to`. */
bool mv_reserve_for(const char *from, int to);
bool mv_reserve_for_tail(const char *from, off_t start, int to);

#endif
