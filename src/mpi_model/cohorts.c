#include "mpi_model/cohorts.h"

#include "mpi_model/driver.h"

typedef MV_ARRAY(mv_cohort *) cohort_list;

typedef struct mv_tie {
    cohort_list cohorts;
} mv_tie;

static int usual_host(int process) {
    const mv_setup *setup = &mv_world.setup;
    int slot = process % (setup->launched + setup->spare_slots);
    return slot < setup->launched ? setup->host_of[slot] : setup->host_of_spare[slot - setup->launched];
}

mv_cohort *mv_cohort_spawn(const mv_call *call, mv_group *parents, int size) {
    int first = mv_the_driver.number_processes(size);
    if (first < 0)
        return NULL;
    mv_group *children = mv_group_new_range(first, 1, size);
    mv_cohort *cohort = MV_NEW(mv_cohort);
    *cohort = (mv_cohort){first,
                          size,
                          mv_context_new(children, NULL),
                          .with_parents = mv_context_new(mv_group_retain(parents), mv_group_retain(children)),
                          .spawner = call->rank->id,
                          .ordinal = call->rank->spawns++,
                          .origin = call->origin};
    for (mv_setup *setup = &mv_world.setup; setup->size < first + size; setup->size++) {
        mv_world.ranks[setup->size].id = setup->size;
        setup->host_of[setup->size] = usual_host(setup->size);
    }
    for (int process = first; process < first + size; process++)
        mv_world.ranks[process].cohort = cohort;
    return cohort;
}

static void reach(mv_cohort *cohort, cohort_list *reached) {
    if (cohort->walk != mv_world.walks)
        MV_PUSH(*reached, cohort);
    cohort->walk = mv_world.walks;
}

void mv_cohorts_tie(mv_context *context) {
    if (!mv_has_spawned() || context->is_tied)
        return;
    cohort_list cohorts = {0};
    context->is_tied = true;
    mv_world.walks++;
    for (int member = 0; member < context->member_count; member++)
        reach(mv_world.ranks[mv_context_process(context, member)].cohort, &cohorts);
    if (cohorts.count < 2) {
        mv_free(cohorts.items);
        return;
    }
    context->tie = mv_copy(&(mv_tie){cohorts}, sizeof(mv_tie));
    for (int i = 0; i < cohorts.count; i++)
        MV_PUSH(cohorts.items[i]->ties, context->tie);
}

/* The first member to return cuts it, since all have entered the call by then. */
void mv_cohorts_untie(mv_context *context) {
    mv_tie *tie = context->tie;
    if (!tie)
        return;
    for (int i = 0; i < tie->cohorts.count; i++) {
        mv_cohort *cohort = tie->cohorts.items[i];
        int place = cohort->ties.count - 1;
        while (cohort->ties.items[place] != tie)
            place--;
        cohort->ties.items[place] = cohort->ties.items[--cohort->ties.count];
    }
    context->tie = NULL;
    mv_free(tie->cohorts.items);
    mv_free(tie);
}

/* Lists the cohorts that are connected to `start`, unless `stops` says so of one: then the result is false. */
static bool walk(mv_cohort *start, bool (*stops)(const mv_cohort *cohort, const void *goal), const void *goal,
                 cohort_list *reached) {
    mv_world.walks++;
    reach(start, reached);
    for (int next = 0; next < reached->count; next++) {
        const mv_cohort *cohort = reached->items[next];
        if (stops(cohort, goal))
            return false;
        for (int i = 0; i < cohort->ties.count; i++)
            for (int k = 0; k < cohort->ties.items[i]->cohorts.count; k++)
                reach(cohort->ties.items[i]->cohorts.items[k], reached);
    }
    return true;
}

static bool is_goal(const mv_cohort *cohort, const void *goal) {
    return cohort == goal;
}

bool mv_cohorts_are_connected(mv_cohort *a, mv_cohort *b) {
    cohort_list reached = {0};
    bool is_apart = walk(a, is_goal, b, &reached);
    mv_free(reached.items);
    return !is_apart;
}

static bool is_at_work(const mv_cohort *cohort, const void *unused) {
    (void)unused;
    return cohort->finalizing < cohort->size;
}

bool mv_cohort_note_finalizing(const mv_rank *rank, void (*release)(int process)) {
    cohort_list reached = {0};
    bool is_last = ++rank->cohort->finalizing == rank->cohort->size && walk(rank->cohort, is_at_work, NULL, &reached);
    for (int i = 0; is_last && i < reached.count; i++)
        for (int member = 0; member < reached.items[i]->size; member++)
            release(reached.items[i]->first + member);
    mv_free(reached.items);
    return is_last;
}
