/* A file of the user's that is open, or mapped, when it gets its copy in the layer moves over to that. */
#ifndef MV_COPYING_H
#define MV_COPYING_H

#include "base/kernel.h"
#include "host/files/descriptors.h"

void mv_copying_spawn(void);
/* Makes the copy if that has been put off. */
void mv_prepare_writing(mv_open_file *file);
/* These two do nothing for a file that has no copy. */
void mv_move_to_copy(mv_file_id id);
void mv_move_all_to_copies(void);
/* For a call of mmap on that file. */
long mv_map_file(mv_open_file *file, const mv_system_call *call);
/* A copy has unmapped or changed those addresses. */
void mv_forget_file_mappings(const char *start, size_t bytes);

#endif
