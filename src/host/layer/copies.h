/* The copies of the user's files and folders that have been changed. They go by inode, so all names of a file share
 * one.
 *
 * A copy is hollow while nobody needs the old contents: it has only their length. So it costs little to append to a
 * long log, or to change a mode. The copy of a folder holds only its mode, owner and times. */
#ifndef MV_COPIES_H
#define MV_COPIES_H

#include "host/layer/layer.h"

/* How much of the old contents. */
typedef enum mv_need { MV_NEEDS_NOTHING, MV_NEEDS_LENGTH, MV_NEEDS_CONTENTS } mv_need;

/* These three write the copy's path to `room`, of MV_PATH_ROOM bytes. */
bool mv_has_copy(mv_file_id id, char *room);
/* Makes the copy if there is none. Fails only if the user's file cannot be read. */
long mv_copy_up(const char *lower, const struct stat *status, mv_need need, char *room);
/* For a file that has one. */
long mv_fill_copy(mv_file_id id, mv_need need, char *room);

/* Turns the status of one of the user's files into what the program should see. */
void mv_status_of_lower(struct stat *status);
/* Likewise for any open file other than a folder. True if it is a copy. */
bool mv_status_of_open_file(struct stat *status);

#endif
