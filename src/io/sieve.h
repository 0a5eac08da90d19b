/* Moves packed bytes to and from the runs of a file. Runs that lie close together take one system call, or two. */
#ifndef MV_IO_SIEVE_H
#define MV_IO_SIEVE_H

#include "host/files/common_files.h"
#include "io/runs.h"

/* These return the number of bytes, or a negated errno. A read stops at the first byte that the file lacks. */
long mv_read_runs(mv_open_file *file, const mv_runs *runs, char *bytes);
long mv_write_runs(mv_open_file *file, const mv_runs *runs, const char *bytes);

#endif
