/* The workers of a search on this machine. Each is a launch of the program, started when it is first needed. */
#ifndef MV_WORKERS_H
#define MV_WORKERS_H

#include "checker/coordinator/subject.h"

/* What has come of an order. */
typedef struct mv_answer {
    GBytes *replies; /* up to the yield; NULL if the worker has died, and then the rest tells how */
    int wait_status;
    GBytes *last_words;  /* what it had replied so far; may be NULL */
    const char *problem; /* why no worker can start here; or NULL */
} mv_answer;

typedef void mv_answer_handler(void *context, int worker, const mv_answer *answer);
typedef struct mv_workers mv_workers;

mv_workers *mv_workers_new(const mv_subject *subject, GString *job, int count);
/* To one that has answered its last. The order is a unit and its position, as wire/unit.h has them. */
void mv_workers_order(mv_workers *workers, int worker, const char *order, size_t length);
/* Waits at most so long for answers, a signal, or input at `other`, which may be -1. True if there is such input. */
bool mv_workers_wait(mv_workers *workers, double seconds, int other, mv_answer_handler *handler, void *context);
/* Each ends its unit after the execution that it is in, or cuts that off after a moment. */
void mv_workers_interrupt(mv_workers *workers);
/* Interrupts them, and waits until they are gone. */
void mv_workers_free(mv_workers *workers);

#endif
