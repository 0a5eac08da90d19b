/* The files by which further executables come into a process. They are in memory, and last as long as the launcher. */
#ifndef MV_GUEST_FILES_H
#define MV_GUEST_FILES_H

#include <glib.h>
#include <stdbool.h>

bool mv_has_fixed_address(const char *executable);
/* The bytes between its thread-local variables and the thread pointer. */
size_t mv_thread_padding(const char *executable);
/* The path of a copy that the dynamic linker takes for a library. Raises *thread_bytes to what its thread-local
 * variables take. */
char *mv_guest_file(const char *executable, size_t *thread_bytes);
/* The path of a library that holds nothing but needs those files, and reserves so much thread-local storage. */
char *mv_loader_file(const GPtrArray *needed, size_t thread_bytes);

#endif
