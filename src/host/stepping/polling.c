#include "host/stepping/polling.h"

#include "base/alloc.h"
#include "host/foresight.h"
#include "host/images.h"
#include "host/interruption.h"
#include "host/stepping/blocks.h"

#include <dlfcn.h>
#include <string.h>
#include <strings.h>

enum {
    STEPS_TO_BRANCH = 400,
    STEPS_TO_FLOATING_BRANCH = 8, /* any other number would be unknown too */
    STEPS_FROM_TEST_TO_BRANCH = 3,
    STEPS_OF_PATH = 2000,
    MOST_PATHS = 12,
    MOST_READERS = 8,
    CALLEES = 1021,
    INSTRUCTIONS = 2048,
};

typedef enum role {
    EMULATED,
    SKIPPED,
    COMMUNICATES, /* a loop that only waits would not call it */
    AGREES,       /* nor would any loop that polls, this or the next three */
    SYNCHRONISES,
    EXITS,
    FAILS,
    READS_NOTHING, /* of the program's data; like the three before */
} role;

typedef enum outcome { GOES_ON, COMES_BACK, COMES_BACK_LATER, LEAVES, ABORTS, IS_OPEN, OUTCOMES } outcome;

typedef struct path {
    mv_machine machine;
    /* The emulator does not know everything. This one knows the value, and so tells the first branch that depends on
     * it. */
    mv_machine control;
    int steps, depth;
    int branches;          /* from the first that depends on the value */
    int forks;             /* those, and any other that may */
    int since_use;         /* steps since an instruction has used the value */
    bool has_communicated; /* which a loop that only waits would not */
    bool has_left;         /* any loop; it goes on only to see whether the value is used */
    bool is_straight;      /* it has met no branch since the last that could go either way */
    bool sweeps;           /* the instruction has gone on to other addresses */
    int reader_count;
    struct {
        uintptr_t instruction;
        int forks;
    } readers[MOST_READERS]; /* an optimiser gives a loop's first test an instruction of its own */
} path;

static struct {
    const mv_read *read;
    path open[MOST_PATHS], walked;
    int open_count, paths, outcomes[OUTCOMES];
    bool may_poll;
    bool may_be_used, has_exited; /* the value, so far; and the program */
    mv_examination found;
} ahead;

static const struct {
    const char *name;
    role role;
} roles[] = {
    {"abort", FAILS},
    {"assert_fail", FAILS},
    {"stack_chk_fail", FAILS},
    {"cxa_throw", FAILS},
    {"asan_report", FAILS},
    {"gfortran_error_stop", FAILS},
    {"gfortran_runtime_error", FAILS},
    {"MPI_Abort", FAILS},
    {"exit", EXITS},
    {"gfortran_stop", EXITS},
    {"MPI_Finalize", SYNCHRONISES},
    {"MPI_Barrier", SYNCHRONISES},
    {"MPI_Allreduce", AGREES},
    {"MPI_Win_fence", SYNCHRONISES},
    {"MPI_Win_free", SYNCHRONISES},
    {"MPI_Win_wait", SYNCHRONISES},
    {"MPI_Win_unlock", READS_NOTHING},
    {"MPI_Win_flush", READS_NOTHING},
    {"free", READS_NOTHING},
    {"puts", READS_NOTHING},
    {"MPI_Send", COMMUNICATES},
    {"MPI_Ssend", COMMUNICATES},
    {"MPI_Sendrecv", COMMUNICATES},
    {"MPI_Recv", COMMUNICATES},
    {"MPI_Isend", COMMUNICATES},
    {"MPI_Irecv", COMMUNICATES},
    {"MPI_Win_post", COMMUNICATES},
    {"MPI_Win_start", COMMUNICATES},
    {"MPI_Waitall", COMMUNICATES},
    {"MPI_Bcast", COMMUNICATES},
    {"MPI_Reduce", COMMUNICATES},
};

