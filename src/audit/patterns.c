#include "audit/patterns.h"

#include "mpi_model/packing.h"

#include <string.h>

typedef uint64_t any_word __attribute__((aligned(1), may_alias));

typedef struct pass {
    const mv_pattern *pattern;
    void (*visit)(struct pass *state, char *start, size_t length);
    char *old;
    bool is_intact;
} pass;

static uint64_t word_for(const char *address) {
    const uint64_t word = (uint64_t)MV_PATTERN << 32 | MV_PATTERN;
    unsigned shift = (uintptr_t)address % 4 * 8;
    return word >> shift | word << (-shift & 63);
}

bool mv_pattern_is_at(const char *start, size_t bytes) {
    enum { PERIOD = 8, WORTH_A_CALL = 64 };
    uint64_t word = word_for(start), differences = 0;
    size_t done = 0;
    if (bytes >= WORTH_A_CALL)
        return *(const any_word *)start == word && memcmp(start, start + PERIOD, bytes - PERIOD) == 0;
    for (; done + PERIOD <= bytes; done += PERIOD)
        differences |= *(const any_word *)(start + done) ^ word;
    for (; done < bytes; done++, word >>= 8)
        differences |= (uint8_t)((uint8_t)start[done] ^ word);
    return differences == 0;
}

void mv_pattern_fill(char *start, size_t length) {
    typedef uint64_t pair __attribute__((vector_size(16), aligned(1), may_alias));
    uint64_t word = word_for(start);
    size_t done = 0;
    for (; done + sizeof(pair) <= length; done += sizeof(pair))
        *(pair *)(start + done) = (pair){word, word};
    if (done + sizeof word <= length) {
        *(any_word *)(start + done) = word;
        done += sizeof word;
    }
    for (; done < length; done++, word >>= 8)
        start[done] = (char)word;
}

static void cover(pass *state, char *start, size_t length) {
    memcpy(state->old, start, length);
    mv_pattern_fill(start, length);
    state->old += length;
}

static void uncover(pass *state, char *start, size_t length) {
    state->is_intact &= mv_pattern_is_at(start, length);
    memcpy(start, state->old, length);
    state->old += length;
}

static void visit_outside_hole(void *context, char *start, size_t length) {
    pass *state = context;
    uintptr_t low = (uintptr_t)start, high = low + length;
    uintptr_t before = MV_MIN(high, state->pattern->hole_low), after = MV_MAX(low, state->pattern->hole_high);
    if (low < before)
        state->visit(state, start, before - low);
    if (after < high)
        state->visit(state, (char *)after, high - after);
}

void mv_pattern_lay(mv_pattern *pattern, const mv_data *data) {
    if (pattern->room == 0 || pattern->old)
        return;
    char *old = mv_alloc(pattern->room);
    mv_each_run(data, mv_data_bytes(data), visit_outside_hole, &(pass){pattern, cover, old, true});
    pattern->old = old;
}

bool mv_pattern_lift(mv_pattern *pattern, const mv_data *data) {
    if (!pattern->old)
        return true;
    pass state = {pattern, uncover, pattern->old, true};
    mv_each_run(data, mv_data_bytes(data), visit_outside_hole, &state);
    mv_free(pattern->old);
    pattern->old = NULL;
    return state.is_intact;
}
