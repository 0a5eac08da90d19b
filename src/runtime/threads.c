#include "runtime/threads.h"

#include "base/text.h"
#include "host/threads/syncs.h"

#include <string.h>

mv_rank_thread *mv_rank_thread_new(mv_host_thread *host, void *note) {
    if (host->number == 0)
        mv_self->thread = 1;
    return host->note = mv_copy(&(mv_rank_thread){mv_self, host, .note = note}, sizeof(mv_rank_thread));
}

static bool is_current(const mv_rank_thread *thread) {
    return thread->host->process->threads->current == thread->host;
}

void mv_rank_thread_select(mv_rank_thread *thread) {
    mv_rank_thread *old = mv_rank_thread_of(thread->host->process->threads->current);
    mv_rank *rank = thread->rank;
    old->call = rank->call;
    old->wait = rank->wait;
    rank->call = thread->call;
    rank->wait = thread->wait;
    rank->thread = 1 + thread->host->number;
    mv_thread_select(thread->host);
}

mv_call *mv_call_of_thread(const mv_rank_thread *thread) {
    return is_current(thread) ? thread->rank->call : thread->call;
}

mv_wait *mv_wait_of_thread(const mv_rank_thread *thread) {
    return is_current(thread) ? thread->rank->wait : thread->wait;
}

void mv_deadlock_add_thread(mv_finding *finding, mv_rank_thread *thread, const char *purpose, bool is_there) {
    mv_ending *trace = MV_NEW(mv_ending);
    int kept = 0;
    if (is_there && mv_has_threads() && mv_thread_self() == thread->host)
        mv_ending_trace(trace);
    else if (is_there)
        mv_thread_trace(thread->host, trace);
    for (int i = 0; i < trace->frame_count; i++)
        if (!mv_is_in_openmp_runtime(trace->frames[i]))
            trace->frames[kept++] = trace->frames[i];
    if (kept == 0 && trace->frame_count > 0) /* it has no work, or has done its share */
        return;
    const char *state = purpose ? mv_format("waits %s", purpose) : "is in a loop that only another thread could end";
    mv_location *place =
        mv_finding_at(finding, thread->rank->id, state, &(mv_origin){.thread = (uint16_t)(1 + thread->host->number)});
    place->frames = trace->frames;
    place->frame_count = kept;
    place->aside = purpose && strcmp(purpose, MV_PURPOSE_OF_JOIN) == 0;
}

void mv_deadlock_blame_threads(mv_finding *finding) {
    for (int i = 0; !finding->message && i < finding->locations.count; i++) {
        const mv_location *place = &finding->locations.items[i];
        if (place->origin.thread && place->origin.function == MV_FN_NONE)
            finding->message = mv_format("the threads of rank %d wait for ever, and not for MPI", place->rank);
    }
    if (!finding->message)
        finding->message = "the ranks wait for ever for a change that no rank makes";
}