/* A Fortran name has another case and a suffix. */
static role role_of_name(const char *name) {
    name += strspn(name, "_");
    name += strncasecmp(name, "PMPI_", strlen("PMPI_")) == 0;
    for (size_t i = 0; i < MV_COUNT_OF(roles); i++) {
        size_t length = strlen(roles[i].name);
        if (strncasecmp(name, roles[i].name, length) == 0 && (name[length] == '\0' || name[length] == '_'))
            return roles[i].role;
    }
    return SKIPPED;
}

static role role_of(uintptr_t entry) {
    static struct {
        uintptr_t entry;
        role role;
    } known[CALLEES];
    Dl_info info = {0};
    if (known[entry % CALLEES].entry != entry) {
        bool is_foreign = mv_author_of(entry) != MV_BY_PROGRAM;
        if (is_foreign)
            dladdr((const void *)entry, &info);
        known[entry % CALLEES].role = !is_foreign ? EMULATED : role_of_name(info.dli_sname ? info.dli_sname : "");
        known[entry % CALLEES].entry = entry;
    }
    return known[entry % CALLEES].role;
}

static mv_value address_of(const mv_machine *machine, const mv_operand *operand) {
    mv_value base = operand->base == MV_NO_REGISTER ? (mv_value){0} : machine->registers[operand->base];
    mv_value index = operand->index == MV_NO_REGISTER ? (mv_value){0} : machine->registers[operand->index];
    return (mv_value){operand->displacement + base.bits + (index.bits << operand->shift), base.unknown | index.unknown};
}

static outcome come_back(const path *walked) {
    return walked->has_communicated ? COMES_BACK_LATER : COMES_BACK;
}

static bool may_touch_value(mv_value address, int bytes) {
    const mv_read *read = ahead.read;
    return address.unknown ||
           (address.bits < read->low + (uintptr_t)read->bytes && address.bits + (uintptr_t)bytes > read->low);
}

static outcome note_load(path *walked, mv_value address, int bytes) {
    const mv_read *read = ahead.read;
    uintptr_t at = walked->machine.next;
    if (address.unknown || !may_touch_value(address, bytes)) {
        walked->sweeps |= at == read->instruction && !address.unknown;
        return GOES_ON;
    }
    int i = 0;
    while (i < walked->reader_count && walked->readers[i].instruction != at)
        i++;
    if (i < walked->reader_count)
        return walked->forks > walked->readers[i].forks ? come_back(walked) : GOES_ON;
    if (i == 0)
        walked->steps = 0;
    if (i < MOST_READERS) {
        walked->readers[i].instruction = at;
        walked->readers[walked->reader_count++].forks = walked->forks;
    }
    return GOES_ON;
}

static bool passes(const mv_machine *machine, mv_register number, int64_t wanted) {
    mv_value given = machine->registers[number];
    if (!given.unknown && (int32_t)given.bits != (int32_t)wanted && given.bits > UINT32_MAX)
        given = mv_machine_load(machine, given.bits, sizeof(int32_t));
    return (uint32_t)given.unknown || (int32_t)given.bits == (int32_t)wanted;
}

/* It is taken to succeed, and to change nothing. */
static outcome skip_call(path *walked, role callee) {
    mv_machine *machine = &walked->machine;
    const mv_read *read = ahead.read;
    ahead.may_be_used |= callee < SYNCHRONISES;
    ahead.has_exited = callee == EXITS;
    walked->has_left |= callee >= AGREES && callee <= FAILS;
    if (callee == EXITS || callee == FAILS || (walked->has_left && ahead.may_be_used))
        return callee == FAILS && walked->is_straight ? ABORTS : LEAVES;
    if (read->site && mv_machine_load(machine, machine->registers[MV_RSP].bits, 8).bits == read->site) {
        if (passes(machine, MV_RCX, read->arguments[0]) && passes(machine, MV_R8, read->arguments[1]))
            return walked->forks ? come_back(walked) : LEAVES;
        walked->sweeps = true;
    }
    walked->has_communicated |= callee == COMMUNICATES;
    walked->depth--;
    mv_machine_return(machine, (mv_value){0});
    if (walked->branches == 0)
        mv_machine_return(&walked->control, (mv_value){0});
    return GOES_ON;
}

