#include "rma/postponed.h"

#include "mpi_model/packing.h"

#include <string.h>

typedef struct mv_postponed {
    mv_atomic_turn *turn;
    const mv_access *access;
    void (*take_effect)(mv_atomic_turn *);
    bool is_under_way;
} postponed;

static bool overlap(const mv_data *a, const mv_data *b) {
    MPI_Aint a_low, a_high, b_low, b_high, apart = (MPI_Aint)((uintptr_t)b->address - (uintptr_t)a->address);
    mv_data_span(a, &a_low, &a_high);
    mv_data_span(b, &b_low, &b_high);
    return a_low < apart + b_high && apart + b_low < a_high;
}

/* MPI orders a rank's atomic operations only where they overlap. */
static bool must_follow(const mv_atomic_turn *turn, const mv_atomic_turn *other) {
    return other->number < turn->number && other->window == turn->window && other->target == turn->target &&
           overlap(&other->data, &turn->data) && mv_atomic_must_follow(turn, other->fetches, other->writes);
}

/* The list changes while an operation takes effect, so loops go by number. NULL after the last. */
static postponed *first_after(int number) {
    for (int i = 0; i < mv_self->postponed.count; i++)
        if (mv_self->postponed.items[i].turn->number > number)
            return &mv_self->postponed.items[i];
    return NULL;
}

/* Neither it nor anything that it must follow is about to take effect already. */
static bool is_free(const postponed *self) {
    for (const postponed *each = mv_self->postponed.items; each < self; each++)
        if (must_follow(self->turn, each->turn) && !is_free(each))
            return false;
    return !self->is_under_way;
}

static void carry_out(postponed *self);

void mv_postponed_give_chance(void) {
    postponed *each;
    for (int number = 0; !mv_self->is_taking_turn && (each = first_after(number));) {
        number = each->turn->number;
        if (is_free(each) && mv_the_driver.ordering->hastens(each->turn->delay))
            carry_out(each);
    }
}

/* What could overtake one that is pushed ahead can only do so if the pusher waits as well. */
static void make_way_for(const mv_atomic_turn *turn) {
    postponed *each;
    for (int number = 0; (each = first_after(number));) {
        number = each->turn->number;
        if (!must_follow(turn, each->turn))
            continue;
        each->turn->ticket = turn->ticket;
        carry_out(each);
    }
    mv_postponed_give_chance();
}

static void carry_out(postponed *self) {
    postponed taken = *self;
    self->is_under_way = true;
    make_way_for(taken.turn);
    self = first_after(taken.turn->number - 1);
    size_t behind = (size_t)(mv_self->postponed.items + --mv_self->postponed.count - self);
    memmove(self, self + 1, behind * sizeof *self);
    taken.take_effect(taken.turn);
}

bool mv_postpones(mv_atomic_turn *turn) {
    turn->number = ++mv_self->atomics_issued;
    if (!mv_atomic_may_repeat(turn))
        turn->delay = mv_the_driver.ordering->delays(turn->number, &turn->ticket);
    if (!turn->delay)
        make_way_for(turn);
    return turn->delay != NULL;
}

void mv_postponed_add(mv_atomic_turn *turn, const mv_access *access, void (*take_effect)(mv_atomic_turn *)) {
    MV_PUSH(mv_self->postponed, (postponed){turn, access, take_effect, false});
}

void mv_postponed_complete(const mv_target *target, bool only_locally) {
    postponed *each;
    for (int number = 0; (each = first_after(number));) {
        const mv_atomic_turn *turn = each->turn;
        number = turn->number;
        if (mv_map_get(&turn->window->by_rank, (uint64_t)turn->target) == target && (!only_locally || turn->fetches))
            carry_out(each);
    }
}

void mv_postponed_complete_one(const mv_access *access) {
    for (int i = 0; access && i < mv_self->postponed.count; i++) {
        if (mv_self->postponed.items[i].access == access) {
            carry_out(&mv_self->postponed.items[i]);
            return;
        }
    }
}
