/* The copies' files: descriptors and locks for each, and if an engine asks for it, a private layer over the user's
 * files that every execution starts afresh. */
#ifndef MV_FILES_H
#define MV_FILES_H

#include "host/files/observer.h"

/* Once, before mv_host_prepare. `folder` is where the layers go; it is made when one is needed. */
void mv_files_make_private(const char *folder, const mv_file_observer *observer);
/* Before an execution. */
void mv_files_begin(bool watches, bool may_reach_out);
/* After it: drops its layer, or sets that aside as MV_KEPT_LAYER. */
void mv_files_end(bool keeps);
/* While a snapshot needs the layer, that leaves it alone. Returns whether it was held. */
bool mv_files_hold_layer(bool holds);

/* For the host's own use. */
void mv_files_prepare(void);
void mv_files_spawn(int copies);
/* The copy whose memory is in place has stopped running, or has ended. */
void mv_files_pause(void);
void mv_files_close_all(void);
/* An absolute path at which the kernel has what the running copy calls `path`, in `room` of MV_PATH_ROOM bytes. */
const char *mv_files_real_path(const char *path, char *room);
/* The running copy is about to start a process. */
void mv_files_before_child(void);

#endif
