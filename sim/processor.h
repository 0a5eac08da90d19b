/* The time that MPI's own work takes on a rank's processor, which does one thing after the other.
 *
 * Charging only moves the time at which the processor is free again. A rank leaves its call that much ahead of the
 * simulation, and waits that out at its next one. The work of a collective that goes on while its rank is outside MPI
 * is in the same queue, and does not slow the rank's own code. */
#ifndef MV_PROCESSOR_H
#define MV_PROCESSOR_H

#include "coll/plan.h"
#include "mpi_model/cost_model.h"
#include "mpi_model/message.h"
#include "sim/actors.h"

typedef struct mv_task {
    mv_alarm alarm;
    mv_actor *owner;
    void (*run)(struct mv_task *task);
} mv_task;

/* Calls `run` when the rank has spent `seconds`, and after all its earlier tasks; never if it dies. It fills in the
 * task, which must last until then. */
void mv_processor_queue(mv_rank *rank, double seconds, mv_task *task, void (*run)(mv_task *));
/* More work for that queue, with nothing to run at its end. */
void mv_processor_occupy(mv_rank *rank, double seconds);
/* For mv_plan_worker. */
void mv_processor_work(mv_rank *rank, const mv_move *move);
/* The seconds until the rank is through with all that. */
double mv_processor_backlog(const mv_rank *rank);
/* The running rank enters a call. Returns whether it need not wait out the time that it is ahead. */
bool mv_processor_carries_on(void);
/* The message has been matched and its data is there; its receive is about to be told. */
void mv_processor_receive(mv_message *message);
/* Of the running rank, inside a call. */
void mv_processor_spend(double seconds);
/* The running rank starts a wait, and has come to its end. */
void mv_processor_begin_wait(const mv_wait *wait);
void mv_processor_end_wait(const mv_wait *wait);
/* The rank's wait can end. It runs once its processor is free, which saves switching to it twice. */
void mv_processor_wake(mv_actor *waiter);

/* For mv_cost_model and mv_driver. */
void mv_processor_charge(mv_chore chore, int times);
void mv_processor_end_call(void);

/* When the next task is due; INFINITY if there is none. */
double mv_processor_next_task(void);
void mv_processor_run_tasks(void);

#endif
