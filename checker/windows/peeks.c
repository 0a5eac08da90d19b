#include "checker/windows/peeks.h"

#include "audit/races.h"
#include "base/hash.h"
#include "checker/explore/choices.h"
#include "checker/inject/late_waits.h"
#include "checker/spin/memory.h"
#include "checker/strategy/depth_first.h"
#include "checker/strategy/strategies.h"
#include "checker/windows/rank_state.h"
#include "checker/windows/shortcuts.h"
#include "host/host.h"
#include "host/registers.h"
#include "mpi_model/call.h"
#include "mpi_model/token.h"
#include "rma/atomics.h"

#include <string.h>

enum { LARGEST_VALUE = 16 };

typedef struct change {
    int rank;
    int moment, news; /* the rank's events before and after it has ended its turn */
    char before[LARGEST_VALUE];
} change;

typedef struct peeker peeker;

/* The record of a queue of atomic operations. */
typedef struct cell {
    const mv_datatype *type; /* of its first operation, which all must have, one element at a time */
    bool is_tangled, is_peeked_at;
    MV_ARRAY(change) changes;
    MV_ARRAY(peeker *) waiting;
} cell;

struct peeker {
    mv_registers at_entry;
    const void *entered; /* the site of that call */
    /* Of a peek whose round is under way. */
    cell *cell;
    int node, window;
    int seen; /* the value was the one after so many changes */
    char value[LARGEST_VALUE];
    const void *site;
    uint64_t state, padding;
    uint64_t loads;        /* see mv_window_loads */
    uint64_t *padding_at;  /* NULL once it is known to be dead */
    bool is_back, is_busy; /* at the read; and the round is not idle */
    mv_inbox *token;
};

static struct {
    peeker *of; /* each rank; NULL unless the shortcut is taken */
    mv_map cells;
} peeks;

static mv_shortcut *const shortcut = &mv_shortcuts[MV_PEEKS];

void mv_peeks_begin(void) {
    peeks = (__typeof__(peeks)){0};
}

static size_t bytes_of(const mv_atomic_turn *turn) {
    return (size_t)mv_data_bytes(&turn->data);
}

static cell *cell_of(const mv_atomic_turn *turn) {
    cell *found = mv_map_get(&peeks.cells, (uintptr_t)turn->queue);
    if (!found) {
        found = mv_copy(&(cell){.type = turn->data.type}, sizeof *found);
        mv_map_put(&peeks.cells, (uintptr_t)turn->queue, found);
    }
    found->is_tangled |= turn->data.type != found->type || !turn->data.type->name || turn->data.count != 1 ||
                         bytes_of(turn) > LARGEST_VALUE;
    shortcut->has_failed |= found->is_tangled && found->is_peeked_at;
    return found;
}

static bool follows(const change *made) {
    return made->rank == mv_self->id || mv_memory_is_past(made->moment);
}

/* Then a flush completes only the read. */
static bool has_nothing_under_way(const mv_window *window) {
    MV_LIST_EACH (link, &window->targets) {
        const mv_target *target = MV_CONTAINER(link, mv_target, in_window);
        if (target->writes.count > 0 || target->operations.first || target->deferred.count > 0)
            return false;
    }
    return mv_self->postponed.count == 0;
}

/* A program that is built with AddressSanitizer may have poisoned it. */
__attribute__((no_sanitize_address)) static uint64_t load_word(const uint64_t *word) {
    return *word;
}

__attribute__((no_sanitize_address)) static void store_word(uint64_t *word, uint64_t value) {
    *word = value;
}

/* The word after the return address and the seventh argument. It often only aligns the stack, and holds anything. */
static uint64_t *padding_of(const peeker *self) {
    return (uint64_t *)self->at_entry.stack_pointer + 2;
}

/* But for the result and that word. 0 if it is not fully known. */
static uint64_t state_before(peeker *self, const mv_atomic_turn *turn) {
    char kept[LARGEST_VALUE];
    if (self->entered != mv_self->call->origin.site || mv_self->call->outer || !turn->result ||
        !has_nothing_under_way(turn->window))
        return 0;
    uint64_t padding = load_word(padding_of(self));
    memcpy(kept, turn->result, bytes_of(turn));
    store_word(padding_of(self), 0);
    memset(turn->result, 0, bytes_of(turn));
    mv_entry_registers = self->at_entry;
    uint64_t hash = mv_rank_state();
    store_word(padding_of(self), padding);
    memcpy(turn->result, kept, bytes_of(turn));
    return hash ? mv_hash_word(mv_hash_word(hash, (uintptr_t)turn->queue), (uintptr_t)turn->result) | 1 : 0;
}

static void await_next_value(peeker *self, const mv_comm *comm) {
    cell *at = self->cell;
    if (self->seen < at->changes.count) {
        mv_follow_news(at->changes.items[self->seen].news);
        return;
    }
    mv_operation asking = {.rank = mv_self, .origin = &mv_self->call->origin, .blocking = true};
    self->token = mv_token_new(comm, false);
    MV_PUSH(at->waiting, self);
    mv_token_ask(self->token, comm, &asking);
    mv_await_one(&asking);
    self->token = NULL;
}

