#include "checker/spin/rounds.h"

#include "checker/explore/choices.h"
#include "checker/explore/holds.h"
#include "checker/spin/memory.h"
#include "checker/strategy/strategies.h"

/* After so many rounds in which no rank has got anywhere, none is expected to. */
enum { ROUNDS_OF_A_LULL = 8 };

mv_round_state mv_rounds;

static struct {
    uint64_t changes;
    int rounds;
} lull;

void mv_rounds_begin(void) {
    mv_rounds = (mv_round_state){.polls_wait = !mv_the_strategy->misses_first};
    lull = (typeof(lull)){0};
}

static bool note_changes(void) {
    uint64_t changes = (uint64_t)mv_world.dead.count;
    for (int rank = 0; rank < mv_world.setup.size; rank++)
        changes += mv_world.ranks[rank].changes;
    bool has_changed = changes != lull.changes;
    lull = (typeof(lull)){changes, has_changed ? 0 : lull.rounds + 1};
    mv_rounds.era += has_changed;
    return has_changed;
}

/* A poll is capped in a lull only, so it joins the rounds again afterwards. */
static bool takes_part(const mv_call_record *call, bool has_changed) {
    return call && (call->kind == MV_INSISTING || (call->kind == MV_CAPPED && has_changed));
}

/* A loop that reads the clock may give up, so in a lull it goes on alone. */
static bool miss_towards_timeout(int rank) {
    const mv_thread *thread = &mv_run.threads[rank];
    if (lull.rounds < ROUNDS_OF_A_LULL || !takes_part(thread->call, false) ||
        thread->changes_at_clock != mv_world.ranks[rank].changes)
        return false;
    mv_end_call(thread->call, -1);
    return true;
}

bool mv_miss_one_round(void) {
    if (!mv_rounds.polls_wait || !mv_rounds.has_polled)
        return false;
    bool has_changed = note_changes();
    int first = 0;
    while (first < mv_thread_count() && !takes_part(mv_thread_at(first)->call, has_changed))
        first++;
    if (first == mv_thread_count())
        return false;
    if (mv_holds_take_round(miss_towards_timeout)) {
        mv_rounds.era++;
        return true;
    }
    for (int i = first; i < mv_thread_count(); i++)
        if (takes_part(mv_thread_at(i)->call, has_changed))
            mv_end_call(mv_thread_at(i)->call, -1);
    mv_memory_resume_loops(); /* the polls may be waiting for one of those */
    return true;
}
