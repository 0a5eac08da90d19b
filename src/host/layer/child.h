/* The layer in a process that a copy has started, such as the shell of `system`. It passes on through exec, by a
 * library that is preloaded, and leaves notes for the copy: a list of its uses of files, and what it has refused. */
#ifndef MV_LAYER_CHILD_H
#define MV_LAYER_CHILD_H

#include "base/kernel.h"
#include "host/layer/layer.h"

#define MV_CHILD_LIBRARY "libmpiverse-files.so"
#define MV_CHILD_VARIABLE "MPIVERSE_FILES"
/* In the layer's folder, each followed by the number of the copy. The first holds mv_child_notes, the second is a link
 * to the text, and the third is there if a child has taken a lock. */
#define MV_USES_OF_CHILDREN "/uses-"
#define MV_REFUSAL_OF_CHILDREN "/refusal-"
#define MV_LOCK_OF_CHILDREN "/lock-"
#define MV_PAST_THE_LAYER "a change to a file that goes past the C library, as in a statically linked program"

/* The path follows, with its NUL. */
typedef struct mv_child_note {
    mv_file_use use;
    mv_dependence dependence; /* if this is not 0, the note is of an input instead */
    size_t path_bytes;
} mv_child_note;

/* Before a copy starts a process. */
void mv_child_prepare(int copy, const char *library);
/* Takes the layer over from what the variable says. False if it says nothing. */
bool mv_child_inherit(const char *library);
/* A handler for host/layer/wrappers.h. It sets mv_layer.client, even in a child that shares the copy's memory. */
long mv_call_of_child(mv_system_call *call);

#endif
