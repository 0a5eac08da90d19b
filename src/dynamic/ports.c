#include "dynamic/ports.h"

#include "base/hash.h"
#include "mpi_model/driver.h"
#include "mpi_model/inbox.h"
#include "rma/access.h"

#include <stdio.h>
#include <string.h>

/* It lasts as long as the execution, since its name may be used at any time. */
typedef struct port {
    mv_object object;
    mv_inbox inbox;
    mv_list clients; /* that wait */
    int acceptors;
    bool is_closed;
    int closed_at; /* a moment */
} port;

/* The root of an MPI_Comm_connect, on whose stack this lies. */
typedef struct client {
    mv_link at_port, among_patient;
    port *port;
    mv_operation asking;
    mv_message *message; /* which holds its group */
    const char *refusal; /* continues "the port ..."; NULL unless it has been turned away */
} client;

typedef struct acceptance {
    mv_receive receive;
    mv_group *group;
    mv_context *context; /* the first of the two roots to return makes it, and the second frees this */
} acceptance;

typedef struct mv_ports {
    mv_map by_name;  /* by its hash */
    mv_list patient; /* the clients that can time out */
} mv_ports;

static uint64_t key_of(const char *name) {
    return mv_hash_bytes(0, name, strnlen(name, MPI_MAX_PORT_NAME));
}

void mv_port_open(mv_call *call, char *name) {
    mv_rank *rank = call->rank;
    port *opened = MV_NEW(port);
    opened->object.origin = call->origin;
    opened->inbox = (mv_inbox){rank->cohort->world, MV_LANE_TOKEN, rank, .senders = rank->cohort->world->groups[0]};
    int serial = mv_handle_serial(mv_handles_add(&rank->handles, MV_KIND_PORT, &opened->object));
    snprintf(name, MPI_MAX_PORT_NAME, "mpiverse-port-%d.%d", rank->id, serial);
    if (!mv_world.ports)
        mv_world.ports = MV_NEW(mv_ports);
    mv_map_put(&mv_world.ports->by_name, key_of(name), opened);
}

static port *find(mv_call *call, const char *name) {
    port *found = mv_world.ports ? mv_map_get(&mv_world.ports->by_name, key_of(name)) : NULL;
    if (!found)
        mv_fail(call, MPI_ERR_PORT, "port_name is \"%.80s\", which MPI_Open_port has given to no rank of this job",
                name);
    return found;
}

static void forget(mv_operation *operation) {
    mv_message_unref(operation->receive->message);
    mv_free(operation->receive);
}

static void turn_away(client *waiting, const char *refusal) {
    port *at = waiting->port;
    mv_receive *receive = MV_NEW(mv_receive);
    *receive = (mv_receive){.operation = {.rank = at->inbox.owner, .origin = &at->object.origin, .when_done = forget},
                            .inbox = &at->inbox,
                            .pattern = waiting->message->envelope,
                            .capacity = waiting->message->bytes};
    waiting->refusal = refusal;
    mv_receive_post(receive);
}

static bool is_unanswered(const client *waiting) {
    return !waiting->refusal && !waiting->message->receive;
}

/* In real libraries a port is a matter of its own process, so another's call has no effect. */
int mv_port_close(mv_call *call, const char *name) {
    port *closed = find(call, name);
    if (!closed || closed->inbox.owner != call->rank)
        return call->error;
    if (closed->is_closed || closed->acceptors > 0)
        return mv_fail(call, MPI_ERR_PORT, "the port %s",
                       closed->is_closed ? "has been closed before" : "is in use by another thread's MPI_Comm_accept");
    mv_handles_remove(&call->rank->handles, &closed->object);
    closed->is_closed = true;
    closed->closed_at = mv_the_driver.ordering ? mv_the_driver.ordering->moment() : 0;
    MV_LIST_EACH (link, &closed->clients)
        if (is_unanswered(MV_CONTAINER(link, client, at_port)))
            turn_away(MV_CONTAINER(link, client, at_port), "was closed before it accepted this call");
    return MPI_SUCCESS;
}

