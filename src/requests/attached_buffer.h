/* The buffer behind MPI_Bsend, as in the standard's model implementation: each message takes room in it, and is sent
 * from there in standard mode. Only the room is real; the bytes are never written. */
#ifndef MV_ATTACHED_BUFFER_H
#define MV_ATTACHED_BUFFER_H

#include "mpi_model/call.h"
#include "mpi_model/message.h"

int mv_attached_buffer_attach(mv_call *call, void *address, MPI_Count size);
/* Blocks until every message has left the buffer. With none attached, it gives NULL and 0. */
void mv_attached_buffer_detach(mv_call *call, void **address, MPI_Count *size);
/* False, with the error in `call`, if a message of that size does not fit. */
bool mv_attached_buffer_has_room(mv_call *call, MPI_Count bytes);
/* Leaves `visible` done, and still able to cancel the message. */
void mv_attached_buffer_send(mv_message *message, mv_operation *visible);
/* NULL, or the call whose message may still be in the buffer of the running rank. */
const mv_origin *mv_attached_buffer_user(const mv_rank *rank);

#endif
