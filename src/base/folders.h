/* Going through real folders without the C library, which would allocate, and be led back to the layer. */
#ifndef MV_FOLDERS_H
#define MV_FOLDERS_H

#include <dirent.h>
#include <sys/types.h>

/* `folder` is open. */
typedef void mv_entry_visitor(int folder, const struct dirent64 *entry, void *context);

/* Visits all but "." and "..". `path` is relative to `from`. */
long mv_each_entry(int from, const char *path, mv_entry_visitor *visit, void *context);
/* These two are only for the layer's own folders, whatever their modes. */
long mv_empty_folder(const char *path);
void mv_remove_tree(const char *path);
/* Copies the first `bytes` of one open file, but for its holes, to the same place in another. */
long mv_copy_bytes(int from, int to, off_t bytes);

#endif