static bool only_reads(const mv_atomic_turn *turn) {
    return turn->fetches && !turn->writes && !turn->delay;
}

void mv_choose_to_peek(mv_atomic_turn *turn, bool may_miss) {
    mv_choose_shortcut(shortcut);
    shortcut->may_help |= only_reads(turn) && mv_atomic_may_repeat(turn);
    if (!shortcut->is_taken)
        return;
    peeks.of = peeks.of ? peeks.of : MV_PER_RANK(peeker);
    peeker *self = &peeks.of[mv_self->id];
    cell *at = cell_of(turn);
    uint64_t state = only_reads(turn) && !may_miss && !at->is_tangled ? state_before(self, turn) : 0;
    self->is_busy |= self->cell && (!self->is_back || state != self->state ||
                                    (self->padding_at && load_word(self->padding_at) != self->padding));
    if (self->is_busy || !state)
        return;
    turn->has_peeked = self->cell != NULL;
    if (self->cell && self->loads != mv_window_loads()) /* a flag could have ended the loop */
        mv_memory_leaves_order_open();
    if (self->cell) {
        await_next_value(self, turn->window->comm);
        state = state_before(self, turn); /* its windows may have changed */
    }
    int branch;
    self->node = mv_choose_attempt(&branch);
    turn->is_peek = state && branch == 0 && self->node != MV_NO_NODE;
    at->is_peeked_at |= turn->is_peek;
    self->cell = turn->is_peek ? at : NULL;
    self->window = turn->window->object.handle;
    self->site = mv_self->call->origin.site;
    self->state = state;
    self->loads = mv_window_loads();
    self->padding_at = state ? padding_of(self) : NULL;
    self->padding = state ? load_word(self->padding_at) : 0;
    self->is_back = false;
}

static void show_oldest_value(peeker *self, char *found, size_t bytes) {
    const cell *at = self->cell;
    for (self->seen = at->changes.count; self->seen > 0 && !follows(&at->changes.items[self->seen - 1]);)
        self->seen--;
    if (self->seen < at->changes.count)
        memcpy(found, at->changes.items[self->seen].before, bytes);
    memcpy(self->value, found, bytes);
}

/* A value that a put or a store has brought is one that those who wait have missed. */
static void note_change(cell *at, const mv_atomic_turn *turn, int moment, const char *before) {
    change made = {mv_self->id, moment, .news = mv_memory_moment()};
    at->is_tangled |= at->changes.count > 0 && !follows(&at->changes.items[at->changes.count - 1]);
    shortcut->has_failed |= at->is_tangled && at->is_peeked_at;
    if (at->is_tangled)
        return;
    memcpy(made.before, before, bytes_of(turn));
    MV_PUSH(at->changes, made);
    for (; at->waiting.count > 0; at->waiting.count--) {
        const peeker *each = at->waiting.items[at->waiting.count - 1];
        shortcut->has_failed |= memcmp(each->value, before, bytes_of(turn)) != 0;
        mv_token_give(each->token);
    }
}

void mv_note_turn(const mv_atomic_turn *turn, const mv_access *access, bool has_changed, char *found) {
    if (turn->is_peek)
        show_oldest_value(&peeks.of[mv_self->id], found, bytes_of(turn));
    else if (peeks.of && (has_changed || turn->commutes))
        note_change(cell_of(turn), turn, access->atomicity.effective, found);
}

static bool flushes(const mv_origin *call, int window) {
    mv_function function = call->function;
    return (function == MV_FN_WIN_FLUSH || function == MV_FN_WIN_FLUSH_ALL || function == MV_FN_WIN_FLUSH_LOCAL ||
            function == MV_FN_WIN_FLUSH_LOCAL_ALL) &&
           (int)call->arguments[mv_functions[function].argument_count - 1] == window;
}

int mv_peeks_at_call(void) {
    if (!peeks.of || mv_host_is_visiting())
        return -1;
    peeker *self = &peeks.of[mv_self->id];
    self->at_entry = mv_entry_registers;
    self->entered = mv_self->call->origin.site;
    if (!self->cell)
        return -1;
    self->is_busy |= self->is_back || (self->entered != self->site && !flushes(&mv_self->call->origin, self->window));
    self->is_back = self->entered == self->site;
    if ((uintptr_t)self->at_entry.stack_pointer >= (uintptr_t)self->padding_at)
        self->padding_at = NULL;
    if (!self->is_busy || mv_path_is_recalling())
        return -1;
    mv_add_backtrack_points(self->node, 1);
    return self->node;
}

void mv_peeks_end(void) {
    for (int rank = 0; peeks.of && rank < mv_world.setup.size; rank++)
        shortcut->has_failed |= peeks.of[rank].cell && !(peeks.of[rank].token && mv_choices_starved());
}
