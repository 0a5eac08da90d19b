/* Messages and receives, from their start until the data has changed hands. */
#ifndef MV_MESSAGE_H
#define MV_MESSAGE_H

#include "base/list.h"
#include "mpi_model/comm.h"
#include "mpi_model/datatype.h"
#include "mpi_model/operation.h"

typedef enum mv_send_mode { MV_STANDARD, MV_SYNCHRONOUS, MV_READY, MV_BUFFERED } mv_send_mode;

/* A pattern names the source and the tag, either, or neither. */
enum { MV_PATTERN_CLASSES = 4 };

typedef struct mv_message {
    int references;
    mv_send_mode mode;
    mv_envelope envelope;
    mv_asserted asserted; /* by its sender */
    struct mv_inbox *inbox;
    mv_rank *sender;
    mv_operation *send; /* until the send is done */
    struct mv_receive *receive;
    bool arrived, delivered, released;
    bool is_counted; /* in its sender's `sent` */
    bool taken;      /* by a receive or a matched probe */
    bool cancelled;
    bool is_lent;    /* the payload is still the sender's own memory */
    bool keeps_loan; /* when it is released; the lender ends it */
    bool tainted;    /* inside a collective, its sender has met counts that do not match */
    bool paid;       /* a driver sets it: some call of the receiver has borne its overhead */
    bool fails_receive,
        fails_send; /* a driver sets these: the receive fails, and with it a send that is not yet done */
    MPI_Count bytes;
    char *payload;     /* NULL in a message that only takes time, and once a lent one has been read */
    mv_datatype *type; /* NULL inside a collective */
    void *note;        /* the driver's */
    mv_link links[MV_PATTERN_CLASSES];
    mv_origin origin;
} mv_message;

typedef struct mv_receive {
    mv_operation operation;
    struct mv_inbox *inbox;
    mv_envelope pattern;
    MPI_Count capacity;
    mv_datatype *type;     /* NULL inside a collective */
    const mv_data *buffer; /* that a lent payload may go straight into; or NULL */
    mv_message *message;   /* once matched; the receive holds a reference */
    uint64_t order;        /* of posting, within the inbox */
    bool is_unprompted;    /* no rank has posted it: a token is free from the start */
    mv_asserted asserted;
    mv_link in_queue, in_inbox;
    const mv_operation *whole; /* of a partition: a library need not complete it until this receive is matched */
} mv_receive;

/* The caller holds one reference, and fills the payload, of `bytes` unless `empty`. */
mv_message *mv_message_new(struct mv_inbox *inbox, mv_envelope envelope, MPI_Count bytes, bool empty);
/* Gives an empty one a payload that stays as it is until the send is done, so that it may never need a copy. */
void mv_message_lend(mv_message *message, char *payload);
/* Unless the receiver has read a lent payload, the message gets a copy. That happens by itself when it is released,
 * unless it `keeps_loan`. */
void mv_message_end_loan(mv_message *message, bool is_read);
void mv_message_unref(mv_message *message);
/* Hands the message to the driver. `send` is done when the sender may go on. */
void mv_message_send(mv_message *message, mv_operation *send);
/* Joins a receive with a message that is in no inbox any more. */
void mv_receive_pair(mv_receive *receive, mv_message *message);
/* Lets the send be done, if it is cancelled or its mode allows that now. */
void mv_message_finish_send(mv_message *message);

/* For drivers. The payload reaches the receiver; the sender's buffer is free. */
void mv_message_deliver(mv_message *message);
void mv_message_release(mv_message *message);

#endif
