#include "runtime/endless.h"

#include "base/hash.h"
#include "host/foresight.h"
#include "host/heaps.h"
#include "host/mappings.h"
#include "host/signal_points.h"
#include "host/stand_ins.h"
#include "mpi_model/call.h"
#include "runtime/ranks.h"

#include <sched.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { SAMPLES = 12, MOST_STEPS = 1 << 16, MOST_REQUESTS = 1024, NONE = -1 };

typedef void any_function(void);

/* What a poll does when it misses. Arguments are given by their position. */
typedef struct poll_form {
    mv_function function;
    any_function *entry;
    int numbers;  /* the first so many are ints that say what it asks for */
    int requests; /* an array; its length is the first argument, unless it is that itself */
    int flag;     /* becomes 0 */
    int spoilt;   /* an int that becomes unknown */
    int code;     /* Fortran's error code */
} poll_form;

static const poll_form polls[] = {
    {MV_FN_TEST, (any_function *)PMPI_Test, 0, 0, 1, NONE, 3},
    {MV_FN_TESTALL, (any_function *)PMPI_Testall, 1, 1, 2, NONE, 4},
    {MV_FN_TESTANY, (any_function *)PMPI_Testany, 1, 1, 3, 2, 5},
    {MV_FN_TESTSOME, (any_function *)PMPI_Testsome, 1, 1, 2, NONE, 5},
    {MV_FN_IPROBE, (any_function *)PMPI_Iprobe, 3, NONE, 3, NONE, 5},
    {MV_FN_IMPROBE, (any_function *)PMPI_Improbe, 3, NONE, 3, 4, 6},
    {MV_FN_REQUEST_GET_STATUS, (any_function *)PMPI_Request_get_status, 1, NONE, 1, NONE, 3},
    {MV_FN_PARRIVED, (any_function *)PMPI_Parrived, 2, NONE, 2, NONE, 3},
    {MV_FN_WIN_TEST, (any_function *)PMPI_Win_test, 1, NONE, 1, NONE, 2},
    {MV_FN_WIN_SYNC, (any_function *)PMPI_Win_sync, 1, NONE, NONE, NONE, 1},
};

/* These change no variable of the program's. */
static any_function *const harmless[] = {
    (any_function *)PMPI_Wtime,  (any_function *)sleep,  (any_function *)usleep,  (any_function *)nanosleep,
    (any_function *)sched_yield, (any_function *)printf, (any_function *)fprintf, (any_function *)puts,
    (any_function *)putchar,     (any_function *)fwrite, (any_function *)fputc,   (any_function *)fflush,
};

static uint64_t certain(mv_machine *machine, mv_value value, uint64_t mask) {
    machine->is_lost |= (value.unknown & mask) != 0;
    return value.bits & mask;
}

static uint64_t argument(mv_machine *machine, int position, uint64_t mask) {
    static const mv_register registers[] = {MV_RDI, MV_RSI, MV_RDX, MV_RCX, MV_R8, MV_R9};
    if (position < (int)MV_COUNT_OF(registers))
        return certain(machine, machine->registers[registers[position]], mask);
    uintptr_t stack = certain(machine, machine->registers[MV_RSP], UINT64_MAX);
    return certain(machine, mv_machine_load(machine, stack + sizeof stack, sizeof stack), mask);
}

static uint64_t number(mv_machine *machine, const mv_header *header, int position) {
    if (!header || !header->is_fortran)
        return argument(machine, position, UINT32_MAX);
    uintptr_t address = argument(machine, position, UINT64_MAX);
    return machine->is_lost ? 0 : certain(machine, mv_machine_load(machine, address, sizeof(int)), UINT32_MAX);
}

/* `header` is that of a translated call, or NULL. Of a handle, only the first four bytes count. */
static void miss(const poll_form *form, const mv_header *header, mv_machine *machine, mv_trail *trail) {
    uint64_t count = form->requests == NONE ? 0 : form->requests == 0 ? 1 : number(machine, header, 0);
    size_t stride = header ? header->handle_bytes : sizeof(MPI_Request);
    machine->is_lost |= count > MOST_REQUESTS;
    trail->calls++;
    trail->hash = mv_hash_word(trail->hash, form->function);
    for (int i = 0; i < form->numbers; i++)
        trail->hash = mv_hash_word(trail->hash, number(machine, header, i));
    for (uint64_t i = 0; i < count && !machine->is_lost; i++) {
        uintptr_t address = argument(machine, form->requests, UINT64_MAX) + i * stride;
        mv_value request = mv_machine_load(machine, address, sizeof(MPI_Request));
        trail->hash = mv_hash_word(trail->hash, certain(machine, request, UINT32_MAX));
    }
    if (form->flag != NONE)
        mv_machine_store(machine, argument(machine, form->flag, UINT64_MAX), sizeof(int), (mv_value){0});
    if (form->spoilt != NONE)
        mv_machine_store(machine, argument(machine, form->spoilt, UINT64_MAX), sizeof(int), MV_UNKNOWN);
    if (header && header->is_fortran)
        mv_machine_store(machine, argument(machine, form->code, UINT64_MAX), sizeof(int), (mv_value){MPI_SUCCESS, 0});
    mv_machine_return(machine, (mv_value){MPI_SUCCESS, 0});
}

