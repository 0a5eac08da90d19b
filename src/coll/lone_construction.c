#include "coll/lone_construction.h"

#include "mpi_model/driver.h"

/* The meeting has one for each member. The first of a group to come claims those of the rest. */
typedef struct seat {
    mv_context *context;
    bool is_declined;
} seat;

typedef struct request {
    mv_group *group;
    int rank;
    mv_context *context;
    bool is_contradicted;
} request;

bool mv_constructs_alone(void) {
    return mv_the_driver.way_of(MV_EARLY_CONSTRUCTORS) != 0;
}

static seat *seat_of(const mv_plan *plan, int identity) {
    return (seat *)mv_plan_meeting(plan)->shared + mv_group_rank(mv_comm_group(mv_plan_comm(plan)), identity);
}

static bool claim_seats(const mv_plan *plan, mv_group *group) {
    for (int rank = 0; rank < group->size; rank++) {
        const seat *other = seat_of(plan, mv_group_process(group, rank));
        if (other->context || other->is_declined)
            return false;
    }
    mv_context *context = mv_context_new(mv_group_retain(group), NULL);
    for (int rank = 0; rank < group->size; rank++)
        seat_of(plan, mv_group_process(group, rank))->context = context;
    return true;
}

static void take_seat(mv_plan *plan, void *argument) {
    request *mine = argument;
    mv_meeting *meeting = mv_plan_meeting(plan);
    if (!meeting->shared)
        meeting->shared = MV_NEW_ARRAY(seat, meeting->context->member_count);
    seat *own = seat_of(plan, mv_comm_identity(mv_plan_comm(plan)));
    if (own->context)
        mine->is_contradicted = mv_group_compare(own->context->groups[0], mine->group) != MPI_IDENT;
    else if (mine->rank != MPI_UNDEFINED)
        mine->is_contradicted = !claim_seats(plan, mine->group);
    own->is_declined = !own->context;
    mine->context = mine->is_contradicted ? NULL : own->context;
}

/* The one step runs as the plan starts, or never. */
mv_comm *mv_construct_alone(mv_call *call, mv_plan *plan, mv_group *group) {
    const mv_comm *parent = mv_plan_comm(plan);
    request mine = {.group = group, .rank = mv_group_rank(group, mv_comm_identity(parent))};
    mv_plan_run(plan, take_seat, &mine);
    int error = mv_plan_launch(call, plan, (mv_launch){.form = MV_BLOCKING});
    mv_group_release(group);
    if (!error && mine.is_contradicted)
        mv_fail(call, MPI_ERR_GROUP, "a member of group has passed another group");
    return !error && mine.context ? mv_comm_new(mine.context, 0, mine.rank, parent->errhandler) : NULL;
}
