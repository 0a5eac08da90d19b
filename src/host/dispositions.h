/* A copy's signals: what it does about each, and which are blocked and pending. The kernel knows of none of this. */
#ifndef MV_DISPOSITIONS_H
#define MV_DISPOSITIONS_H

#include "host/process.h"

#include <signal.h>

typedef uint64_t mv_signal_set;
#define MV_SIGNAL_BIT(number) ((mv_signal_set)1 << ((number)-1))

typedef struct mv_disposition {
    union {
        void (*handler)(int);
        void (*informed_handler)(int, siginfo_t *, void *);
    };
    mv_signal_set mask;
    long flags;
} mv_disposition;

typedef struct mv_signals {
    mv_disposition of[NSIG];
    mv_signal_set blocked;
    MV_ARRAY(siginfo_t) pending;
    uint64_t handled;       /* calls of handlers so far */
    bool restarts;          /* the last of them has SA_RESTART */
    unsigned arrivals_seen; /* see host/outside_signals.c */
} mv_signals;

typedef enum mv_effect { MV_IS_IGNORED, MV_IS_BLOCKED, MV_IS_HANDLED, MV_IS_FATAL } mv_effect;

/* All of these are about the running copy. */
mv_signals *mv_own_signals(void);
/* What the signal would do now. */
mv_effect mv_signal_effect(int number);
void mv_signal_dispose(int number, mv_disposition disposition);
/* Replaces the mask, and delivers what that lets through. */
void mv_signals_block(mv_signal_set blocked);
/* Makes a signal pending. Returns how many expiries of a timer it stands for besides the first. */
int mv_signal_send(const siginfo_t *info);
mv_signal_set mv_signals_pending(void);
/* Removes the first pending signal of the set. False if there is none. */
bool mv_signal_take(mv_signal_set set, siginfo_t *info);
/* Acts on all that are pending and not blocked. A handler need not return. `context` is for handlers, or NULL. */
void mv_signals_deliver(void *context);
/* Ends the copy, as the signal's default action. */
_Noreturn void mv_signal_end_by(int number);
uint64_t mv_signals_hash(uint64_t hash);

static inline mv_signal_set mv_signals_in(const sigset_t *set) {
    return set->__val[0];
}

static inline sigset_t mv_sigset_of(mv_signal_set set) {
    return (sigset_t){{set}};
}

#endif
