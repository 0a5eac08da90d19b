#include "tests/unit/small_driver.h"

#include "mpi_model/creation.h"
#include "mpi_model/endings.h"
#include "mpi_model/inbox.h"
#include "mpi_model/profile.h"

#include <ucontext.h>

enum { STACK_BYTES = 256 << 10, MOST_CHOICES = 32 };

typedef struct coroutine {
    ucontext_t context;
    bool is_runnable, has_ended;
    char stack[STACK_BYTES];
} coroutine;

static mv_test_job job;
static mv_tally tally;
static coroutine coroutines[MV_TEST_MOST_RANKS];
static ucontext_t scheduler;

/* The choices of an execution. The next one repeats the first `length` of them. */
static struct {
    int picked[MOST_CHOICES], alternatives[MOST_CHOICES];
    int length, at;
} path;

static int pick(int alternatives) {
    if (path.at == MOST_CHOICES)
        mv_die("a test makes too many choices");
    if (path.at == path.length)
        path.picked[path.length++] = 0;
    path.alternatives[path.at] = alternatives;
    return path.picked[path.at++];
}

static bool backtrack(void) {
    path.at = 0;
    while (path.length > 0 && ++path.picked[path.length - 1] == path.alternatives[path.length - 1])
        path.length--;
    return path.length > 0;
}

static void carry(mv_message *message) {
    tally.messages++;
    mv_message_deliver(message);
    if (!job.unbuffered || !message->type)
        mv_message_release(message);
    mv_message_arrive(message);
}

static bool may_match(mv_receive *receive, mv_message *message) {
    (void)message;
    return receive->pattern.source != MPI_ANY_SOURCE;
}

static void matched(mv_message *message) {
    if (!message->released)
        mv_message_release(message);
}

static void yield(void) {
    swapcontext(&coroutines[mv_self->id].context, &scheduler);
}

static bool await(mv_wait *wait) {
    if (wait->rule == MV_ONE) {
        yield();
        return true;
    }
    while (!mv_wait_can_end(wait))
        yield();
    mv_wait_take_what_is_there(wait);
    return true;
}

static void wake(mv_rank *rank) {
    coroutines[rank->id].is_runnable |= rank->wait && rank->wait->rule != MV_ONE;
}

static void report(const mv_finding *finding) {
    if (finding->is_sequel)
        return;
    tally.findings++;
    tally.latest_finding = finding->kind;
}

__attribute__((noreturn)) static void halt(void) {
    coroutines[mv_self->id].has_ended = true;
    for (;;)
        yield();
}

static void run_program(void) {
    mv_self->phase = MV_INITIALIZED;
    job.program(mv_comm_builtin(mv_self, MPI_COMM_WORLD));
    MV_NOTIFY(finalizing, mv_test_call(MV_FN_FINALIZE));
    halt();
}

static bool resume(mv_rank *rank) {
    coroutine *own = &coroutines[rank->id];
    if (!own->is_runnable || own->has_ended)
        return false;
    own->is_runnable = false;
    mv_self = rank;
    swapcontext(&scheduler, &own->context);
    return true;
}

static bool match_wildcard(mv_rank *rank) {
    mv_inbox *inbox = mv_context_inbox(mv_world.context, rank->id, MV_LANE_USER);
    for (mv_link *link = inbox->receives.first; link; link = link->next) {
        mv_receive *receive = MV_CONTAINER(link, mv_receive, in_inbox);
        mv_message *offers[MV_TEST_MOST_RANKS];
        int count = 0;
        for (int source = 0; receive->pattern.source == MPI_ANY_SOURCE && source < job.ranks; source++) {
            offers[count] = mv_inbox_offer(inbox, receive->pattern, receive, source);
            count += offers[count] != NULL;
        }
        if (count > 0) {
            mv_inbox_match(receive, offers[pick(count)]);
            return true;
        }
    }
    return false;
}

static bool end_wait_for_any(mv_rank *rank) {
    const mv_wait *wait = rank->wait;
    if (!wait || wait->rule != MV_ONE || wait->done == 0)
        return false;
    int skipped = pick(wait->done);
    for (int i = 0; i < wait->count; i++)
        wait->operations[i]->chosen = mv_operation_done(wait->operations[i]) && skipped-- == 0;
    coroutines[rank->id].is_runnable = true;
    return true;
}

static bool for_some_rank(bool (*step)(mv_rank *rank)) {
    for (int rank = 0; rank < job.ranks; rank++)
        if (step(&mv_world.ranks[rank]))
            return true;
    return false;
}

static bool is_blocked(mv_rank *rank) {
    return !coroutines[rank->id].has_ended;
}

static void spawn(coroutine *own) {
    own->is_runnable = true;
    own->has_ended = false;
    getcontext(&own->context);
    own->context.uc_stack = (stack_t){.ss_sp = own->stack, .ss_size = STACK_BYTES};
    makecontext(&own->context, run_program, 0);
}

static void execute(void) {
    static int host_of[MV_TEST_MOST_RANKS] = {0, 0, 1, 1, 2, 2, 3, 3, 4};
    mv_setup setup = {job.ranks, mv_profile_named(job.profile ? job.profile : "standard"), .host_of = host_of};
    mv_driver driver = {.collectives = job.collectives ? job.collectives : &mv_library_algorithms,
                        .send = carry,
                        .await = await,
                        .wake = wake,
                        .report = report,
                        .halt = halt,
                        .may_match = may_match,
                        .withdrawn = mv_inbox_settle,
                        .matched = matched};
    mv_world_create(&setup, &driver, &mv_no_costs);
    if (job.observer)
        mv_observe(job.observer);
    for (int rank = 0; rank < job.ranks; rank++)
        spawn(&coroutines[rank]);
    while (for_some_rank(resume) || for_some_rank(match_wildcard) || for_some_rank(end_wait_for_any))
        continue;
    tally.executions++;
    tally.deadlocks += for_some_rank(is_blocked);
}

mv_tally mv_test_explore(mv_test_job asked) {
    job = asked;
    tally = (mv_tally){0};
    do
        execute();
    while (backtrack());
    mv_self = NULL;
    return tally;
}

mv_call *mv_test_call(mv_function function) {
    mv_self->call = MV_NEW(mv_call);
    *mv_self->call = (mv_call){.origin.function = function, .rank = mv_self, .handler.comm = MPI_COMM_NULL};
    return mv_self->call;
}

static int launch(mv_call *call, mv_request *request, MPI_Request *handle) {
    return mv_request_launch(call, request, (mv_launch){handle ? MV_NONBLOCKING : MV_BLOCKING, handle, MPI_INFO_NULL},
                             MPI_STATUS_IGNORE);
}

int mv_test_send(mv_comm *comm, mv_data data, int peer, mv_send_mode mode, MPI_Request *handle) {
    mv_call *call = mv_test_call(handle ? MV_FN_ISEND : MV_FN_SEND);
    return launch(call, mv_send_request(call, &(mv_transfer){comm, data, peer, 0}, mode), handle);
}

int mv_test_receive(mv_comm *comm, mv_data data, int peer, MPI_Request *handle) {
    mv_call *call = mv_test_call(handle ? MV_FN_IRECV : MV_FN_RECV);
    return launch(call, mv_receive_request(call, &(mv_transfer){comm, data, peer, 0}), handle);
}
