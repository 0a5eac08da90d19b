#include "sim/processor.h"

#include "host/host.h"
#include "mpi_model/call.h"
#include "sim/actors.h"
#include "sim/prices.h"
#include "sim/spin.h"
#include "sim/work.h"

#include <float.h>

/* The end of a collective's receive. */
typedef struct step_end {
    mv_task task;
    mv_operation *receive;
} step_end;

enum { USUAL_TASK = 160 }; /* bytes, with what follows it */

static mv_agenda tasks;

static void spend(mv_actor *spender, double seconds) {
    if (seconds > 0)
        spender->busy_until = MV_MAX(spender->busy_until, mv_actors.now) + seconds;
    spender->worked += seconds;
}

void mv_processor_occupy(mv_rank *rank, double seconds) {
    spend(&mv_actors.all[rank->id], seconds);
}

void mv_processor_work(mv_rank *rank, const mv_move *move) {
    mv_processor_occupy(rank, mv_price_of_work(rank->id, move));
}

double mv_processor_backlog(const mv_rank *rank) {
    return MV_MAX(mv_actors.all[rank->id].busy_until - mv_actors.now, 0);
}

/* All that these calls do takes its turn behind the processor's earlier work, so the rank need not be stopped first. */
bool mv_processor_carries_on(void) {
    mv_actor *caller = mv_actor_self();
    mv_function call = mv_self->call->origin.function;
    if (caller->busy_until <= mv_actors.now || mv_follows_smpi() || mv_self->thread || mv_work_is_measured() ||
        mv_host_is_visiting())
        return false;
    if (call != MV_FN_SEND && call != MV_FN_ISEND && call != MV_FN_RECV && call != MV_FN_IRECV && call != MV_FN_WAIT &&
        call != MV_FN_WAITALL)
        return false;
    caller->busy_until = MV_MAX(caller->busy_until, mv_actors.now + caller->ahead);
    caller->carried = caller->ahead;
    return true;
}

/* That time is in busy_until, and will be counted again. */
static void drop_carried(mv_actor *caller) {
    caller->ahead = MV_MAX(caller->ahead - caller->carried, 0);
    caller->mpi_seconds -= caller->carried;
    caller->carried = 0;
}

void mv_processor_queue(mv_rank *rank, double seconds, mv_task *task, void (*run)(mv_task *)) {
    mv_actor *owner = &mv_actors.all[rank->id];
    if (seconds == 0 && owner->tasks == 0) {
        run(task);
        return;
    }
    *task = (mv_task){.owner = owner, .run = run};
    owner->tasks++;
    spend(owner, seconds);
    mv_agenda_set(&tasks, &task->alarm, owner->busy_until);
}

double mv_processor_next_task(void) {
    return mv_agenda_next_time(&tasks);
}

/* A rank that has waited for its processor may wake a rounding error early, and must find the work done. */
void mv_processor_run_tasks(void) {
    while (tasks.heap.count > 0 && mv_agenda_next_time(&tasks) <= mv_actors.now * (1 + 2 * DBL_EPSILON)) {
        mv_task *next = MV_CONTAINER(mv_agenda_first(&tasks), mv_task, alarm);
        mv_agenda_cancel(&tasks, &next->alarm);
        mv_agenda_warm(&tasks, 0, USUAL_TASK);
        next->owner->tasks--;
        if (!mv_world.has_faults || !next->owner->rank->dead)
            next->run(next);
        mv_spin_progress();
    }
}

/* A wait for all deals with each message as it comes, while later ones are under way. */
static bool pays_on_arrival(const mv_wait *wait) {
    return !wait->may_miss && (wait->rule == MV_ALL || wait->rule == MV_ALL_OR_FAILURE);
}

static void end_step(mv_task *task) {
    step_end *due = MV_CONTAINER(task, step_end, task);
    mv_operation_release(due->receive);
    mv_free(due);
}

void mv_processor_receive(mv_message *message) {
    mv_operation *receive = &message->receive->operation;
    double seconds = message->paid ? 0 : mv_price_of_receiving(message);
    if (receive->parent && !mv_follows_smpi()) { /* each later step takes its turn behind this */
        mv_processor_occupy(receive->rank, seconds);
    } else if (receive->parent && seconds > 0) {
        step_end *later = mv_copy(&(step_end){.receive = receive}, sizeof *later);
        receive->holds++;
        mv_processor_queue(receive->rank, seconds, &later->task, end_step);
    } else if (receive->wait ? pays_on_arrival(receive->wait) : receive->rank->call != NULL) {
        spend(&mv_actors.all[receive->rank->id], seconds);
        message->paid = true;
    }
}

static void pay_for(const mv_operation *operation) {
    if (operation->kind == MV_RECEIVING && operation->holds == 0 && operation->receive->message &&
        !operation->receive->message->paid)
        spend(mv_actor_self(), mv_price_of_receiving(operation->receive->message));
}

void mv_processor_begin_wait(const mv_wait *wait) {
    drop_carried(mv_actor_self());
    if (mv_messages_have_costs() && pays_on_arrival(wait))
        for (int i = 0; i < wait->count; i++)
            pay_for(wait->operations[i]);
}

static void start_chores(mv_actor *doer) {
    spend(doer, doer->chores);
    doer->chores = 0;
}

void mv_processor_wake(mv_actor *waiter) {
    start_chores(waiter);
    if (waiter->busy_until <= mv_actors.now) {
        mv_actor_make_runnable(waiter);
        return;
    }
    waiter->state = MV_BUSY;
    mv_agenda_set(&mv_actors.agenda, &waiter->alarm, waiter->busy_until);
}

void mv_processor_end_wait(const mv_wait *wait) {
    start_chores(mv_actor_self());
    mv_function function = mv_self->call->origin.function;
    bool only_looks = function == MV_FN_REQUEST_GET_STATUS || function == MV_FN_REQUEST_GET_STATUS_ANY ||
                      function == MV_FN_REQUEST_GET_STATUS_ALL || function == MV_FN_REQUEST_GET_STATUS_SOME;
    if (!mv_messages_have_costs() || pays_on_arrival(wait) || only_looks)
        return;
    for (int i = 0; i < wait->count; i++)
        if (wait->operations[i]->chosen)
            pay_for(wait->operations[i]);
}

void mv_processor_spend(double seconds) {
    spend(mv_actor_self(), seconds);
}

void mv_processor_charge(mv_chore chore, int times) {
    mv_actor_self()->chores += mv_cost_of_chore(chore) * times;
}

void mv_processor_end_call(void) {
    mv_actor *caller = mv_actor_self();
    drop_carried(caller);
    start_chores(caller);
    double owed = caller->busy_until - mv_actors.now;
    mv_work_begin_measuring();
    if (owed > 0) {
        caller->mpi_seconds += owed;
        mv_work_run_ahead(owed);
    }
}
