#include "host/threads/threads.h"

#include "base/hash.h"
#include "host/context.h"
#include "host/dispositions.h"
#include "host/rewind.h"
#include "host/stacks.h"

#include <execinfo.h>

/* Far apart, and above the ids of the copies. */
enum { FIRST_THREAD_ID = 2 * MV_FIRST_PID, IDS_OF_A_COPY = 1 << 12, MOST_COPIES = 1 << 18 };

const mv_thread_client *mv_the_thread_client;

/* The C library loads its unwinder when it first needs it, as for pthread_exit, and that must be in no copy's heap. */
void mv_threads_prepare(void) {
    void *innermost;
    backtrace(&innermost, 1);
}

int mv_thread_id(const mv_host_thread *thread) {
    int copy = thread->process->id;
    return thread->number == 0 ? MV_FIRST_PID + copy
                               : FIRST_THREAD_ID + copy % MOST_COPIES * IDS_OF_A_COPY + thread->number;
}

mv_host_thread *mv_thread_find(pthread_t id) {
    const mv_threads *threads = mv_running ? mv_running->threads : NULL;
    for (int i = 0; threads && i < threads->all.count; i++)
        if (threads->all.items[i]->memory.id == id)
            return threads->all.items[i];
    return NULL;
}

void mv_threads_begin(void) {
    if (mv_running->threads)
        return;
    if (!mv_the_thread_client)
        mv_process_refuse("a thread in this kind of run");
    mv_rewind_drop_marks();
    mv_thread_memory_prepare();
    size_t bytes = mv_stack_bytes(mv_running->id);
    mv_host_thread *first = MV_NEW(mv_host_thread);
    *first = (mv_host_thread){.process = mv_running,
                              .memory = {pthread_self(), .stack = {mv_stack_top(mv_running->id) - bytes, bytes}}};
    mv_running->threads = mv_copy(&(mv_threads){.current = first, .created = 1, .alive = 1}, sizeof(mv_threads));
    MV_PUSH(mv_running->threads->all, first);
    mv_the_thread_client->created(first);
}

void mv_thread_select(mv_host_thread *thread) {
    mv_process *process = thread->process;
    mv_host_thread *old = process->threads->current;
    if (old == thread)
        return;
    old->stack_pointer = process->stack_pointer;
    old->keys = process->thread_keys;
    old->exit_handlers = process->thread_exit_handlers;
    process->stack_pointer = thread->stack_pointer;
    process->thread_keys = thread->keys;
    process->thread_exit_handlers = thread->exit_handlers;
    if (process->signals) {
        old->blocked_signals = process->signals->blocked;
        process->signals->blocked = thread->blocked_signals;
    }
    process->threads->current = thread;
    mv_stack_use(process->id, thread->number ? thread->memory.stack : (mv_range){0});
}

void mv_threads_enter(mv_process *process) {
    mv_host_thread *thread = process->threads->current;
    process->threads->resumptions++;
    mv_entry_registers = thread->at_entry;
    thread->live = NULL;
    if (thread->number)
        mv_thread_memory_enter(&thread->memory);
}

void mv_threads_leave(mv_process *process) {
    process->threads->current->at_entry = mv_entry_registers;
    if (process->threads->current->number)
        mv_thread_memory_use(0);
}

static void *stack_pointer_of(const mv_host_thread *thread) {
    return thread == thread->process->threads->current ? thread->process->stack_pointer : thread->stack_pointer;
}

static void trace_frames(void *ending) {
    mv_ending_trace(ending);
}

static void trace_current(void *ending) {
    const mv_host_thread *thread = mv_thread_self();
    pthread_t usual = mv_thread_memory_use(thread->number ? thread->memory.id : 0);
    mv_context_visit(mv_running->stack_pointer, trace_frames, ending);
    mv_thread_memory_use(usual);
}

void mv_thread_trace(mv_host_thread *thread, mv_ending *ending) {
    mv_host_thread *current = thread->process->threads->current;
    mv_thread_select(thread);
    mv_host_visit(thread->process->id, trace_current, ending);
    mv_thread_select(current);
}

static uint64_t hash_stack(uint64_t hash, const mv_host_thread *thread) {
    const char *top = thread->memory.stack.start + thread->memory.stack.bytes;
    const char *live = thread->live ? thread->live : stack_pointer_of(thread);
    return live >= thread->memory.stack.start && live < top ? mv_hash_bytes(hash, live, (size_t)(top - live)) : hash;
}

uint64_t mv_threads_hash(uint64_t hash) {
    const mv_threads *threads = mv_running->threads;
    for (int i = 0; i < threads->all.count; i++) {
        const mv_host_thread *each = threads->all.items[i];
        hash = mv_hash_word(hash, mv_pair_key(each->number, each->has_ended | each->is_cancelled << 1));
        if (each->has_ended)
            continue;
        if (each != threads->current || mv_copies.visit)
            hash = hash_stack(hash, each);
        if (each->number)
            hash = mv_thread_memory_hash(hash, &each->memory);
    }
    return hash;
}
