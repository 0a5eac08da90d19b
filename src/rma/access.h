/* Accesses to the memory of a window, and the order between them. */
#ifndef MV_ACCESS_H
#define MV_ACCESS_H

#include "mpi_model/datatype.h"
#include "mpi_model/driver.h"
#include "rma/hints.h"

struct mv_access;
struct mv_atomic_turn;
struct mv_target;
struct mv_window;

/* What a driver that explores the orders of accesses provides. */
typedef struct mv_ordering {
    /* Names the running rank's present; and says whether a moment, on any rank, happens before that present. */
    int (*moment)(void);
    bool (*is_past)(int moment);
    /* The same with another moment in the place of the present; and faster, if it is known whose that is. */
    bool (*precedes)(int moment, int later);
    bool (*precedes_on)(int moment, int rank, int later);
    /* Whether this execution is worth a long watch of loads and stores; and some have gone unwatched. */
    bool (*is_thorough)(void);
    void (*leaves_unwatched)(void);
    /* Two atomic accesses could take effect in another order, which is no choice of the driver's. */
    void (*leaves_order_open)(void);
    /* The running rank issues its number-th atomic operation: NULL if that is to take effect now. If not, it has
     * chances: shall it take this one? See postponed.h. */
    struct mv_delay *(*delays)(int number, int *ticket);
    bool (*hastens)(struct mv_delay *delay);
    /* Another operation could take effect before the one with that ticket, which is 0 if that cannot be delayed. */
    void (*overtaken)(int ticket);
    /* The delayed operation can no longer go before one that has taken effect at that moment. */
    void (*too_late)(const struct mv_delay *delay, int moment);
    /* Waits for an operation of a gate; see gates.h. False if the call is to return without it. Otherwise the rank may
     * not follow the operation yet, and then *news is set. The rank can come to follow that; or until it supposes 0,
     * is_past can answer as if it did. */
    bool (*await_loosely)(struct mv_operation *operation, int *news);
    void (*follow)(int news);
    void (*suppose)(int news);
    /* Shall the running rank take a lock only when it needs it? And the program could tell; see locks.h. */
    bool (*defers_lock)(void);
    void (*lock_matters)(void);
    /* It opens an epoch: shall it do without the lock? That rests on hearing of each access of its that overlaps
     * another rank's earlier one, where either writes. */
    bool (*skips_lock)(const struct mv_window *window, const struct mv_target *target);
    void (*conflicts_with)(const struct mv_access *earlier);
    /* Before an atomic operation takes effect: the driver may make it a peek, and may wait. `may_miss` if it is a poll.
     * Afterwards it hears of what was there, and for a peek it may put an earlier value in its place. */
    void (*may_peek)(struct mv_atomic_turn *turn, bool may_miss);
    void (*took_turn)(const struct mv_atomic_turn *turn, const struct mv_access *access, bool has_changed, char *found);
    /* The running rank may be in a loop that ends only when another has changed some memory. */
    void (*give_way)(void);
} mv_ordering;

/* An access of at most so many bytes could be to a flag. */
enum { MV_LARGEST_FLAG = 8 };

/* See atomicity.h. */
typedef struct mv_atomicity {
    MPI_Op op;
    mv_mixing mixing;
    int phase; /* the address of each element, modulo its size; -1 if they differ */
    bool has_effect;
    int issued, effective; /* moments */
    bool may_have_seen;    /* its rank has fetched from that target under a lock before */
} mv_atomicity;

typedef struct mv_access {
    int rank;
    mv_origin origin; /* MV_FN_NONE for a plain load or store */
    bool writes, is_remote;
    const mv_datatype *unit; /* of an atomic access; otherwise NULL */
    /* Atomic accesses in one queue are explored in every order, unless they have the same commutes_as other than 0. */
    const void *queue;
    int commutes_as;
    mv_atomicity atomicity;
    bool is_complete;
    int completer, moment;
    uint64_t tick; /* of its completion */
    bool is_small; /* see MV_LARGEST_FLAG */
} mv_access;

/* Counts completions, which orders them within a moment. */
extern uint64_t mv_access_ticks;

/* It is complete for whatever follows the running rank's present. `access` may be NULL. */
void mv_access_complete(mv_access *access);
/* Does the running rank follow its completion? */
bool mv_access_is_past(const mv_access *access);

#endif
