/* The prices, in seconds of a rank's processor, of what an MPI library does; and the sizes at which its protocol
 * changes. The overheads of messages mean what SMPI's smpi/os, smpi/ois and smpi/or do. */
#ifndef MV_COSTS_H
#define MV_COSTS_H

#include "mpi_model/cost_model.h"
#include "mpi_model/message.h"

/* Reads the job's options. */
void mv_costs_configure(void);

/* Is a standard send of this size buffered, so that it does not wait for its receive? */
bool mv_is_eager(MPI_Count bytes);
bool mv_message_is_eager(const mv_message *message);
/* Does its data leave before a receive has matched? Only that of an eager message can. */
bool mv_message_leaves_at_once(const mv_message *message);

/* Of one message inside a collective. */
double mv_cost_of_send(MPI_Count bytes);
double mv_cost_of_receive(MPI_Count bytes);

/* False if all messages are free. */
bool mv_messages_have_costs(void);
/* Of any message. Its send must not be done yet. */
double mv_cost_of_sending(const mv_message *message);
double mv_cost_of_receiving(const mv_message *message);
double mv_cost_of_chore(mv_chore chore);
/* Of a test or a probe that does not block, whether it misses or not; 0 if no option sets it. */
double mv_cost_of_poll(const mv_wait *wait);

#endif
