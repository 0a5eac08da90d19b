/* The program's own code within one of its MPI calls: an op, or a callback of an attribute, a request or a handler. */
#ifndef MV_CALLBACKS_H
#define MV_CALLBACKS_H

#include <stdbool.h>

struct mv_call;

/* Like an observer, for the running rank. */
typedef struct mv_callback_watcher {
    bool (*begins)(void); /* true if it wants to hear of the end */
    void (*ends)(void);
    /* For the calls that a callback makes, unless they are queries. */
    void (*call_began)(const struct mv_call *call);
    void (*call_ended)(const struct mv_call *call);
} mv_callback_watcher;

/* May be NULL. */
extern const mv_callback_watcher *mv_the_callback_watcher;

static inline bool mv_callback_begins(void) {
    return mv_the_callback_watcher && mv_the_callback_watcher->begins();
}

static inline void mv_callback_ends(const bool *is_watched) {
    if (*is_watched)
        mv_the_callback_watcher->ends();
}

/* The rest of the block calls back. */
#define MV_CALLING_BACK __attribute__((cleanup(mv_callback_ends), unused)) const bool is_watched = mv_callback_begins()

#endif
