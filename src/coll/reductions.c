/* Reduce, Allreduce, Scan and Exscan. Operands stay in the order of their ranks unless the op commutes. */
#include "coll/algorithms.h"

static mv_span scratch_like(mv_plan *plan, mv_span data) {
    return mv_plan_scratch_for(plan, data, data.bytes);
}

/* data = data op other */
static void append_operand(mv_plan *plan, mv_span data, mv_span other) {
    mv_plan_reduce(plan, data, other);
    mv_plan_copy(plan, other, data);
}

/* The root takes the operands one by one, from the last rank's down. */
static void reduce_direct(mv_plan *plan, mv_span data, int root) {
    const mv_comm *comm = mv_plan_comm(plan);
    int last = mv_comm_group(comm)->size - 1;
    if (comm->rank != root) {
        mv_plan_send(plan, data, root);
        return;
    }
    mv_span result = scratch_like(plan, data), other = scratch_like(plan, data);
    for (int peer = last; peer >= 0; peer--) {
        if (peer != root) {
            mv_plan_receive(plan, other, peer);
            mv_plan_fence(plan);
        }
        if (peer == last)
            mv_plan_copy(plan, peer == root ? data : other, result);
        else
            mv_plan_reduce(plan, peer == root ? data : other, result);
    }
    mv_plan_copy(plan, result, data);
}

/* log p rounds up a binomial tree. An op that does not commute needs the tree of rank 0, which passes the result on. */
static void reduce_binomial(mv_plan *plan, mv_span data, int root, bool commutes) {
    const mv_comm *comm = mv_plan_comm(plan);
    int size = mv_comm_group(comm)->size, top = commutes ? root : 0, position = (comm->rank - top + size) % size;
    int reach = mv_binomial_reach(position, size);
    mv_span other = reach > 1 ? scratch_like(plan, data) : data;
    for (int distance = 1; distance < reach && position + distance < size; distance *= 2) {
        mv_plan_receive(plan, other, (comm->rank + distance) % size);
        mv_plan_fence(plan);
        append_operand(plan, data, other);
    }
    if (position > 0)
        mv_plan_send(plan, data, (comm->rank - reach + size) % size);
    if (top != root && comm->rank == top)
        mv_plan_send(plan, data, root);
    if (top != root && comm->rank == root)
        mv_plan_receive(plan, data, top);
}

void mv_add_reduce(mv_plan *plan, mv_span data, int root, bool commutes) {
    if (data.bytes == 0)
        return;
    if (mv_world.setup.direct)
        reduce_direct(plan, data, root);
    else
        reduce_binomial(plan, data, root, commutes);
}

/* Recursive doubling among a power of two of the ranks; first the extra ones hand their operand to a neighbour. */
static void allreduce_doubling(mv_plan *plan, mv_span data) {
    const mv_comm *comm = mv_plan_comm(plan);
    int size = mv_comm_group(comm)->size, me = comm->rank, players = 1;
    while (2 * players <= size)
        players *= 2;
    int extra = size - players;
    bool paired = me < 2 * extra;
    if (paired && me % 2 == 0) {
        mv_plan_send(plan, data, me + 1);
        mv_plan_receive(plan, data, me + 1);
        return;
    }
    mv_span other = scratch_like(plan, data);
    if (paired) {
        mv_plan_receive(plan, other, me - 1);
        mv_plan_fence(plan);
        mv_plan_reduce(plan, other, data);
    }
    int player = paired ? me / 2 : me - extra;
    for (int bit = 1; bit < players; bit *= 2) {
        int partner = player ^ bit, peer = partner < extra ? 2 * partner + 1 : partner + extra;
        mv_plan_send(plan, data, peer);
        mv_plan_receive(plan, other, peer);
        mv_plan_fence(plan);
        if (peer < me)
            mv_plan_reduce(plan, other, data);
        else
            append_operand(plan, data, other);
    }
    if (paired)
        mv_plan_send(plan, data, me - 1);
}

void mv_add_allreduce(mv_plan *plan, mv_span data) {
    if (data.bytes == 0)
        return;
    if (mv_world.setup.direct) {
        reduce_direct(plan, data, 0);
        mv_add_bcast(plan, data, 0);
    } else {
        allreduce_doubling(plan, data);
    }
}

/* After the round at distance d, `running` combines the ranks in (rank - 2d, rank]. A rank hears only from lower ones,
 * so this is direct as it stands. */
void mv_add_scan(mv_plan *plan, mv_span data, bool inclusive) {
    const mv_comm *comm = mv_plan_comm(plan);
    int size = mv_comm_group(comm)->size, me = comm->rank;
    if (data.bytes == 0)
        return;
    mv_span running = inclusive ? data : scratch_like(plan, data), lower = scratch_like(plan, data);
    if (!inclusive)
        mv_plan_copy(plan, data, running);
    for (int distance = 1; distance < size; distance *= 2) {
        if (me + distance < size)
            mv_plan_send(plan, running, me + distance);
        if (me < distance)
            continue;
        mv_plan_receive(plan, lower, me - distance);
        mv_plan_fence(plan);
        mv_plan_reduce(plan, lower, running);
        if (!inclusive && distance == 1)
            mv_plan_copy(plan, lower, data);
        else if (!inclusive)
            mv_plan_reduce(plan, lower, data);
    }
}
