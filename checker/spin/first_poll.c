#include "checker/spin/first_poll.h"

#include "base/hash.h"
#include "checker/report/output.h"
#include "checker/state.h"
#include "checker/strategy/depth_first.h"
#include "host/heaps.h"
#include "host/host.h"
#include "host/mappings.h"
#include "mpi_model/call.h"
#include "runtime/masks.h"

typedef struct mv_first_poll {
    MV_ARRAY(int) nodes;
    bool compares; /* as opposed to recording */
    uint64_t changes;
} mv_first_poll;

static bool ask_the_same(const mv_wait_record *a, const mv_wait_record *b) {
    bool same = a->rule == b->rule && a->count == b->count && a->mailbox == b->mailbox && a->claims == b->claims &&
                mv_pattern_key(a->pattern) == mv_pattern_key(b->pattern);
    for (int i = 0; same && i < a->count; i++)
        same = a->entries[i].op == b->entries[i].op;
    return same;
}

static bool is_asked_in(const mv_call_record *cycle, const mv_wait_record *wait) {
    for (int i = 0; i < cycle->wait_count; i++)
        if (ask_the_same(cycle->waits[i], wait))
            return true;
    return false;
}

static void await_next_call(int node, bool compares) {
    mv_thread *thread = &mv_run.threads[mv_self->id];
    if (thread->interleaver) /* the state of one thread is not all that matters */
        return;
    if (!thread->first_poll)
        thread->first_poll =
            mv_copy(&(mv_first_poll){.compares = compares, .changes = mv_self->changes}, sizeof(mv_first_poll));

    MV_PUSH(thread->first_poll->nodes, node);
}

void mv_first_poll_note_site(void) {
    mv_thread *thread = &mv_run.threads[mv_self->id];
    mv_map_put(&thread->poll_sites, mv_origin_place(&mv_self->call->origin), thread);
}

void mv_first_poll_note_cycle(mv_call_record *const *misses, int count, const mv_call_record *cycle) {
    for (int i = count - 1; i >= 0 && is_asked_in(cycle, misses[i]->only); i--)
        if (misses[i]->node >= 0)
            await_next_call(misses[i]->node, false);
}

void mv_first_poll_note_success(const mv_call_record *call) {
    if (call->node >= 0 && mv_search->at->nodes[call->node].state_after)
        await_next_call(call->node, true);
}

static uint64_t state_at_call(const mv_thread *thread) {
    const mv_call *call = mv_self->call;
    mv_mask_leftovers(NULL);
    uint64_t hash =
        mv_hash_word(mv_host_hash_heap(mv_host_fingerprint(&thread->poll_sites)), mv_output_kept(mv_self->id));
    hash = mv_hash_word(mv_hash_own_mappings(hash), mv_hash_shared_memory());
    mv_unmask_leftovers();
    hash = mv_hash_word(mv_hash_word(hash, call->origin.function), call->addresses);
    return mv_hash_bytes(hash, call->origin.arguments,
                         (size_t)mv_functions[call->origin.function].argument_count * sizeof(int64_t)) |
           1;
}

int mv_first_poll_at_call(void) {
    mv_thread *thread = &mv_run.threads[mv_self->id];
    const mv_first_poll *waiting = thread->first_poll;
    if (!waiting || thread->interleaver ||
        waiting->changes == mv_self->changes) /* it is still on its way round to the poll that succeeds */
        return -1;
    thread->first_poll = NULL;
    uint64_t state = state_at_call(thread);
    for (int i = 0; i < waiting->nodes.count; i++) {
        int index = waiting->nodes.items[i];
        mv_node *node = &mv_search->at->nodes[index];
        if (mv_path_is_recalling()) {
            if (mv_path_is_first_at(index) && node->state_after == MV_STATE_ELSEWHERE)
                node->state_after = state;
        } else if (waiting->compares && node->state_after == state) {
            return index;
        } else if (!waiting->compares && mv_path_is_first_at(index)) {
            node->state_after = state;
        } else if (node->state_after != state) {
            /* The branch is new; or the loop has several results, and one that is alike proves nothing. */
            node->state_after = 0;
        }
    }
    return -1;
}

int mv_first_poll_node_to_recall(void) {
    for (int node = 0; node < mv_search->at->depth; node++)
        if (mv_search->at->nodes[node].state_after == MV_STATE_ELSEWHERE)
            return node;
    return -1;
}
