/* Operations under way, and the ways in which a wait for them may end.
 *
 * An operation is a send, a receive, a rank's part in a collective, or something local. It counts what must still
 * happen as holds, and is done when the last is lifted. A wait names some operations and a rule, and the driver picks
 * among the endings that the rule allows. */
#ifndef MV_OPERATION_H
#define MV_OPERATION_H

#include "mpi_model/world.h"

#include <stddef.h>

typedef struct mv_envelope {
    int source, tag; /* as a pattern, either may be a wildcard */
} mv_envelope;

typedef enum mv_operation_kind { MV_SENDING, MV_RECEIVING, MV_COLLECTIVE, MV_LOCAL } mv_operation_kind;

enum { MV_EVERY_MEMBER = -8, MV_NO_PEER = -9, MV_EVERY_DEATH = -1 };

/* Which faults can fail an operation or a probe; see failure.h. */
typedef struct mv_exposure {
    struct mv_context *context; /* NULL if none can */
    int peer;                   /* a process, MPI_ANY_SOURCE until a message matches, or one of the above */
    int side;                   /* that MPI_ANY_SOURCE refers to */
    int acknowledged;           /* so many of the rank's known_dead do not count; or MV_EVERY_DEATH */
    bool revocable;
    struct mv_reliance *also; /* may be NULL */
} mv_exposure;

typedef struct mv_operation {
    mv_operation_kind kind;
    mv_rank *rank;
    const mv_origin *origin;     /* the call that started it */
    const char *purpose;         /* optional; continues "it waits ..." in a deadlock */
    struct mv_operation *parent; /* the collective that it is a step of */
    union {
        struct mv_message *message; /* of a send */
        struct mv_receive *receive;
        struct mv_meeting *meeting;
    };
    int holds;     /* what must still happen; done at 0 */
    int error;     /* the class that it has failed with */
    bool blocking; /* the program has no request for it */
    bool cancelled;
    bool certain;     /* its rank knows that it is done, so a poll cannot miss it */
    bool chosen;      /* the wait that has just ended completes it */
    bool tolerated;   /* in the latest wait for it, its error handler was not fatal */
    bool abandoned;   /* see mv_operation_abandon */
    bool interrupted; /* the wait that has just ended reports a death for it, and leaves it active */
    int fault;        /* behind either */
    mv_exposure exposure;
    struct mv_wait *wait;
    void (*when_done)(struct mv_operation *operation);
    void *note; /* the driver's */
} mv_operation;

static inline bool mv_operation_done(const mv_operation *operation) {
    return operation->holds == 0 || operation->abandoned;
}

static inline bool mv_operation_failed(const mv_operation *operation) {
    return operation->error || operation->abandoned;
}

/* Lifts one hold. */
void mv_operation_release(mv_operation *operation);
/* Tells all who care that it is done. */
void mv_operation_announce(mv_operation *operation);

typedef enum mv_rule {
    MV_ALL,
    MV_ALL_OR_FAILURE, /* or any subset that holds a failure */
    MV_ONE,
    MV_SOME,
    MV_PROBE,
} mv_rule;

/* A variable of the program's that a poll writes, and that therefore is no part of a polling loop's state. */
typedef struct mv_output {
    void *start;
    size_t bytes;
} mv_output;

enum { MV_MOST_OUTPUTS = 3 };

typedef struct mv_wait {
    mv_rule rule;
    bool may_miss;        /* it is a poll, which can end with nothing */
    bool failure_obliges; /* under MV_ALL_OR_FAILURE, the library does return early */
    int count;
    mv_operation **operations;
    int done, failed; /* among the operations; failures count only under MV_ALL_OR_FAILURE */
    mv_rank *rank;
    const mv_origin *call; /* if its rank has threads */
    bool interrupted;      /* an operation is, or the probe fails */

    struct mv_inbox *inbox; /* a probe's */
    mv_envelope pattern;
    bool claims; /* the probe takes the message out of the inbox */
    struct mv_message *found;
    bool found_again; /* the rank has learnt nothing new */
    mv_exposure exposure;
    int fault;

    mv_output outputs[MV_MOST_OUTPUTS];
} mv_wait;

/* Blocks the running rank. Returns false for a miss; otherwise sets `chosen` in the operations, or `found`. */
bool mv_await(mv_wait *wait);

static inline void mv_await_one(mv_operation *operation) {
    mv_await(&(mv_wait){.rule = MV_ALL, .count = 1, .operations = &operation});
}

/* Between these, the rank's other threads are kept out of code that may block. */
void mv_latch_take(bool *latch);
void mv_latch_give(bool *latch);

/* May a wait for `total` operations end by completing `count` of them, of which `failed` let it end early?
 * An interrupted one does so under any rule. */
bool mv_rule_allows(mv_rule rule, int total, int count, int failed);
/* Given that so many are done, is there any way for it to end? */
bool mv_rule_can_end(mv_rule rule, int total, int done, int failed);

#endif
