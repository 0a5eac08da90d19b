/* A file that is open for several copies at once, and is in none of their tables of descriptors. The observer hears of
 * its name when it is opened, but whoever uses its bytes tells of that. A long is a negated errno on failure. */
#ifndef MV_COMMON_FILES_H
#define MV_COMMON_FILES_H

#include "host/files/descriptors.h"

/* As the running copy's `open`. NULL, with errno, if that fails. */
mv_open_file *mv_common_file_open(const char *path, int flags);
void mv_common_file_close(mv_open_file *file);
bool mv_common_file_is_readable(const mv_open_file *file);
bool mv_common_files_are_one(const mv_open_file *a, const mv_open_file *b);

/* It reads less only at the end of the file. */
long mv_common_file_read(mv_open_file *file, char *bytes, long length, int64_t from);
long mv_common_file_write(mv_open_file *file, const char *bytes, long length, int64_t from);
int64_t mv_common_file_size(mv_open_file *file);
long mv_common_file_resize(mv_open_file *file, int64_t size);
long mv_common_file_sync(const mv_open_file *file);

#endif
