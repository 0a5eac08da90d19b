#include "sim/threads.h"

#include "host/threads/idling.h"
#include "runtime/thread_levels.h"
#include "sim/actors.h"
#include "sim/platform.h"
#include "sim/spin.h"
#include "sim/work.h"

#define SECONDS_OF_A_BUSY_TURN 3e-7
#define SECONDS_OF_A_STUCK_TURN 1e-3

static void (*spin)(bool is_endless);

static mv_actor *actor_of(const mv_host_thread *thread) {
    return mv_rank_thread_of(thread)->note;
}

static void created(mv_host_thread *thread) {
    mv_actor *first = &mv_actors.all[mv_self->id], *last = first;
    mv_spin_progress();
    if (thread->number == 0) {
        first->thread = mv_rank_thread_new(thread, first);
        first->current = first;
        return;
    }
    mv_actor *born = MV_NEW(mv_actor);
    *born = (mv_actor){.rank = mv_self, .state = MV_BLOCKED, .death.time = first->death.time};
    born->thread = mv_rank_thread_new(thread, born);
    while (last->sibling)
        last = last->sibling;
    last->sibling = born;
    mv_actor_make_runnable(born);
}

static void ended(void) {
    mv_actor *self = mv_actor_self(), *before = &mv_actors.all[mv_self->id];
    while (before->sibling != self)
        before = before->sibling;
    before->sibling = self->sibling;
    self->state = MV_ENDED;
    mv_spin_progress();
}

/* A thread comes to a barrier first, and is charged for its work after that. So the last to come may have to wait. */
static void catch_up(void) {
    mv_actor *self = mv_actor_self();
    mv_work_catch_up();
    while (self->laggards > 0)
        mv_actor_suspend(MV_BLOCKED);
    mv_work_begin_measuring();
}

static void follow(mv_host_thread *other) {
    mv_actor *laggard = actor_of(other);
    if (!laggard->is_arriving || laggard->follower)
        return;
    laggard->follower = mv_actor_self();
    laggard->follower->laggards++;
}

static void arrive(mv_sync *sync, mv_sync_use use, const mv_lock_kind *kind) {
    (void)sync, (void)use, (void)kind;
    catch_up();
}

static void used(mv_sync *sync, mv_sync_use use, bool is_held, bool is_free) {
    (void)sync, (void)use, (void)is_held, (void)is_free;
}

static void block(double seconds, bool for_lock) {
    (void)for_lock;
    mv_actor *self = mv_actor_self();
    double deadline = mv_actors.now + self->ahead + seconds;
    self->is_arriving = true;
    mv_work_catch_up();
    self->is_arriving = false;
    if (self->follower && --self->follower->laggards == 0 && self->follower->state == MV_BLOCKED)
        mv_actor_make_runnable(self->follower);
    self->follower = NULL;
    self->idle_turns = 0;
    mv_spin_progress();
    if (mv_thread_self()->awaited && isinf(seconds))
        mv_actor_suspend(MV_BLOCKED);
    else if (mv_thread_self()->awaited)
        mv_actor_suspend_for(MV_TIMING_OUT, MV_MAX(deadline - mv_actors.now, 0));
    mv_work_begin_measuring();
}

static void wake(mv_host_thread *thread) {
    mv_actor *sleeper = actor_of(thread);
    mv_spin_progress();
    if (sleeper->state == MV_BLOCKED || sleeper->state == MV_TIMING_OUT)
        mv_actor_make_runnable(sleeper);
}

static void give_way(bool must) {
    if (!must)
        return;
    catch_up();
    mv_actor_suspend_for(MV_BUSY, 0);
    mv_work_begin_measuring();
}

static void idle(mv_idleness idleness) {
    if (idleness == MV_IS_BUSY)
        mv_work_run_ahead(SECONDS_OF_A_BUSY_TURN);
    else if (idleness == MV_YIELDS)
        mv_work_idle(true);
    else if (idleness == MV_SEEMS_STUCK)
        mv_work_sleep(SECONDS_OF_A_STUCK_TURN * (double)++mv_actor_self()->idle_turns);
    else if (idleness == MV_IS_STUCK)
        spin(true);
}

void mv_sim_threads_start(void (*spins)(bool is_endless)) {
    static const mv_thread_client client = {.created = created,
                                            .began = mv_work_begin_measuring,
                                            .ending = catch_up,
                                            .ended = ended,
                                            .catch_up = catch_up,
                                            .arrive = arrive,
                                            .used = used,
                                            .block = block,
                                            .wake = wake,
                                            .follow = follow,
                                            .give_way = give_way,
                                            .idle = idle};
    spin = spins;
    mv_the_thread_client = &client;
}

void mv_sim_thread_calls(mv_call *call) {
    if (!mv_has_threads())
        return;
    mv_check_thread_level(call, false);
    if (mv_functions[call->origin.function].query)
        mv_thread_step();
}

void mv_sim_thread_joins(mv_call *call, const struct mv_comm *comm) {
    if (mv_has_threads())
        mv_check_collective_order(call, comm, false);
}

/* Its share of its host's cores. */
int mv_sim_processors(int rank) {
    static mv_map ranks_on; /* by host */
    static int counted;
    const int *host_of = mv_world.setup.host_of;
    for (; counted < mv_world.setup.size; counted++)
        mv_map_put(&ranks_on, (uint64_t)host_of[counted],
                   (void *)((uintptr_t)mv_map_get(&ranks_on, (uint64_t)host_of[counted]) + 1));
    int sharers = (int)(uintptr_t)mv_map_get(&ranks_on, (uint64_t)host_of[rank]);
    return MV_MAX(mv_platform_cores(host_of[rank]) / sharers, 1);
}
