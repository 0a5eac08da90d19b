/* Starting, switching between and ending the copies. */
#include "host/process.h"

#include "base/hash.h"
#include "host/bindings.h"
#include "host/children.h"
#include "host/context.h"
#include "host/files/files.h"
#include "host/folding.h"
#include "host/globals.h"
#include "host/heaps.h"
#include "host/images.h"
#include "host/interruption.h"
#include "host/libc_effects.h"
#include "host/libc_streams.h"
#include "host/programs.h"
#include "host/registers.h"
#include "host/signals.h"
#include "host/stacks.h"
#include "host/timers.h"
#include "host/watch.h"

#include <errno.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Present when the program is built with AddressSanitizer. */
__attribute__((weak, visibility("default"))) void __sanitizer_start_switch_fiber(void **fake_stack, const void *bottom,
                                                                                 size_t bytes);
__attribute__((weak, visibility("default"))) void
__sanitizer_finish_switch_fiber(void *fake_stack, const void **old_bottom, size_t *old_bytes);

mv_process *mv_running;
const mv_host_hooks *mv_hooks;
volatile bool mv_is_switching;

static struct {
    int count;
    long pid;
    mv_process *processes;
    void *engine_stack_pointer;
    const void *engine_stack;
    size_t engine_stack_bytes;
    jmp_buf *visit; /* where to go if the running copy ends while on another's stack */
    mv_ending ending;
} host;

void mv_host_prepare(const mv_program *program, int count, size_t stack_bytes, const mv_host_hooks *hooks) {
    mv_rlimits_prepare();
    mv_programs_prepare(program);
    host.count = count;
    mv_hooks = hooks;
    mv_stacks_create(count, stack_bytes);
    mv_files_prepare();
    mv_streams_prepare();
    mv_directory_prepare();
    mv_globals_prepare(count);
    mv_exit_prepare();
    mv_bindings_prepare();
    mv_children_prepare();
}

bool mv_is_host_process(void) {
    return syscall(SYS_getpid) == host.pid;
}

/* Programs reorder and edit their arguments. */
static char **copy_arguments(const mv_program *program) {
    char **argv = MV_NEW_ARRAY(char *, program->argc + 1);
    for (int i = 0; i < program->argc; i++)
        argv[i] = mv_copy(program->argv[i], strlen(program->argv[i]) + 1);
    return argv;
}

void mv_host_spawn(void) {
    if (!host.pid) {
        host.pid = syscall(SYS_getpid);
        mv_heaps_start(host.count, false);
        mv_signals_prepare();
    }
    mv_after_call = NULL;
    host.processes = MV_NEW_ARRAY(mv_process, host.count);
    for (int id = 0; id < host.count; id++) {
        host.processes[id].id = id;
        host.processes[id].alive = true;
        /* Now, while no choice can have moved their address. */
        host.processes[id].argv = copy_arguments(mv_program_of(id));
    }
    mv_globals_spawn();
    mv_files_spawn(host.count);
}

/* No copy runs meanwhile, so that no signal ends one in the middle. */
static void install(mv_process *process) {
    mv_process *owner = mv_globals_owner(), *running = mv_running;
    if (owner == process)
        return;
    mv_is_switching = true;
    mv_running = NULL;
    atomic_signal_fence(memory_order_seq_cst);
    mv_streams_switch(owner, process);
    mv_directory_switch(owner, process);
    mv_globals_install(process);
    mv_programs_switch(process->id, process->stack_pointer != NULL);
    if (process->settings || (owner && owner->settings))
        mv_settings_switch(owner, process);
    atomic_signal_fence(memory_order_seq_cst);
    mv_running = running;
    mv_is_switching = false;
}

static void arrive(void *fake_stack) {
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(fake_stack, &host.engine_stack, &host.engine_stack_bytes);
}

static void run_program(void) {
    arrive(NULL);
    const mv_program *program = mv_program_of(mv_running->id);
    char **argv = mv_running->argv;
    mv_streams_begin(mv_running);
    if (mv_hooks->began)
        mv_hooks->began();
    mv_images_construct(program->argc, argv, environ);
    mv_process_exit(program->main(program->argc, argv, environ));
}

static void report_if_ended(mv_process *process) {
    mv_streams_flush();
    mv_files_pause();
    if (process->alive)
        return;
    mv_files_close_all();
    mv_hooks->ended(process->id, &host.ending);
}

void mv_host_resume(int id) {
    mv_process *process = &host.processes[id];
    void *fake_stack = NULL;
    if (!process->alive)
        return;
    install(process);
    if (!process->stack_pointer)
        process->stack_pointer = mv_context_new_stack(mv_stack_top(id), run_program);
    mv_running = process;
    if (process->timers)
        mv_signals_at_resume();
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(&fake_stack, mv_stack_top(id) - mv_stack_bytes(id), mv_stack_bytes(id));
    mv_context_switch(&host.engine_stack_pointer, process->stack_pointer);
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(fake_stack, NULL, NULL);
    mv_running = NULL;
    if (!process->alive)
        mv_signals_limit_blocking(MV_FOR_EVER);
    report_if_ended(process);
}

__attribute__((noinline)) static void overflow(void) {
    mv_ending ending = {.fate = MV_OVERFLOWED};
    mv_ending_trace(&ending);
    mv_process_end(&ending);
}

