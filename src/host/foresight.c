#include "host/foresight.h"

#include "host/process.h"

#include <setjmp.h>
#include <stddef.h>

enum { MOST_OPEN_PATHS = 8, MOST_WIDENINGS = 32, MOST_VISITS = 32 };

typedef struct path {
    mv_machine machine;
    mv_trail trail;
    int visits; /* to the start */
} path;

/* Not on the copy's stack, where it would show through uninitialised variables. */
static struct {
    mv_stand_in *stand_in;
    int steps_left;
    mv_machine start, widened;
    mv_trail trail; /* of the first lap; its count is -1 until then */
    path open[MOST_OPEN_PATHS];
    int open_count;
    bool has_widened;
    volatile bool may_fault;
    jmp_buf way_out;
} proof;

static void step(path *walked) {
    mv_machine *machine = &walked->machine;
    if (!mv_is_own_code((const void *)machine->next)) {
        machine->is_lost |= !proof.stand_in || !proof.stand_in(machine, &walked->trail);
        return;
    }
    uintptr_t other = mv_machine_step(machine);
    machine->is_lost |= other && proof.open_count == MOST_OPEN_PATHS;
    if (!other || machine->is_lost)
        return;
    path *fork = &proof.open[proof.open_count++];
    *fork = *walked;
    fork->machine.next = other;
    fork->visits += other == proof.start.next;
}

static bool end_lap(const path *walked) {
    if (proof.trail.calls < 0)
        proof.trail = walked->trail;
    proof.has_widened |= mv_machine_widen(&proof.widened, &walked->machine);
    return !proof.widened.is_lost && walked->trail.hash == proof.trail.hash;
}

/* A lap may pass its start several times, as when the loop polls one request after the other. */
static bool follow_all_paths(int visits) {
    static path walked;
    proof.open[0] = (path){.machine = proof.start};
    for (proof.open_count = 1; proof.open_count > 0;) {
        walked = proof.open[--proof.open_count];
        while (walked.visits < visits) {
            step(&walked);
            if (walked.machine.is_lost || --proof.steps_left < 0)
                return false;
            walked.visits += walked.machine.next == proof.start.next;
        }
        if (!end_lap(&walked))
            return false;
    }
    return true;
}

static bool comes_round(const mv_machine *start, int visits) {
    proof.widened = *start;
    proof.trail.calls = -1;
    for (int i = 0; i < MOST_WIDENINGS; i++) {
        proof.start = proof.widened;
        proof.has_widened = false;
        if (!follow_all_paths(visits))
            return false;
        if (!proof.has_widened)
            return true;
    }
    return false;
}

static int first_lap_that_comes_round(const mv_machine *start) {
    for (int visits = 1; visits <= MOST_VISITS; visits++) {
        if (comes_round(start, visits))
            return proof.trail.calls;
        if (proof.trail.calls < 0)
            break;
    }
    return -1;
}

void mv_foresight_take_fault(void) {
    if (proof.may_fault)
        _longjmp(proof.way_out, 1);
}

int mv_foresee_safely(int (*task)(const mv_machine *), const mv_machine *start) {
    volatile int result = -1;
    if (_setjmp(proof.way_out) == 0) {
        proof.may_fault = true;
        result = task(start);
    }
    proof.may_fault = false;
    return result;
}

int mv_foresee_endless_loop(const mv_machine *start, mv_stand_in *stand_in, int most_steps) {
    proof.stand_in = stand_in;
    proof.steps_left = most_steps;
    return mv_foresee_safely(first_lap_that_comes_round, start);
}
