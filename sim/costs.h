/* What the job's options say of the time that an MPI library takes on a rank's processor, and of the size from which a
 * send waits. The overheads of messages mean what SMPI's smpi/os, smpi/ois and smpi/or do. */
#ifndef MV_COSTS_H
#define MV_COSTS_H

#include "coll/plan.h"
#include "mpi_model/cost_model.h"
#include "mpi_model/message.h"

/* A message, as far as its time depends on it. */
typedef struct mv_shipment {
    int sender, receiver; /* ranks */
    mv_send_mode mode;
    const mv_origin *call; /* NULL inside a collective */
    mv_move move;          /* outside one, it has no footprint */
} mv_shipment;

/* Reads the job's options. */
void mv_costs_configure(void);
/* Whether the job has SMPI's model of messages, and not that of sim/prices.h. */
bool mv_follows_smpi(void);

/* Does such a send end without a receive? */
bool mv_is_eager(MPI_Count bytes, mv_send_mode mode);
/* Does its data leave before a receive has matched? Only that of an eager message can. */
bool mv_leaves_at_once(MPI_Count bytes, mv_send_mode mode);

void mv_describe_shipment(const mv_message *message, mv_shipment *shipment);
/* False if no message takes a processor's time. */
bool mv_messages_have_costs(void);
double mv_overhead_of_sending(const mv_shipment *shipment);
double mv_overhead_of_receiving(MPI_Count bytes, mv_send_mode mode);
double mv_cost_of_chore(mv_chore chore);
/* Of a test or a probe that does not block, whether it misses or not; 0 if no option sets it. */
double mv_cost_of_poll(const mv_wait *wait);

#endif
