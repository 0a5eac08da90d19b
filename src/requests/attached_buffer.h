/* The buffers behind MPI_Bsend, as in the standard's model implementation: each message takes room in one, and is sent
 * from there in standard mode. Only the room is real; the bytes are never written.
 *
 * A buffer's `owner` is the handle of a communicator or a session, or MV_OF_PROCESS. */
#ifndef MV_ATTACHED_BUFFER_H
#define MV_ATTACHED_BUFFER_H

#include "mpi_model/message.h"
#include "requests/request.h"

enum { MV_OF_PROCESS = 0 };

typedef struct mv_attached_buffer mv_attached_buffer;

/* `address` may be MPI_BUFFER_AUTOMATIC. */
int mv_attached_buffer_attach(mv_call *call, int owner, void *address, MPI_Count size);
/* Blocks until every message has left the buffer. With none attached, it gives NULL and 0. */
void mv_attached_buffer_detach(mv_call *call, int owner, void **address, MPI_Count *size);
/* The owner is being freed. */
void mv_attached_buffer_drop(mv_call *call, int owner);
/* Ends when the messages that are in the buffer now have left it. */
int mv_attached_buffer_flush(mv_call *call, int owner, mv_launch launch);
/* NULL, with the error in `call`, if a message of that size fits no buffer that serves the communicator. */
mv_attached_buffer *mv_attached_buffer_for(mv_call *call, const mv_comm *comm, MPI_Count bytes);
/* Leaves `visible` done, and still able to cancel the message. */
void mv_attached_buffer_send(mv_attached_buffer *buffer, mv_message *message, mv_operation *visible);
/* NULL, or the call whose message may still be in the buffer of the running rank's process. */
const mv_origin *mv_attached_buffer_user(const mv_rank *rank);

#endif
