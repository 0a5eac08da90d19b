#include "sim/actors.h"

#include "host/host.h"
#include "runtime/ranks.h"
#include "runtime/threads.h"

mv_actors_state mv_actors;

mv_wait *mv_wait_of_actor(const mv_actor *actor) {
    return actor->thread ? mv_wait_of_thread(actor->thread) : actor->rank->wait;
}

bool mv_actor_is_waiting(const mv_actor *actor) {
    return actor->state == MV_WAITING || actor->state == MV_BLOCKED || actor->state == MV_FINALIZING ||
           actor->state == MV_ENDED;
}

void mv_actor_resume(mv_actor *actor) {
    if (actor->thread) {
        mv_actors.all[actor->rank->id].current = actor;
        mv_rank_thread_select(actor->thread);
    }
    mv_rank_resume(actor->rank);
}

void mv_actor_make_runnable(mv_actor *woken) {
    if (woken->state == MV_RUNNABLE || woken->state == MV_ENDED)
        return;
    mv_agenda_cancel(&mv_actors.agenda, &woken->alarm);
    woken->state = MV_RUNNABLE;
    mv_list_append(&mv_actors.runnable, &woken->in_queue);
}

void mv_actor_suspend(mv_actor_state state) {
    mv_actor_self()->state = state;
    mv_host_yield();
}

/* A user's op that runs while its rank is away cannot wait; the rank makes up for it later. */
void mv_actor_suspend_for(mv_actor_state state, double seconds) {
    if (mv_host_is_visiting()) {
        mv_actor_self()->ahead += seconds;
        return;
    }
    mv_agenda_set(&mv_actors.agenda, &mv_actor_self()->alarm, mv_actors.now + seconds);
    mv_actor_suspend(state);
}
