/* Notices a program that looks at files which it also changes. Two executions of it cannot run side by side. */
#ifndef MV_FILE_USES_H
#define MV_FILE_USES_H

#include <stdbool.h>

enum { MV_LOOKS_AT_FILE = 1, MV_CHANGES_FILE = 2 };

/* These do nothing unless a copy is running. */
void mv_note_file_use(const char *path, unsigned uses);
void mv_note_open(const char *path, int flags);
void mv_note_fopen(const char *path, const char *mode);
/* In any execution of this process so far. */
bool mv_host_rereads_files(void);

#endif
