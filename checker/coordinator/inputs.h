/* The libraries and files that a search has turned out to rest on. If one changes, the search so far means nothing. */
#ifndef MV_INPUTS_H
#define MV_INPUTS_H

#include "wire/inputs.h"

#include <glib.h>
#include <stdbool.h>

typedef struct mv_input {
    char *name;   /* as in wire/inputs.h */
    char *stamp;  /* what stat said when the search first heard of it */
    char *digest; /* NULL until it is needed */
} mv_input;

typedef struct mv_inputs {
    GPtrArray *all;
    GHashTable *by_name;
    /* For a search whose earlier part has kept no record: when that part ended. Otherwise 0. */
    time_t unrecorded_until;
    char *changed; /* one that is known to have, in words; or NULL */
} mv_inputs;

mv_inputs mv_inputs_new(void);
/* `digest` is NULL, or what a checkpoint has recorded. */
void mv_inputs_add(mv_inputs *inputs, const char *name, const char *digest);
/* Of the input as the search has found it; one word. */
const char *mv_input_digest(mv_input *input);
/* Before a search goes on, and after it has ended: one that is not as it was, in words; or NULL. */
const char *mv_input_changed_since_checkpoint(mv_inputs *inputs);
const char *mv_input_changed_during_search(mv_inputs *inputs);
/* No report may take the place of one. */
void mv_inputs_protect(const mv_inputs *inputs);

#endif
