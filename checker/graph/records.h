/* What the checker records of one execution. The model frees its objects as the program finishes with them; these
 * records last until the execution has been analysed. Every int that is named for a happening is an event. */
#ifndef MV_GRAPH_RECORDS_H
#define MV_GRAPH_RECORDS_H

#include "checker/graph/happens_before.h"
#include "mpi_model/inbox.h"
#include "mpi_model/meeting.h"

typedef struct mv_act mv_act;
/* A set of faults: the lowest bit is a revocation, and the others follow mv_trace.deaths. */
typedef uint64_t mv_threats;

/* What one rank has sent to one mailbox, in order. */
typedef struct mv_stream {
    mv_act *first, *last;
    mv_act *cursor; /* an analysis has no more use for those before it */
} mv_stream;

/* The record of an inbox. */
typedef struct mv_mailbox {
    mv_inbox *inbox;
    int sender_count;
    mv_stream *streams;
    mv_map last_of_pattern; /* the latest receive with each pattern */
    mv_act *last_receive;
    bool has_cancelled_sends;
    mv_map last_seen; /* what a poll with each pattern has found last */
    struct mv_mailbox *next;
} mv_mailbox;

/* The record of a meeting. */
typedef struct mv_gathering {
    MV_ARRAY(mv_act *) members;
    mv_context *context;
    int filled; /* follows every member's entry, or where only survivors are waited for, its death */
} mv_gathering;

/* The record of a send, a receive, or one rank's part in a collective. */
struct mv_act {
    mv_operation_kind kind;
    int rank, number; /* it is the rank's number-th; the offer of a token has no number, and -1 */
    int order;        /* among the mailbox's receives */
    mv_origin origin;
    const char *purpose;
    bool blocking;
    mv_operation *operation; /* until it is done; for good if it is abandoned */

    int posted;
    int resolved; /* its match, its claim by a matched probe, or its cancellation */
    int matched;
    int cancel_asked; /* the rank's last event before it calls MPI_Cancel */
    int cause;        /* what its completion follows, so far */
    int done;         /* from here on a library may complete it */
    bool failed, cancelled;
    bool unbuffered; /* a send that waits for its match, or a collective that waits for all */

    mv_mailbox *mailbox;
    mv_envelope envelope; /* of a receive, the pattern */
    mv_act *partner;
    mv_act *previous, *next; /* in a send's stream; among receives, `previous` has the same pattern */

    mv_send_mode mode;
    mv_message *message; /* until it is resolved */
    bool seen;           /* by a probe, since its cancellation was put off */
    int sightings;       /* by probes that leave it where it is */
    bool clears_stream;  /* every earlier message of the stream was resolved before it */

    mv_act *previous_receive;
    mv_act **tried; /* for each sender, the message that a choice has been offered */
    mv_link undecided;
    mv_act *whole;     /* see mv_receive */
    mv_act *held_part; /* of a whole, the first of its parts that wait for it; of those, the next */

    mv_gathering *gathering;

    /* For failures. */
    mv_exposure exposure;
    bool awaited, tolerated; /* in some wait; the latter under a handler that is not fatal */
    int observed;            /* the return that has told its rank that it is done */
    bool spoilt, spoils_send;
    bool held, abandoned;
    int spoil_node, hold_node; /* -1 if it has none on the path */
    int fault;
    int would_be_done; /* after it is abandoned */
    mv_threats tried_threats;
    int acknowledged; /* in the latest wait for it */
    int interruptions;
};

/* One request of a wait. */
typedef struct mv_entry {
    mv_act *act;         /* NULL for one that depends on no other rank */
    const char *purpose; /* of such a one */
    bool done_locally, failed_locally;
    bool tried; /* it was done when a choice was made */
    bool chosen;
    bool interrupted, tried_interrupted; /* at the latest choice, and at any */
    int acknowledged;
    int fault;
} mv_entry;

/* The record of a wait. */
typedef struct mv_question {
    mv_origin origin;
    mv_rule rule;
    bool failure_obliges;
    int count;
    mv_entry *entries;

    mv_mailbox *mailbox;
    mv_envelope pattern;
    bool claims;
    int receives_before; /* how many operations the rank had started */
    mv_act **tried;
    mv_act *found; /* NULL in a probe that fails of `fault` */
    mv_exposure exposure;
    mv_threats tried_threats;
    int fault;
} mv_question;

typedef enum mv_turn_kind {
    MV_WAITING,
    MV_POLLING,   /* it may miss, or has */
    MV_INSISTING, /* a poll whose miss has been explored */
    MV_CYCLING,   /* polls that come round to the same state: a wait for any of them */
    MV_CAPPED,    /* a poll that has missed very often, in changing states */
    MV_CANCELLING,
} mv_turn_kind;

/* A stay of one rank in a call that waits, polls or cancels. */
typedef struct mv_turn {
    mv_turn_kind kind;
    int rank, number;
    int before, returned;
    int node;           /* of its choice to miss; -1 if it has none on the path */
    int question_count; /* more than one only in a cycle; none in a cancel */
    mv_question **questions, *only;
    int answered;     /* which question has ended it; -1 for a miss */
    bool barred;      /* what it could do when it was last asked is explored elsewhere */
    bool certain;     /* it had only one way to end */
    bool unexplored;  /* a miss whose success is no branch of the search */
    bool in_cycle;    /* a miss that belongs to a cycle, whose turn explores its success */
    bool interrupted; /* a capped poll with other MPI calls between its misses */
    bool must_miss;   /* by the schedule; it only waits so that others can change its rank's memory */
    mv_act *cancelled;
} mv_turn;

