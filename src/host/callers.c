/* Unwinding takes longer than most MPI calls do, so each stack is unwound once. Stacks are kept as a tree that grows
 * from the site outwards, and each node tells where the next return address lies; to know a stack again takes one load
 * and one look-up for each frame. A site has a tree for each depth at which it is reached, so frames may vary in size.
 */
#include "host/callers.h"

#include "host/process.h"
#include "host/scripts/places.h"
#include "host/scripts/python_frames.h"
#include "host/side_stack.h"
#include "host/stacks.h"
#include "wire/scripts.h"

enum { BITS_OF_AN_ADDRESS = 47, SLOTS = 1 << 16, MOST_NODES = SLOTS / 4 * 3 };

typedef struct node {
    uint32_t number; /* a hash of all frames from the site to this one; 0 in a free slot */
    uint32_t callee; /* 0 at the site */
    uint32_t next;   /* how far below the top of the stack the caller's return address lies; 0 if there is none */
    uint16_t latest; /* the node of the caller that was last found there */
    const void *address;
} node;

typedef struct question {
    const void *site;
    const char *anchor, *top;
} question;

/* Nodes lie together, so that a fresh process touches few pages. The first is not used. */
static node nodes[MOST_NODES];
static uint16_t slots[SLOTS], node_count = 1;

static uint32_t number_after(uint64_t inner, const void *address) {
    uint32_t hash = (uint32_t)(((inner << 31 ^ (uintptr_t)address) * 0x9e3779b97f4a7c15U) >> 32);
    return (intptr_t)address >> BITS_OF_AN_ADDRESS ? (hash & ~1U) | 2 : hash | 1;
}

static uint16_t *slot_for(uint32_t number) {
    uint16_t at = (uint16_t)(number >> 16);
    while (slots[at] && nodes[slots[at]].number != number)
        at++;
    return &slots[at];
}

/* NULL if there is no room. */
static node *add(uint64_t inner, const void *address, uint32_t callee) {
    uint32_t number = number_after(inner, address);
    uint16_t *slot = slot_for(number);
    if (!*slot && node_count < MOST_NODES) {
        nodes[node_count] = (node){number, callee, .address = address};
        *slot = node_count++;
    }
    return *slot ? &nodes[*slot] : NULL;
}

/* The unwinder says which return addresses there are, but not where. NULL if it is not on the stack. */
static const void *const *find_word(const void *const *from, const char *top, const void *address) {
    while ((const char *)from < top && *from != address)
        from++;
    return (const char *)from < top ? from : NULL;
}

static const void *learn(const void *argument) {
    const question *asked = argument;
    mv_ending trace = {0};
    mv_ending_trace(&trace);
    int first = 0;
    while (first < trace.frame_count && trace.frames[first] != asked->site)
        first++;
    node *last = add((uint64_t)(asked->top - asked->anchor), asked->site, 0);
    const void *const *word = find_word((const void *const *)asked->anchor, asked->top, asked->site);
    for (int i = first + 1; last && word && i < trace.frame_count; i++) {
        word = find_word(word + 1, asked->top, trace.frames[i]);
        node *caller = word ? add(last->number, trace.frames[i], last->number) : NULL;
        if (!caller)
            break;
        last->next = (uint32_t)(asked->top - (const char *)word);
        last = caller;
    }
    return last;
}

static const void *recognise(const void *argument) {
    const question *asked = argument;
    node *last = &nodes[*slot_for(number_after((uint64_t)(asked->top - asked->anchor), asked->site))];
    for (int frames = 1; last->next && frames < MV_MOST_FRAMES; frames++) {
        const void *address = *(const void *const *)(asked->top - last->next);
        if (nodes[last->latest].address != address)
            last->latest = *slot_for(number_after(last->number, address));
        last = &nodes[last->latest];
    }
    return last != nodes || node_count == MOST_NODES ? last : learn(asked);
}

/* Line 0 of the user's outermost file in the copy's latest call. */
static const void *end_of_script(void) {
    const void *frames[MV_MOST_FRAMES];
    for (int i = mv_callers_list(mv_running->script_callers, frames); i-- > 0;)
        if (!mv_is_installed_for_python(mv_script_place_at(frames[i])->file))
            return mv_script_address(mv_script_place_at(frames[i])->file, 0);
    return NULL;
}

/* The interpreter's own frames say nothing. */
static const void *list_script(const void *argument) {
    const question *asked = argument;
    const void *frames[MV_MOST_FRAMES];
    int count = mv_python_frames(frames, MV_MOST_FRAMES);
    if (count == 0 && mv_running->runs_script)
        count = (frames[0] = end_of_script()) != NULL;
    node *last = count ? add(0, asked->site, 0) : NULL;
    for (int i = 0; last && i < count; i++)
        last = add(last->number, frames[i], last->number);
    return last;
}

uint32_t mv_callers_note(int copy, const void *site, const void *anchor) {
    question asked = {site, anchor, mv_stack_top(copy)};
    const node *script = mv_python ? mv_on_side_stack(&asked, list_script) : NULL;
    if (script || (mv_python && mv_running->runs_script))
        return mv_running->script_callers = script ? script->number : 0;
    size_t depth = (uintptr_t)asked.top - (uintptr_t)anchor;
    if (depth > mv_stack_bytes(copy) || depth > UINT32_MAX) /* as on the stack of a coroutine */
        return 0;
    const node *last = mv_on_side_stack(&asked, recognise);
    return last ? last->number : 0;
}

const void *mv_script_line_among(uint32_t number) {
    const void *frames[MV_MOST_FRAMES];
    return mv_python && mv_callers_list(number, frames) > 0 && mv_script_place_at(frames[0]) ? frames[0] : NULL;
}

int mv_callers_list(uint32_t number, const void **frames) {
    int count = 0;
    for (const node *each = &nodes[*slot_for(number)]; each->callee && count < MV_MOST_FRAMES;
         each = &nodes[*slot_for(each->callee)])
        count++;
    const node *each = &nodes[*slot_for(number)];
    for (int i = count - 1; i >= 0; i--, each = &nodes[*slot_for(each->callee)])
        frames[i] = each->address;
    return count;
}
