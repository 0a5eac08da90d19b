/* The copies' files: descriptors and locks for each, and if an engine asks for it, a private layer over the user's
 * files that every execution starts afresh. */
#ifndef MV_FILES_H
#define MV_FILES_H

#include "host/layer/layer.h"

/* A place is the observer's record of where a copy is, in its code and in its execution. */
typedef struct mv_file_observer {
    /* Gives `previous` back, which may be NULL, if that is still right. `opened_at` may be NULL too. */
    void *(*place)(int copy, void *previous, void *opened_at);
    /* A read through a buffer is told late, with the place where it was made. */
    void (*use)(void *place, const mv_file_use *use);
    void (*input)(mv_dependence dependence, const char *path);
    /* The first change of this execution is about to happen. It need not return. */
    void (*changing)(void);
    /* The running copy has failed so often in a row to find or to create one name. This one may yield. */
    void (*retrying)(long failures);
    /* The running copy looks for a folder that is there. True if it is to have come before the folder. */
    bool (*comes_early)(void *place, const char *folder);
} mv_file_observer;

extern const mv_file_observer *mv_file_watcher;
/* Without it the observer hears of no use. */
extern bool mv_watches_files;

/* Once, before mv_host_prepare. `folder` is where the layers go; it is made when one is needed. */
void mv_files_make_private(const char *folder, const mv_file_observer *observer);
/* Before an execution. */
void mv_files_begin(bool watches, bool may_reach_out);
/* After it: drops its layer, or sets that aside as MV_KEPT_LAYER. */
void mv_files_end(bool keeps);

/* For the host's own use. */
void mv_files_prepare(void);
void mv_files_spawn(int copies);
/* The copy whose memory is in place has stopped running, or has ended. */
void mv_files_pause(void);
void mv_files_close_all(void);
/* The running copy is about to start a process. */
void mv_files_before_child(void);
/* What it has written to the stdout and stderr that it started with, in all. */
size_t mv_printed_bytes(void);

#endif
