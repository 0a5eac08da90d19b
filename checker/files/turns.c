#include "checker/files/turns.h"

#include "checker/explore/choices.h"
#include "checker/report/suspicion.h"
#include "checker/schedule/schedule.h"
#include "checker/state.h"
#include "host/host.h"
#include "mpi_model/call.h"
#include "mpi_model/observer.h"

enum { FACTOR_BETWEEN_REPLAYS = 16 };

static struct {
    mv_turns wanted;
    int first;     /* in a replay that takes turns */
    bool *waiting; /* by distance from that rank; NULL in any other execution */
    int last;      /* the highest rank that the schedule knows of */
    int nearest;   /* no rank that is nearer waits */
    MV_ARRAY(int) late;
} turns;

/* The rank at that distance from the first, and the other way round. */
static int counted_from_first(int number) {
    return turns.first == 0 || number > turns.last ? number : turns.last - number;
}

static void wait_for_turn(const mv_call *call) {
    int distance = counted_from_first(call->rank->id);
    if (mv_host_is_visiting())
        return;
    turns.waiting[distance] = true;
    turns.nearest = MV_MIN(turns.nearest, distance);
    mv_host_yield();
}

void mv_turns_begin(void) {
    static const mv_observer observer = {.call_ended = wait_for_turn};
    int last = MV_MAX(mv_world.setup.size, mv_schedule_processes()) - 1;
    turns = (__typeof__(turns)){.first = mv_schedule_line(MV_LINE_FIRST, last, 0) ? last : 0, .last = last};
    if (!mv_schedule_line(MV_LINE_FIRST, turns.first, 0))
        return;
    turns.waiting = MV_PER_RANK(bool);
    mv_observe(&observer);
}

bool mv_give_turn(void) {
    for (; turns.waiting && turns.nearest < MV_MAX(mv_world.setup.size, turns.last + 1); turns.nearest++) {
        if (turns.waiting[turns.nearest]) {
            turns.waiting[turns.nearest] = false;
            mv_make_runnable(counted_from_first(turns.nearest));
            return true;
        }
    }
    return false;
}

void mv_let_locks_pass(void) {
    if (!turns.waiting || turns.first == 0 || mv_host_is_visiting())
        return;
    MV_PUSH(turns.late, mv_self->id);
    mv_host_yield();
}

bool mv_give_late_turn(void) {
    if (turns.late.count == 0)
        return false;
    mv_make_runnable(turns.late.items[--turns.late.count]);
    return true;
}

mv_turns mv_turns_to_reverse(int earlier, int later) {
    return later < earlier ? MV_UPWARDS : MV_DOWNWARDS;
}

void mv_want_turns(mv_turns wanted) {
    turns.wanted |= wanted;
}

void mv_turns_end(void) {
    mv_search->totals.bounds |= turns.wanted ? MV_BOUND_REPLAYS : 0;
    for (int down = 0; down < 2; down++) {
        bool is_wanted = turns.wanted & (down ? MV_DOWNWARDS : MV_UPWARDS);
        if (is_wanted && mv_is_power_of(++mv_search->with_turns[down], FACTOR_BETWEEN_REPLAYS))
            mv_suspect(MV_FILE_RACE, MV_LINE_FIRST, down ? mv_world.setup.size - 1 : 0);
    }
}
