/* Reading and writing a file that a copy has opened through the layer.
 *
 * A buffer fetches more than the program asks for, and what lies beyond may be another rank's to write. So such a
 * read counts only as far as the program is known to have taken it. */
#ifndef MV_TRANSFERS_H
#define MV_TRANSFERS_H

#include "base/kernel.h"
#include "host/files/descriptors.h"

#include <stdio.h>

/* The C library's list of open streams. */
__attribute__((visibility("default"))) extern FILE *_IO_list_all;

/* For a call that reads, writes, seeks, resizes, maps or syncs, with any descriptors. */
long mv_transfer(const mv_system_call *call);
/* The program depends on what the file holds, if that is one of the user's. `file` may be NULL. */
void mv_note_input(mv_open_file *file);
/* Tells of what has been taken from the file's buffer. */
void mv_settle_fetch(mv_open_file *file);
/* The same for a stream that is about to go, or to seek. */
void mv_before_closing(FILE *stream);

#endif
