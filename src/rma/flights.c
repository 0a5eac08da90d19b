#include "rma/flights.h"

#include "mpi_model/call.h"
#include "mpi_model/inbox.h"

#include <limits.h>

typedef struct journey {
    mv_flight flight;
    mv_origin origin;
    mv_operation whole; /* what its messages are steps of */
    int references;
} journey;

static void let_go(journey *self) {
    if (--self->references > 0)
        return;
    mv_context_release(self->flight.context);
    mv_free(self);
}

static void leg_done(mv_operation *operation) {
    journey *self = MV_CONTAINER(operation->parent, journey, whole);
    bool has_landed = operation->kind == MV_RECEIVING;
    mv_message_unref(has_landed ? operation->receive->message : operation->message);
    mv_free(MV_CONTAINER(operation, mv_receive, operation));
    if (has_landed)
        self->flight.landed(&self->flight);
    else
        let_go(self);
}

static mv_receive *new_leg(journey *self, int member) {
    mv_receive *leg = MV_NEW(mv_receive);
    leg->operation = (mv_operation){.rank = &mv_world.ranks[mv_context_process(self->flight.context, member)],
                                    .origin = &self->origin,
                                    .parent = &self->whole,
                                    .when_done = leg_done};
    return leg;
}

static void take_off(journey *self) {
    const mv_flight *flight = &self->flight;
    mv_receive *arrival = new_leg(self, flight->to);
    arrival->inbox = mv_context_inbox(flight->context, flight->to, MV_LANE_INNER);
    arrival->pattern = (mv_envelope){flight->from, flight->tag};
    arrival->capacity = flight->bytes;
    mv_receive_post(arrival);
    self->references++;
    mv_message_send(mv_message_new(arrival->inbox, arrival->pattern, flight->bytes, true),
                    &new_leg(self, flight->from)->operation);
}

/* Each flight has a tag of its own, below the wildcards; those of the window's collectives are not negative. */
void mv_fly(const mv_window *window, int to, MPI_Count bytes, MPI_Count bytes_back, void (*landed)(mv_flight *),
            void *cargo) {
    journey *self = MV_NEW(journey);
    window->common->flights = (window->common->flights + 1) % (INT_MAX / 2);
    self->flight = (mv_flight){
        window->comm->context, window->comm->rank, to, -2 - window->common->flights, bytes, bytes_back, landed, cargo};
    self->origin = mv_self->call->origin;
    self->whole = (mv_operation){.kind = MV_LOCAL, .rank = mv_self, .origin = &self->origin};
    self->references = 1;
    self->flight.context->references++;
    take_off(self);
}

void mv_flight_end(mv_flight *flight) {
    let_go((journey *)flight);
}

static void answer_landed(mv_flight *flight) {
    mv_operation *answered = flight->cargo;
    mv_flight_end(flight);
    mv_operation_release(answered);
}

void mv_fly_back(mv_flight *flight, mv_operation *answered) {
    *flight = (mv_flight){flight->context,    flight->to, flight->from,  flight->tag,
                          flight->bytes_back, 0,          answer_landed, answered};
    take_off((journey *)flight);
}
