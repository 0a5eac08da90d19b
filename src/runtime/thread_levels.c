#include "runtime/thread_levels.h"

static const char *const level_names[] = {"MPI_THREAD_SINGLE", "MPI_THREAD_FUNNELED", "MPI_THREAD_SERIALIZED"};

int mv_thread_level_of(const mv_rank *rank) {
    return rank->phase == MV_INITIALIZED && rank->sessions == 0 ? rank->thread_level : MPI_THREAD_MULTIPLE;
}

/* The standard leaves out the clock, but no library guards it, and programs rely on that. */
bool mv_is_for_any_thread(mv_function function) {
    return mv_functions[function].anytime || function == MV_FN_QUERY_THREAD || function == MV_FN_IS_THREAD_MAIN ||
           function == MV_FN_WTIME || function == MV_FN_WTICK || function == MV_FN_ABORT || function == MV_FN_FLOCK ||
           function == MV_FN_FCNTL;
}

static mv_rank_thread *own_thread(void) {
    return mv_rank_thread_of(mv_thread_self());
}

static bool is_first_warning(void) {
    mv_rank_thread *first = mv_rank_thread_of(mv_running->threads->all.items[0]);
    bool is_first = !first->has_warned;
    first->has_warned = true;
    return is_first;
}

static void report(mv_finding *finding, bool is_strict) {
    if (is_strict)
        mv_finding_halt(finding);
    finding->warning = true;
    if (is_first_warning())
        mv_finding_report(finding);
}

/* NULL, or a call that another thread is in; with `comm`, a collective on that. */
static const mv_call *call_of_another(const mv_comm *comm) {
    const mv_threads *threads = mv_running->threads;
    for (int i = 0; i < threads->all.count; i++) {
        const mv_rank_thread *other = mv_rank_thread_of(threads->all.items[i]);
        const mv_call *call = other == own_thread() ? NULL : mv_call_of_thread(other);
        while (call && call->outer)
            call = call->outer;
        if (call && (comm ? other->joined == comm : !mv_is_for_any_thread(call->origin.function)))
            return call;
    }
    return NULL;
}

static mv_finding *finding_of_overlap(const mv_call *call, const mv_call *other, const char *deed) {
    mv_finding *finding = mv_finding_new(MV_MPI_ERROR, "threads %d and %d of rank %d %s", other->origin.thread - 1,
                                         call->origin.thread - 1, call->rank->id, deed);
    mv_finding_at(finding, call->rank->id, "calls", &call->origin);
    mv_finding_at(finding, call->rank->id, "is in", &other->origin);
    return finding;
}

static mv_finding *finding_of_stranger(const mv_call *call, int level) {
    bool finalizes = call->origin.function == MV_FN_FINALIZE;
    mv_finding *finding = mv_finding_new(
        MV_MPI_ERROR, "thread %d of rank %d calls %s, which only the thread that has initialized MPI may",
        call->origin.thread - 1, call->rank->id, mv_origin_name(&call->origin));
    mv_finding_at(finding, call->rank->id, "calls", &call->origin);
    if (finalizes)
        return finding;
    mv_finding_note(finding, "the rank has asked for no more than %s", level_names[level]);
    mv_finding_help(finding, "ask MPI_Init_thread for MPI_THREAD_SERIALIZED if the threads take turns at MPI, and "
                             "otherwise for MPI_THREAD_MULTIPLE");
    return finding;
}

/* Very many programs do this, and no library minds. */
static void warn_of_single(const mv_call *call) {
    mv_finding *finding =
        mv_finding_new(MV_PORTABILITY, "rank %d has threads, but has asked only for MPI_THREAD_SINGLE", call->rank->id);
    finding->warning = true;
    mv_finding_at(finding, call->rank->id, "calls", &call->origin)->aside = true;
    mv_finding_help(finding, "call MPI_Init_thread with MPI_THREAD_FUNNELED in the place of MPI_Init");
    mv_finding_report(finding);
}

static void check_overlap(const mv_call *call, int level, bool is_strict) {
    bool finalizes = call->origin.function == MV_FN_FINALIZE && call->rank->sessions == 0;
    const mv_call *other = finalizes || level == MPI_THREAD_SERIALIZED ? call_of_another(NULL) : NULL;
    if (!other)
        return;
    mv_finding *finding = finding_of_overlap(call, other, "call MPI at the same time");
    if (finalizes) {
        mv_finding_note(finding, "all threads must be done with MPI before MPI_Finalize");
    } else {
        mv_finding_note(finding, "the rank has asked for no more than MPI_THREAD_SERIALIZED");
        mv_finding_help(finding, "make the calls under one lock, or ask MPI_Init_thread for MPI_THREAD_MULTIPLE");
    }
    report(finding, is_strict);
}

void mv_check_thread_level(const mv_call *call, bool is_strict) {
    const mv_rank *rank = call->rank;
    int level = mv_thread_level_of(rank);
    bool finalizes = call->origin.function == MV_FN_FINALIZE;
    own_thread()->joined = NULL;
    if (!finalizes && mv_is_for_any_thread(call->origin.function))
        return;
    if (rank->phase == MV_INITIALIZED && rank->thread != rank->main_thread &&
        (finalizes || level < MPI_THREAD_SERIALIZED))
        report(finding_of_stranger(call, level), is_strict);
    if (is_strict && level == MPI_THREAD_SINGLE && is_first_warning())
        warn_of_single(call);
    check_overlap(call, level, is_strict);
}

void mv_check_collective_order(const mv_call *call, const mv_comm *comm, bool is_strict) {
    const mv_call *other = call_of_another(comm);
    own_thread()->joined = comm;
    if (!other)
        return;
    mv_finding *finding = finding_of_overlap(call, other, "call collectives on one communicator at the same time");
    mv_finding_note(finding, "the ranks match their collectives by the order of the calls, and these two have none");
    mv_finding_help(finding, "give each thread a communicator of its own, from MPI_Comm_dup");
    report(finding, is_strict);
}