static mv_operation operation_of(mv_call *call, const char *purpose) {
    return (mv_operation){.rank = call->rank, .origin = &call->origin, .purpose = purpose, .blocking = true};
}

static mv_contact contact_of(acceptance *accepted, int side) {
    mv_context *context = accepted->context;
    if (context) {
        mv_message_unref(accepted->receive.message);
        mv_free(accepted);
        return (mv_contact){context, .side = side};
    }
    mv_group *clients;
    memcpy((void *)&clients, accepted->receive.message->payload, sizeof(void *));
    accepted->context = mv_context_new(mv_group_retain(accepted->group), mv_group_retain(clients));
    return (mv_contact){accepted->context, .side = side};
}

mv_contact mv_port_accept(mv_call *call, const char *name, const mv_comm *local) {
    port *at = find(call, name);
    if (at && at->inbox.owner != call->rank)
        mv_fail(call, MPI_ERR_PORT, "rank %d has opened the port, so only that can be the root", at->inbox.owner->id);
    else if (at && at->is_closed)
        mv_fail(call, MPI_ERR_PORT, "the port has been closed");
    if (!at || call->error)
        return (mv_contact){0};
    acceptance *accepted = MV_NEW(acceptance);
    accepted->group = mv_comm_group(local);
    accepted->receive = (mv_receive){operation_of(call, "for a client that does not connect"), &at->inbox,
                                     .pattern = {MPI_ANY_SOURCE, 0}, .capacity = sizeof(void *)};
    at->acceptors++;
    mv_receive_post(&accepted->receive);
    mv_await_one(&accepted->receive.operation);
    at->acceptors--;
    return contact_of(accepted, 0);
}

/* Where the driver explores orders, even a port that is closed by now is asked: it might have accepted this first. */
static void ask(mv_call *call, client *self, mv_group *group) {
    bool is_patient = !mv_call_error_is_fatal(call);
    self->message = mv_message_new(&self->port->inbox, (mv_envelope){call->rank->id, 0}, sizeof(void *), false);
    self->message->mode = MV_SYNCHRONOUS;
    memcpy(self->message->payload, (void *)&group, sizeof(void *));
    mv_list_append(&self->port->clients, &self->at_port);
    if (is_patient)
        mv_list_append(&mv_world.ports->patient, &self->among_patient);
    mv_message_send(self->message, &self->asking);
    if (self->port->is_closed) {
        mv_the_driver.ordering->follow(self->port->closed_at);
        turn_away(self, "was closed before it accepted this call");
    }
    mv_await_one(&self->asking);
    mv_list_remove(&self->port->clients, &self->at_port);
    if (is_patient)
        mv_list_remove(&mv_world.ports->patient, &self->among_patient);
}

mv_contact mv_port_connect(mv_call *call, const char *name, const mv_comm *local) {
    client self = {.port = find(call, name), .asking = operation_of(call, "for a server that does not accept it")};
    mv_contact contact = {0};
    if (!self.port)
        return contact;
    if (self.port->is_closed && !mv_the_driver.ordering) {
        mv_fail(call, MPI_ERR_PORT, "the port was closed before it accepted this call");
        return contact;
    }
    ask(call, &self, mv_comm_group(local));
    if (self.refusal) {
        mv_fail(call, MPI_ERR_PORT, "the port %s", self.refusal);
        call->related = (__typeof__(call->related)){self.port->inbox.owner->id, "has opened the port with",
                                                    self.port->object.origin};
    } else {
        contact = contact_of(MV_CONTAINER(self.message->receive, acceptance, receive), 1);
    }
    mv_message_unref(self.message);
    return contact;
}

bool mv_ports_time_out(void) {
    for (mv_link *link = mv_world.ports ? mv_world.ports->patient.first : NULL; link; link = link->next) {
        client *waiting = MV_CONTAINER(link, client, among_patient);
        if (!is_unanswered(waiting) || waiting->asking.rank->dead || waiting->port->acceptors > 0)
            continue;
        mv_self = waiting->asking.rank;
        turn_away(waiting, "has not accepted this call, which has timed out");
        mv_self = NULL;
        return true;
    }
    return false;
}
