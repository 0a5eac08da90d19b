/* The steps that take the user's files to where a layer has them; see wire/journal.h. They are the journal's, less
 * those on files that the program has both created and got rid of, whose contents are no longer known. */
#ifndef MV_LAYER_PLAN_H
#define MV_LAYER_PLAN_H

#include "wire/journal.h"

#include <glib.h>
#include <stdbool.h>
#include <sys/stat.h>

/* A file or a folder of the layer, as the execution has left it. */
typedef struct mv_content {
    char *place;
    const char *path; /* where it ends up, if that is needed */
    struct stat status;
    unsigned marks;
    bool is_new;
} mv_content;

typedef struct mv_step {
    mv_change change;
    const char *path, *source;
    mv_content *content; /* NULL if nothing is left of it */
    /* Of a copy, the user's file; of a creation, the nearest folder above it that is the user's. Its path before the
     * first step, and when it is this step's turn. The latter is NULL if it has lost that name. */
    const char *at_first, *by_then;
} mv_step;

typedef struct mv_layer_plan {
    GPtrArray *steps;
    GPtrArray *new_folders; /* their contents, inner ones first */
    bool destroys;          /* something of the user's is removed, replaced or written over */
} mv_layer_plan;

mv_layer_plan mv_plan_of_layer(const char *layer);
bool mv_step_creates(const mv_step *step);

#endif