/* The record of a rank. */
typedef struct mv_thread {
    int first, last;
    int acts, turns;
    mv_turn *turn; /* that it is blocked in */
    bool ended, failed;
    bool runnable;
    mv_link in_queue;
    double clock;
    struct mv_poller *poller;
    struct mv_merging *merging;
    struct mv_onlooker *onlooker;
    mv_map poll_sites; /* a set of return addresses */

    /* See inject/deaths.h. */
    int deeds;      /* cancellations and revocations */
    uint64_t trail; /* what others could notice of it, at its latest point */
    int points, last_point;
    bool is_victim, is_dying;
} mv_thread;

typedef struct mv_death {
    int rank, event;
    mv_context *context;
    mv_origin call;
} mv_death;

typedef struct mv_revocation {
    mv_context *context;
    int event, news; /* failures follow the latter, which all revocations of the context share */
} mv_revocation;

/* An answer of yes to mv_engine.prefers_other. */
typedef struct mv_preference {
    int rank, turns, event;
} mv_preference;

/* See inject/delays.h. */
typedef struct mv_delay {
    int rank, acts, event; /* the rank's latest before it */
    mv_origin call;
} mv_delay;

typedef struct mv_trace {
    mv_thread *threads;
    MV_ARRAY(mv_act *) acts;
    MV_ARRAY(mv_turn *) probes;
    MV_ARRAY(mv_gathering *) gatherings;
    mv_mailbox *mailboxes;
    mv_list undecided; /* receives from MPI_ANY_SOURCE that are not resolved */
    int victim_count;
    MV_ARRAY(mv_death) deaths; /* victims that have come to their point, whether or not they are dead yet */
    MV_ARRAY(mv_revocation) revocations;
    MV_ARRAY(mv_preference) preferences;
    MV_ARRAY(mv_act *) spoilt;
    const mv_delay *delay;
    MV_ARRAY(mv_act *) set_aside; /* acts that must not stay as they are, because another branch has that */
    bool is_void;                 /* a failure has been injected where it must not be */
    long unexplored_polls;
    int idle_rounds, era; /* see spin/memory.h */
    uint64_t era_hash;
    uint64_t shape; /* a hash of what the program has done, less its data */
} mv_trace;

extern mv_trace mv_run;

void mv_trace_begin(int ranks);
/* Appends an event to the rank's program order. It stays the newest, for further causes. */
int mv_trace_step(int rank);

mv_act *mv_trace_send(mv_message *message);
mv_act *mv_trace_receive(mv_receive *receive);
void mv_trace_match(mv_act *receive, mv_act *send);
mv_act *mv_trace_join(mv_operation *operation, mv_meeting *meeting);
void mv_trace_cancel(mv_turn *turn);
void mv_trace_abandon(mv_act *act, int fault, int event_of_fault);
/* The act's operation is done, or would be if it were not abandoned. */
void mv_trace_done(mv_act *act);

mv_turn *mv_trace_turn(mv_turn_kind kind, int number);
mv_turn *mv_trace_wait(mv_turn_kind kind, const mv_wait *wait, int number);
/* The question's `chosen` entries or `found` message end the turn; an index of -1 is a miss. The return stays the
 * newest event, for the faults that it reports. */
void mv_trace_answer(mv_turn *turn, int question_index);

/* For each event, the receive from MPI_ANY_SOURCE that is matched there, or NULL. */
const mv_act **mv_wildcard_matches(void);
/* For each event, the act that is abandoned there, or NULL. */
const mv_act **mv_abandonments(void);
/* The latest receive with that pattern among the first `count` operations of the mailbox's owner. */
mv_act *mv_last_receive_before(const mv_mailbox *mailbox, mv_envelope pattern, int count);

/* `tried` is that of a receive or of a question. */
static inline bool mv_was_tried(mv_act *const *tried, const mv_act *send) {
    return tried && tried[send->envelope.source] == send;
}

/* It asks for a token, or offers one; see token.h. */
static inline bool mv_act_is_for_token(const mv_act *act) {
    return act->mailbox && act->mailbox->inbox->lane == MV_LANE_TOKEN;
}

/* Some rank has ended in a way that ends the job. */
bool mv_run_has_failed(void);

static inline bool mv_run_has_faults(void) {
    return mv_run.deaths.count > 0 || mv_run.revocations.count > 0;
}

static inline bool mv_entry_is_ready(const mv_entry *entry) {
    return entry->act ? entry->act->done != MV_NEVER || entry->interrupted : entry->done_locally;
}

static inline bool mv_entry_is_fresh(const mv_entry *entry) {
    return entry->interrupted ? !entry->tried_interrupted : !entry->tried;
}

static inline bool mv_entry_has_failed(const mv_entry *entry) {
    return entry->act ? entry->act->failed : entry->failed_locally;
}

/* Whether a wait for all may end with it, and without the others. */
static inline bool mv_entry_ends_early(const mv_question *question, const mv_entry *entry) {
    return entry->interrupted || (question->rule == MV_ALL_OR_FAILURE && mv_entry_has_failed(entry));
}

#endif
