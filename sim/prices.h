/* What one message costs its sender, the machine and its receiver: in the manner of LogGP (Alexandrov and others,
 * 1995), for each distance between two ranks and each protocol. `run` and both models of `predict` ask here.
 * docs/model.md explains it, and gives the source of each constant. */
#ifndef MV_PRICES_H
#define MV_PRICES_H

#include "sim/costs.h"
#include "sim/courses.h"

typedef struct mv_price {
    bool leaves_at_once;  /* before a receive has matched */
    bool holds_sender;    /* until the data has arrived */
    double before, after; /* seconds of the sender's processor, until the message leaves and from then on */
    double receiving;     /* of the receiver's, once it has arrived */
    mv_haul haul;
} mv_price;

void mv_price_shipment(const mv_shipment *shipment, mv_price *price);
/* `receiving`, of a message for which that is not 0. */
double mv_price_of_receiving(const mv_message *message);
/* The seconds of a collective's copy or reduction. */
double mv_price_of_work(int rank, const mv_move *move);

#endif
