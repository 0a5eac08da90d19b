/* Unwinding takes longer than most MPI calls do, so stacks are remembered. One is known again by the place and the
 * depth of its call, and by finding each of its return addresses where it was. */
#include "host/returns.h"

#include "base/hash.h"
#include "host/process.h"
#include "host/side_stack.h"
#include "host/stacks.h"

#include <string.h>
#include <unwind.h>

enum { SLOTS = 1024, WAYS = 4, OUTERMOST_FRAMES = 1024 /* bytes that the host's own may take */ };

typedef struct known_stack {
    uint64_t key;
    uint32_t frame_pointer; /* its depth at the call, if the frame may vary in size; otherwise 0 */
    mv_returns returns;
} known_stack;

typedef struct walk {
    const char *top, *above; /* only places above the latter count */
    const char *reached;
    mv_returns *returns; /* may be NULL */
} walk;

/* Stacks lie together, so that a fresh process touches few pages. */
static known_stack stacks[SLOTS];
static uint16_t slots[SLOTS], stack_count, turn; /* 1 + an index */

__attribute__((no_sanitize("address"))) static bool is_in_place(const char *top, const struct mv_return *one) {
    return *(const void *const *)(top - one->depth) == one->address;
}

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *argument) {
    walk *state = argument;
    const char *place = (const char *)_Unwind_GetCFA(context) - sizeof(void *);
    if (place <= state->above || place >= state->top || state->top - place > UINT32_MAX)
        return _URC_NO_REASON;
    struct mv_return found = {(uint32_t)(state->top - place), (const void *)_Unwind_GetIP(context)};
    state->reached = place;
    if (!state->returns || !is_in_place(state->top, &found)) /* as under a signal handler */
        return _URC_NO_REASON;
    state->returns->items[state->returns->count++] = found;
    return state->returns->count < MV_MOST_RETURNS ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static bool reaches_top(const char *above, mv_returns *returns) {
    walk state = {mv_stack_top(mv_running->id), above, above, returns};
    _Unwind_Backtrace(add_frame, &state);
    return state.top - state.reached < OUTERMOST_FRAMES;
}

static const void *walk_to_top(const void *above) {
    return reaches_top(above, NULL) ? above : NULL;
}

bool mv_is_on_own_stack(void) {
    return mv_on_side_stack(__builtin_frame_address(0), walk_to_top) != NULL;
}

static uint32_t depth_of_frame_pointer(const mv_registers *entry, const char *top) {
    return (uint32_t)((uintptr_t)top - entry->preserved[1]);
}

static void learn(known_stack *stack, const mv_registers *entry, const char *top) {
    mv_returns *returns = &stack->returns;
    returns->count = 0;
    if (!reaches_top(entry->stack_pointer, returns) && returns->count < MV_MOST_RETURNS)
        returns->count = 0;
    uint32_t frame_pointer = depth_of_frame_pointer(entry, top);
    bool has_one = returns->count > 0 && frame_pointer == returns->items[0].depth + sizeof(void *);
    stack->frame_pointer = has_one ? frame_pointer : 0;
}

static bool is_current(const known_stack *stack, const mv_registers *entry, const char *top) {
    for (int i = 0; i < stack->returns.count; i++)
        if (!is_in_place(top, &stack->returns.items[i]))
            return false;
    return !stack->frame_pointer || stack->frame_pointer == depth_of_frame_pointer(entry, top);
}

__attribute__((no_sanitize("address"))) static const void *recognise(const void *argument) {
    const mv_registers *entry = argument;
    const char *top = mv_stack_top(mv_running->id);
    uint64_t key = mv_hash_word(*(const uint64_t *)entry->stack_pointer, (uint64_t)(top - entry->stack_pointer) << 32);
    uint16_t *ways = &slots[key % (SLOTS / WAYS) * WAYS];
    int way = 0;
    for (; way < WAYS && ways[way]; way++)
        if (stacks[ways[way] - 1].key == key && is_current(&stacks[ways[way] - 1], entry, top))
            return &stacks[ways[way] - 1];
    if (way < WAYS)
        ways[way] = ++stack_count;
    known_stack *stack = &stacks[ways[way < WAYS ? way : turn++ % WAYS] - 1];
    stack->key = key;
    learn(stack, entry, top);
    return stack;
}

void mv_returns_note(mv_returns *returns, const mv_registers *entry) {
    const known_stack *stack = mv_on_side_stack(entry, recognise);
    returns->count = stack->returns.count;
    memcpy(returns->items, stack->returns.items, (size_t)returns->count * sizeof *returns->items);
}

const char *mv_returns_prune(mv_returns *returns, const char *live) {
    const char *top = mv_stack_top(mv_running->id);
    int gone = returns->count;
    while (gone > 0 && top - returns->items[gone - 1].depth >= live && is_in_place(top, &returns->items[gone - 1]))
        gone--;
    if (gone == 0)
        return live;
    const char *place = top - returns->items[gone - 1].depth;
    returns->count -= gone;
    memmove(returns->items, returns->items + gone, (size_t)returns->count * sizeof *returns->items);
    return MV_MAX(place, live);
}