/* For an instruction that the emulator cannot follow. */
static void skip_instruction(mv_machine *machine, const mv_instruction *it, mv_value address) {
    machine->is_lost = false;
    if (it->operand.bytes && it->operand.writes && !address.unknown)
        for (int done = 0; done < it->operand.bytes; done += 4)
            mv_machine_store(machine, address.bits + (uintptr_t)done, MV_MIN(it->operand.bytes - done, 4), MV_UNKNOWN);
    for (int i = 0; i < MV_REGISTERS; i++)
        if (it->changes >> i & 1 && i != MV_RSP && (i != MV_RBP || !it->string_bytes))
            machine->registers[i] = MV_UNKNOWN;
    if (!it->is_vector || it->compares)
        machine->flags = MV_UNKNOWN;
    machine->next = it->end;
    machine->is_lost = machine->stored_count == MV_MOST_STORED;
}

/* Returns as mv_machine_step does. */
static uintptr_t carry_out(mv_machine *machine, const mv_instruction *it) {
    mv_value address = address_of(machine, &it->operand);
    uintptr_t other = it->is_vector ? 0 : mv_machine_step(machine);
    if (it->flow == MV_GOES_ON && (it->is_vector || machine->is_lost))
        skip_instruction(machine, it, address);
    return other;
}

/* A value that is compared with something unknown seems to decide nothing. */
static void count_outcome(const path *walked, outcome end) {
    ahead.may_poll |= walked->branches == 0 && end == COMES_BACK;
    ahead.outcomes[end == IS_OPEN && walked->sweeps ? LEAVES : end] += walked->branches > 0;
}

static void fork_path(path *walked, uintptr_t target, bool depends_on_value) {
    walked->forks += depends_on_value || walked->since_use <= STEPS_FROM_TEST_TO_BRANCH;
    walked->branches += depends_on_value;
    if (depends_on_value && walked->branches == 1)
        walked->steps = 0;
    if (ahead.paths == MOST_PATHS) {
        count_outcome(walked, IS_OPEN);
        return;
    }
    ahead.paths++;
    ahead.open[ahead.open_count] = *walked;
    ahead.open[ahead.open_count++].machine.next = target;
}

static void forget_value(mv_machine *machine) {
    for (int i = 0; i < ahead.read->bytes; i++)
        mv_machine_store(machine, ahead.read->low + (uintptr_t)i, 1, MV_UNKNOWN);
}

static bool differ(mv_value unaware, mv_value aware) {
    return (unaware.unknown & ~aware.unknown) != 0;
}

static bool uses_value(const path *walked, const mv_instruction *it, mv_value address) {
    for (int i = 0; i < MV_REGISTERS; i++)
        if (it->uses >> i & 1 && differ(walked->machine.registers[i], walked->control.registers[i]))
            return true;
    return it->operand.bytes && !address.unknown &&
           differ(mv_machine_load(&walked->machine, address.bits, 1),
                  mv_machine_load(&walked->control, address.bits, 1));
}

/* Each execution looks at the same code again. */
static const mv_instruction *decoded(uintptr_t address) {
    static struct {
        uintptr_t address;
        mv_instruction it;
    } known[INSTRUCTIONS];
    if (known[address % INSTRUCTIONS].address != address || !address || mv_host_is_debugged()) {
        known[address % INSTRUCTIONS].it = mv_decode(address);
        known[address % INSTRUCTIONS].address = address;
    }
    return &known[address % INSTRUCTIONS].it;
}

