#include "runtime/lineage.h"

#include "base/text.h"
#include "host/programs.h"
#include "mpi_model/world.h"

enum { MOST_TOLD = 6, MOST_TOLD_UNASKED = 2 };

static void tell_of(const mv_cohort *cohort, mv_finding *aside) {
    int last = cohort->first + cohort->size - 1;
    const char *name = mv_program_of(cohort->first)->argv[0];
    const char *more = mv_section_for(cohort->first) == mv_section_for(last) ? "" : " and more";
    mv_location *place =
        mv_finding_at(aside, cohort->spawner,
                      cohort->size == 1 ? mv_format("has spawned rank %d with", last)
                                        : mv_format("has spawned ranks %d to %d with", cohort->first, last),
                      &cohort->origin);
    place->aside = true;
    place->remark = cohort->size == 1 ? mv_format("it runs %s, as rank 0 of its own MPI_COMM_WORLD", name)
                                      : mv_format("they run %s%s, as ranks 0 to %d of their own MPI_COMM_WORLD", name,
                                                  more, cohort->size - 1);
}

/* The choices that have led to a finding may name ranks that it does not. */
static void tell_of_first(mv_finding *aside) {
    for (int id = mv_world.setup.launched; id < mv_world.setup.size && aside->locations.count < MOST_TOLD_UNASKED; id++)
        if (mv_world.ranks[id].cohort && mv_world.ranks[id].cohort->first == id)
            tell_of(mv_world.ranks[id].cohort, aside);
}

const mv_finding *mv_aside_on_spawns(const mv_finding *finding) {
    mv_finding *aside = MV_NEW(mv_finding);
    mv_map told = {0};
    for (int i = 0; i < finding->locations.count; i++) {
        mv_cohort *cohort = mv_world.ranks[finding->locations.items[i].rank].cohort;
        while (cohort && cohort->with_parents && told.count < MOST_TOLD && !mv_map_get(&told, (uintptr_t)cohort)) {
            mv_map_put(&told, (uintptr_t)cohort, cohort);
            tell_of(cohort, aside);
            cohort = mv_world.ranks[cohort->spawner].cohort;
        }
    }
    if (told.count == 0 && !finding->warning)
        tell_of_first(aside);
    mv_map_clear(&told);
    return aside;
}
