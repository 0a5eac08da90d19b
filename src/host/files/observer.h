/* Who is told of the copies' uses of files. */
#ifndef MV_FILES_OBSERVER_H
#define MV_FILES_OBSERVER_H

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
/* NULL, or hears that the running copy is about to use a file, stdin or a command. */
extern void (*mv_before_file_call)(void);

#endif