void mv_host_yield(void) {
    void *fake_stack = NULL;
    int kept_errno = errno;
    if (mv_is_child)
        mv_child_refuse();
    if (host.visit)
        mv_process_refuse("a callback that waits while its rank is outside MPI");
    if (mv_running->alive && mv_stack_is_left(mv_running->id, __builtin_frame_address(0)))
        overflow();
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(&fake_stack, host.engine_stack, host.engine_stack_bytes);
    mv_context_switch(&mv_running->stack_pointer, host.engine_stack_pointer);
    arrive(fake_stack);
    errno = kept_errno;
}

bool mv_host_is_visiting(void) {
    return host.visit != NULL;
}

void mv_host_visit(int id, void (*task)(void *), void *argument) {
    mv_process *process = &host.processes[id], *visitor = mv_running;
    jmp_buf way_back, *outer = host.visit;
    if (process == visitor) {
        mv_registers at_entry = mv_entry_registers; /* the task may make calls of its own */
        task(argument);
        mv_entry_registers = at_entry;
        return;
    }
    if (!process->alive)
        return;
    mv_streams_flush();
    install(process);
    mv_running = process;
    host.visit = &way_back;
    if (_setjmp(way_back) == 0)
        task(argument);
    host.visit = outer;
    mv_running = visitor;
    report_if_ended(process);
    if (visitor)
        install(visitor);
}

/* Whatever a copy ends of, a damaged heap or a refused child is the likelier cause. */
static mv_ending with_deeper_cause(mv_ending ending) {
    bool has_failed = ending.fate == MV_SIGNALLED || ending.fate == MV_ASSERTED;
    if (has_failed || (ending.fate == MV_EXITED && mv_is_last_of_arena(mv_running->id)))
        ending.misuse = mv_heaps_audit(mv_running->id);
    if (ending.misuse.kind)
        ending.fate = MV_MISUSED_HEAP;
    return ending.fate != MV_HALTED && mv_child_refusal() ? *mv_child_refusal() : ending;
}

void mv_process_end(const mv_ending *ending) {
    host.ending = with_deeper_cause(*ending);
    mv_fate fate = host.ending.fate;
    if (fate == MV_SIGNALLED || fate == MV_OVERFLOWED || fate == MV_MISUSED_HEAP)
        mv_spoil_reset();
    /* A signal has stopped it already. */
    if (ending->text || (fate == MV_EXITED && ending->code != 0) || fate == MV_MISUSED_HEAP)
        mv_host_break("this rank ends here");
    if (fate == MV_OVERFLOWED)
        mv_stack_shed(mv_running->id);
    mv_running->alive = false;
    if (host.visit)
        _longjmp(*host.visit, 1);
    for (;;)
        mv_host_yield();
}

void mv_host_halt(void) {
    if (mv_is_child)
        mv_child_refuse();
    mv_process_end(&(mv_ending){.fate = MV_HALTED});
}

void mv_process_refuse(const char *what) {
    mv_ending ending = {.fate = MV_REFUSED, .text = what};
    mv_ending_trace(&ending);
    mv_process_end(&ending);
}

int mv_process_count(void) {
    return host.count;
}

const mv_process *mv_process_at(int id) {
    return &host.processes[id];
}

int mv_process_with_child(int pid) {
    for (int id = 0; host.processes && id < host.count; id++)
        for (int i = 0; i < host.processes[id].children.count; i++)
            if (host.processes[id].children.items[i] == pid)
                return id;
    return -1;
}

void mv_processes_forget(void) {
    mv_signals_limit_blocking(MV_FOR_EVER);
    host.processes = NULL;
}

bool mv_host_is_alive(int id) {
    return host.processes[id].alive;
}

size_t mv_host_stack_bytes(int id) {
    return mv_stack_bytes(id);
}

static uint64_t hash_stack(uint64_t hash, const char *start, const char *top, const mv_map *stale) {
    if (!stale)
        return mv_hash_bytes(hash, start, (size_t)(top - start));
    for (const uint64_t *word = (const uint64_t *)start; word < (const uint64_t *)top; word++)
        hash = mv_hash_word(hash, word > (const uint64_t *)start && mv_map_get(stale, *word) ? 0 : *word);
    return hash;
}

uint64_t mv_host_fingerprint(const mv_map *stale) {
    const char *stack = mv_entry_registers.stack_pointer, *top = mv_stack_top(mv_running->id);
    uint64_t hash = mv_hash_bytes(0, &mv_entry_registers, sizeof mv_entry_registers);
    if (stack < top && stack >= top - mv_stack_bytes(mv_running->id))
        hash = hash_stack(hash, stack, top, stale);
    hash = mv_globals_hash(mv_hash_word(hash, (uintptr_t)mv_running->strtok_rest));
    hash = mv_timers_hash(mv_signals_hash(hash));
    return mv_folded_hash(mv_effects_hash(mv_random_hash(hash)));
}

static void flush_all_streams(void) {
    fflush(NULL);
    for (int id = 0; host.processes && !mv_is_child && !mv_file_watcher && id < host.count; id++) {
        if (host.processes[id].alive && host.processes[id].streams && &host.processes[id] != mv_globals_owner()) {
            mv_streams_switch(NULL, &host.processes[id]);
            fflush(NULL);
        }
    }
}

/* A copy may have damaged a FILE, which has been reported by now. One that a signal has stopped may hold a FILE's lock,
 * so then the files' buffers are lost, as those of a process that is killed. */
void mv_host_quit(int status) {
    fflush(stdout);
    mv_host_quit_on_fault(status);
    if (!mv_watch_is_looking)
        flush_all_streams();
    for (;;)
        syscall(SYS_exit_group, status);
}