static outcome step(path *walked) {
    mv_machine *machine = &walked->machine;
    mv_instruction it = *decoded(machine->next);
    if (it.flow == MV_NOT_DECODED || it.flow == MV_ENTERS_KERNEL)
        return IS_OPEN;
    mv_value address = address_of(machine, &it.operand);
    if (machine->next == ahead.read->instruction && walked->reader_count == 0)
        forget_value(machine);
    outcome loaded = ahead.read->instruction && it.operand.bytes && !it.operand.writes
                         ? note_load(walked, address, it.operand.bytes)
                         : GOES_ON;
    if (loaded != GOES_ON)
        return loaded;
    bool is_use = walked->branches == 0 && it.flow == MV_GOES_ON && uses_value(walked, &it, address);
    ahead.may_be_used |= is_use || it.string_copies || (it.operand.bytes && may_touch_value(address, it.operand.bytes));
    if (walked->has_left && ahead.may_be_used)
        return LEAVES;
    walked->since_use = is_use ? 0 : walked->since_use + 1;
    walked->control.next = machine->next;
    bool is_open_anyway = walked->branches == 0 && carry_out(&walked->control, &it) && !ahead.read->is_floating;
    uintptr_t other = carry_out(machine, &it);
    if (machine->is_lost)
        return IS_OPEN;
    walked->is_straight = it.flow == MV_BRANCHES ? other != 0 : walked->is_straight;
    if (other)
        fork_path(walked, other, !is_open_anyway);
    walked->depth += (it.flow == MV_CALLS) - (it.flow == MV_RETURNS);
    ahead.found.is_callers |= walked->depth < 0 && walked->branches == 0;
    ahead.has_exited = it.flow == MV_RETURNS && !mv_is_own_code((const void *)machine->next);
    if (ahead.has_exited)
        return LEAVES;
    role callee = (it.flow == MV_CALLS || it.flow == MV_JUMPS) && !it.target ? role_of(machine->next) : EMULATED;
    return callee == EMULATED ? GOES_ON : skip_call(walked, callee);
}

static int most_steps(const path *walked) {
    return walked->branches                                  ? STEPS_OF_PATH
           : ahead.read->is_floating && walked->reader_count ? STEPS_TO_FLOATING_BRANCH
                                                             : STEPS_TO_BRANCH;
}

static int follow_next_path(const mv_machine *unused) {
    (void)unused;
    path *walked = &ahead.walked;
    outcome end = GOES_ON;
    for (*walked = ahead.open[--ahead.open_count]; end == GOES_ON; ahead.found.steps++)
        end = walked->steps++ < most_steps(walked) ? step(walked) : IS_OPEN;
    return (int)end;
}

/* A test whose other way is to fail is no poll, however often it is made. */
static mv_polling verdict(const int *count) {
    if (count[COMES_BACK] + count[COMES_BACK_LATER] + count[LEAVES] + count[IS_OPEN] < 2)
        return MV_DOES_NOT_POLL;
    if (count[COMES_BACK] || (count[COMES_BACK_LATER] && count[LEAVES] + count[IS_OPEN]))
        return MV_POLLS;
    return count[IS_OPEN] ? MV_MAY_POLL : MV_DOES_NOT_POLL;
}

mv_examination mv_examine_read(const mv_machine *start, const mv_read *read) {
    ahead.read = read;
    ahead.open[0] = (path){.machine = *start, .control = *start};
    ahead.open_count = ahead.paths = 1;
    ahead.may_poll = ahead.has_exited = false;
    ahead.may_be_used = read->instruction != 0;
    ahead.found = (mv_examination){0};
    memset(ahead.outcomes, 0, sizeof ahead.outcomes);
    if (!read->instruction)
        forget_value(&ahead.open[0].machine);
    while (ahead.open_count > 0) {
        int end = mv_foresee_safely(follow_next_path, start);
        count_outcome(&ahead.walked, end < 0 ? IS_OPEN : (outcome)end);
    }
    ahead.found.polling = verdict(ahead.outcomes);
    if (ahead.may_poll && ahead.found.polling == MV_DOES_NOT_POLL)
        ahead.found.polling = MV_MAY_POLL;
    if (ahead.has_exited && !ahead.may_be_used && ahead.paths == 1)
        ahead.found.polling = MV_DROPS_VALUE;
    return ahead.found;
}
