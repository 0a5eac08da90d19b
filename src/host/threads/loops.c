#include "host/threads/loops.h"

#include "base/hash.h"
#include "host/dispositions.h"
#include "host/globals.h"
#include "host/heaps.h"
#include "host/libc_effects.h"
#include "host/mappings.h"
#include "host/threads/threads.h"

#include <ucontext.h>
#include <unwind.h>

enum { MOST_TICKS = 200, RED_ZONE = 128 };

typedef struct walk {
    uint64_t hash;
    const char *live;
} walk;

static _Unwind_Reason_Code find_own_frame(struct _Unwind_Context *context, void *argument) {
    static const int preserved[] = {3, 6, 12, 13, 14, 15}; /* as DWARF numbers them */
    walk *found = argument;
    int is_interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(context, &is_interrupted);
    if (!mv_is_own_code((const void *)address))
        return _URC_NO_REASON;
    found->hash = address;
    for (size_t i = 0; i < MV_COUNT_OF(preserved); i++)
        found->hash = mv_hash_word(found->hash, _Unwind_GetGR(context, preserved[i]));
    found->live = (const char *)_Unwind_GetCFA(context) - (is_interrupted ? RED_ZONE : 0);
    return _URC_END_OF_STACK;
}

uint64_t mv_thread_hash_frames(void) {
    static uint64_t unique;
    mv_host_thread *self = mv_thread_self();
    const char *top = self->memory.stack.start + self->memory.stack.bytes;
    walk found = {0};
    _Unwind_Backtrace(find_own_frame, &found);
    if (found.live < self->memory.stack.start || found.live >= top) /* as on the stack of a coroutine */
        return ++unique;
    self->live = found.live;
    return mv_hash_bytes(found.hash, found.live, (size_t)(top - found.live));
}

uint64_t mv_threads_hash_memory(uint64_t hash) {
    hash = mv_hash_own_mappings(mv_host_hash_whole_heap(mv_globals_hash(mv_threads_hash(hash))));
    return mv_effects_hash(mv_random_hash(mv_signals_hash(mv_hash_word(hash, mv_hash_shared_memory()))));
}

bool mv_thread_seems_stuck(const void *context) {
    static struct {
        const mv_threads *threads;
        unsigned long resumptions;
        int ticks;
        uint64_t states[MOST_TICKS];
    } run;
    const mv_threads *threads = mv_running->threads;
    const ucontext_t *interrupted = context;
    if (run.threads != threads || run.resumptions != threads->resumptions || run.ticks == MOST_TICKS)
        run.ticks = 0;
    run.threads = threads;
    run.resumptions = threads->resumptions;
    uint64_t state = mv_hash_bytes(0, interrupted->uc_mcontext.gregs, (REG_RIP + 1) * sizeof(greg_t));
    state = mv_hash_bytes(state, interrupted->uc_mcontext.fpregs->_xmm, sizeof interrupted->uc_mcontext.fpregs->_xmm);
    int repeats = 0;
    for (int i = 0; i < run.ticks; i++)
        repeats += run.states[i] == state;
    run.states[run.ticks++] = state;
    return threads->alive > 1 && (repeats > 1 || run.ticks == MOST_TICKS);
}
