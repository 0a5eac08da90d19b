#include "checker/windows/rank_state.h"

#include "audit/races.h"
#include "base/hash.h"
#include "checker/graph/records.h"
#include "checker/report/output.h"
#include "host/heaps.h"
#include "host/host.h"
#include "host/mappings.h"
#include "host/signal_points.h"

void mv_note_clock_read(void) {
    mv_run.threads[mv_self->id].clock_reads++;
}

uint64_t mv_rank_state(void) {
    if (mv_has_shared_memory() || !mv_host_knows_whole_heap() || mv_timers_are_set())
        return 0;
    uint64_t hash = mv_hash_word(mv_host_hash_whole_heap(mv_host_fingerprint(NULL)), mv_output_kept(mv_self->id));
    hash = mv_hash_word(mv_hash_own_mappings(hash), mv_run.threads[mv_self->id].clock_reads);
    const mv_exposed *ranges = mv_self->exposed.items;
    for (const mv_exposed *each = ranges; each < ranges + mv_self->exposed.count; each++)
        hash = mv_hash_sparse(hash, (mv_range){(char *)each->low, each->high - each->low});
    return hash | 1;
}