static bool stand_in(mv_machine *machine, mv_trail *trail) {
    bool is_translated =
        machine->next == (uintptr_t)mpiverse_translate || machine->next == (uintptr_t)mpiverse_translate_query;
    mv_function translated = is_translated ? (mv_function)machine->registers[MV_RAX].bits : MV_FN_NONE;
    for (const poll_form *form = polls; form < polls + MV_COUNT_OF(polls); form++) {
        if (machine->next == (uintptr_t)form->entry || translated == form->function) {
            miss(form, is_translated ? (const mv_header *)machine->registers[MV_R11].bits : NULL, machine, trail);
            return true;
        }
    }
    for (size_t i = 0; i < MV_COUNT_OF(harmless); i++) {
        if (machine->next == (uintptr_t)harmless[i] || translated == MV_FN_WTIME) {
            mv_machine_return(machine, MV_UNKNOWN);
            return true;
        }
    }
    const uint8_t *code = (const uint8_t *)machine->next;
    return mv_is_stand_in(mv_image_at(code)) && !mv_machine_step(machine);
}

/* From the return of the poll that the running rank is in. The number of polls in a lap, or -1. */
static int foresee(const mv_wait *wait) {
    static mv_machine machine;
    const poll_form *form = polls;
    while (form < polls + MV_COUNT_OF(polls) && form->function != mv_self->call->origin.function)
        form++;
    if (form == polls + MV_COUNT_OF(polls) || mv_self->call->outer)
        return -1;
    mv_machine_enter(&machine, &mv_entry_registers);
    if (form->flag != NONE)
        mv_machine_store(&machine, (uintptr_t)wait->outputs[0].start, sizeof(int), (mv_value){0});
    if (form->spoilt != NONE)
        mv_machine_store(&machine, (uintptr_t)wait->outputs[1].start, sizeof(int), MV_UNKNOWN);
    mv_machine_return(&machine, (mv_value){MPI_SUCCESS, 0});
    return mv_foresee_endless_loop(&machine, stand_in, MOST_STEPS);
}

/* The poll of a generalized request runs code of the program's. */
static bool has_local_request(const mv_wait *wait) {
    for (int i = 0; i < wait->count; i++)
        if (wait->operations[i]->kind == MV_LOCAL && mv_self->call->origin.function != MV_FN_WIN_SYNC)
            return true;
    return false;
}

static uint64_t hash_heap_and_mappings(uint64_t hash) {
    return mv_hash_own_mappings(mv_host_hash_whole_heap(hash));
}

static bool is_known(mv_map *states, uint64_t state) {
    bool was_known = mv_map_get(states, state) != NULL;
    mv_map_put(states, state, states);
    return was_known;
}

/* The heap may be large, and is only looked at once the rest has been the same. */
static bool repeats(mv_trial *trial, const mv_wait *wait, uint64_t outside) {
    return is_known(&trial->states, mv_hash_word(mv_poll_fingerprint(wait, NULL), outside)) &&
           mv_host_knows_whole_heap() &&
           is_known(&trial->states, ~mv_hash_word(mv_poll_fingerprint(wait, hash_heap_and_mappings), outside));
}

void mv_trial_open(mv_trial *trial) {
    *trial = (mv_trial){.is_open = true, .at_entry = trial->at_entry, .states = trial->states};
}

void mv_trial_forget(mv_trial *trial) {
    mv_map_clear(&trial->states);
    *trial = (mv_trial){.at_entry = trial->at_entry};
}

/* The code cannot show that a poll misses: one for a null request does not. So a lap is watched, too. */
void mv_trial_at_miss(mv_trial *trial, const mv_wait *wait, uint64_t outside) {
    /* A wait for a generalized request polls within one call, and so may its callback. */
    bool is_within_wait = !mv_functions[mv_self->call->origin.function].poll && trial->at_entry.stack_pointer;
    if (mv_self->call->outer || (trial->calls == 0 && !is_within_wait))
        return;
    mv_entry_registers = trial->at_entry;
    if (++trial->misses == 1) {
        int lap = foresee(wait);
        trial->foreseen = lap > 0 ? 1 + lap : 0;
        trial->calls = 1;
        trial->changes = mv_self->changes;
    }
    if (trial->calls != trial->misses || trial->changes != mv_self->changes || has_local_request(wait) ||
        mv_timers_may_interrupt())
        trial->foreseen = 0;
    trial->is_endless = trial->foreseen ? trial->misses == trial->foreseen : repeats(trial, wait, outside);
    trial->is_open = !trial->is_endless && (trial->foreseen || trial->misses < SAMPLES);
}

mv_finding *mv_finding_of_long_loop(const mv_rank *rank) {
    mv_finding *finding =
        mv_finding_new(MV_UNSUPPORTED, "mpiverse cannot tell whether rank %d ever stops polling", rank->id);
    mv_finding_at(finding, rank->id, "spins on", &rank->last);
    mv_finding_note(finding,
                    "a billion polls have missed, and no other rank can do anything; but the loop keeps changing "
                    "its state, and may yet end by itself");
    return finding;
}
