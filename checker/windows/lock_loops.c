#include "checker/windows/lock_loops.h"

#include "audit/races.h"
#include "base/hash.h"
#include "checker/graph/records.h"
#include "checker/schedule/schedule.h"
#include "checker/settings.h"
#include "checker/spin/memory.h"
#include "checker/windows/rank_state.h"
#include "host/host.h"
#include "host/images.h"
#include "host/registers.h"
#include "mpi_model/call.h"
#include "mpi_model/observer.h"
#include "mpi_model/packing.h"
#include "mpi_model/token.h"
#include "rma/window.h"

enum { MOST_READS = 64, LONGEST_READ = 1 << 16, MOST_LOCKS_A_ROUND = 64, ROUNDS_BEFORE_POLLS = 64 };
/* A state is costly to hash. After so many in vain, only loops that last are looked at, and ever more seldom. */
enum { STATES_IN_VAIN = 8 };

typedef struct reading {
    const mv_access *access;
    mv_rank *rank;
    mv_range range;
    uint64_t found;
} reading;

typedef MV_ARRAY(reading) readings;

/* A rank's wait for a change. */
typedef struct watch {
    mv_link in_list;
    readings read;
    bool loads; /* the round has loaded from its rank's own windows */
    mv_inbox *token;
    mv_origin origin;
    mv_operation asking;
} watch;

typedef struct loop {
    const mv_comm *comm; /* of the latest window that it has locked; NULL after a call that ends the loop */
    uint64_t start;      /* the call with which rounds begin */
    int locks, patience; /* other calls since that, and after how many the next is taken for the start */
    readings read;
    uint64_t places, earlier_places; /* of the reads of this round, and of the one before */
    long rounds;                     /* in a row with the same places */
    bool is_watched, is_disturbed;   /* in this round */
    uint64_t state;                  /* at its start, or 0 */
    uint64_t loads;                  /* see mv_window_loads; likewise */
    int states_in_vain;
    watch *watch;
} loop;

static struct {
    loop *of; /* each rank; NULL until one locks */
    mv_list watches;
} loops;

void mv_lock_loops_begin(void) {
    loops = (__typeof__(loops)){0};
}

static void hash_in_place(void *argument) {
    reading *one = argument;
    one->found = mv_hash_bytes(1, one->range.start, one->range.bytes);
}

static reading read_now(reading one) {
    mv_the_driver.visit(one.rank, hash_in_place, &one);
    return one;
}

static void note_read(const mv_access *access, const mv_rank *target, const mv_data *data) {
    loop *self = &loops.of[mv_self->id];
    MPI_Aint low, high;
    if (!self->comm)
        return;
    mv_data_span(data, &low, &high);
    reading one = {access, &mv_world.ranks[target->id], .range = {mv_offset(data->address, low), (size_t)(high - low)}};
    self->places = mv_hash_word(mv_hash_word(self->places, (uintptr_t)one.range.start), (uint64_t)target->id);
    self->is_disturbed |= access->unit || access->writes || self->read.count == MOST_READS || high - low > LONGEST_READ;
    if (self->is_watched && !self->is_disturbed)
        MV_PUSH(self->read, read_now(one));
}

static void drop_watch(loop *self) {
    if (self->watch)
        mv_list_remove(&loops.watches, &self->watch->in_list);
    self->watch = NULL;
}

static void start_anew(loop *self, const mv_comm *comm, uint64_t start, int patience) {
    drop_watch(self);
    self->read.count = 0;
    *self = (loop){comm,
                   start,
                   .patience = patience,
                   .read = self->read,
                   .loads = mv_window_loads(),
                   .states_in_vain = self->states_in_vain};
}

static uint64_t key_of_call(void) {
    const mv_origin *origin = &mv_self->call->origin;
    return mv_hash_bytes((uintptr_t)origin->site, origin->arguments,
                         (size_t)mv_functions[origin->function].argument_count * sizeof(int64_t));
}

void mv_lock_loop_note_epoch(const mv_window *window) {
    static const mv_observer observer = {.accessing = note_read};
    if (!loops.of) {
        loops.of = MV_PER_RANK(loop);
        mv_observe(&observer);
    }
    loop *self = &loops.of[mv_self->id];
    if (!self->comm)
        start_anew(self, window->comm, key_of_call(), 1);
    self->is_disturbed |= window->flavor == MPI_WIN_FLAVOR_DYNAMIC; /* its memory may go at any time */
}

/* With `only`, in that rank's memory. */
static bool has_changed(const readings *read, const mv_rank *only) {
    for (const reading *each = read->items; each < read->items + read->count; each++)
        if ((!only || each->rank == only) && read_now(*each).found != each->found)
            return true;
    return false;
}

/* Which of its own cells a round loads is not known. If it is woken for another, it follows the writer without cause.
 */
static bool is_due(const watch *self, const mv_rank *changed, bool is_remote) {
    bool is_own = self->asking.rank == changed;
    if ((is_remote || !is_own) && has_changed(&self->read, changed))
        return true;
    if (is_own && is_remote && self->loads && self->read.count > 0)
        mv_memory_leaves_order_open();
    return is_own && is_remote && self->loads;
}

static void wake_watchers_of(const mv_rank *changed, bool is_remote) {
    for (mv_link *link = loops.watches.first, *next; link; link = next) {
        watch *each = MV_CONTAINER(link, watch, in_list);
        next = link->next;
        if (is_due(each, changed, is_remote)) {
            drop_watch(&loops.of[each->asking.rank->id]);
            mv_token_give(each->token);
        }
    }
}

/* A round may load from its own windows too. */
void mv_lock_loops_note_write(const mv_rank *target) {
    if (!loops.of)
        return;
    loops.of[target->id].is_disturbed = true;
    wake_watchers_of(target, true);
}

static bool is_worth_a_state(const loop *self) {
    long even = self->rounds & ~1L;
    return self->states_in_vain < STATES_IN_VAIN || (even > 0 && (even & (even - 1)) == 0);
}

static void await_change(loop *self, bool may_miss) {
    if (mv_settings.replays && !mv_schedule_line(MV_LINE_WATCH, mv_self->id, 0))
        return;
    mv_registers at_entry = mv_entry_registers;
    mv_run.threads[mv_self->id].has_watched = true;
    if (!self->watch) {
        watch *begun = self->watch = MV_NEW(watch);
        *begun = (watch){.token = mv_token_new(self->comm, false), .origin = mv_self->call->origin};
        begun->asking = (mv_operation){
            .rank = mv_self, .origin = &begun->origin, .blocking = true, .purpose = "for a change that no rank makes"};
        mv_token_ask(begun->token, self->comm, &begun->asking);
        mv_list_append(&loops.watches, &begun->in_list);
    }
    readings older = self->watch->read;
    self->watch->loads = mv_window_loads() != self->loads;
    self->watch->read = self->read;
    self->read = older;
    mv_await(&(mv_wait){
        .rule = MV_ONE, .may_miss = may_miss, .count = 1, .operations = (mv_operation *[]){&self->watch->asking}});
    mv_entry_registers = at_entry;
}

static bool are_complete(const readings *read) {
    for (const reading *each = read->items; each < read->items + read->count; each++)
        if (!each->access->is_complete)
            return false;
    return true;
}

static void end_round(loop *self) {
    bool is_quiet =
        self->is_watched && !self->is_disturbed && are_complete(&self->read) && !has_changed(&self->read, NULL);
    bool may_repeat = self->places == self->earlier_places || !self->is_watched;
    self->rounds = self->places == self->earlier_places ? self->rounds + 1 : 0;
    uint64_t before = self->state;
    self->state = may_repeat && is_worth_a_state(self) ? mv_rank_state() : 0;
    bool is_idle = is_quiet && before && self->state == before;
    self->states_in_vain = is_idle ? 0 : self->states_in_vain + (self->state != 0);
    self->is_disturbed = false;
    if (is_idle || (is_quiet && self->rounds >= ROUNDS_BEFORE_POLLS && self->read.count > 0))
        await_change(self, !is_idle);
    self->is_watched = self->state || self->rounds > 0;
    self->earlier_places = self->places;
    self->places = 0;
    self->loads = mv_window_loads();
    self->locks = self->read.count = 0;
}

static bool only_reads(mv_function function) {
    static const mv_function calls[] = {
        MV_FN_GET,           MV_FN_GET_C,           MV_FN_WIN_UNLOCK,          MV_FN_WIN_UNLOCK_ALL, MV_FN_WIN_FLUSH,
        MV_FN_WIN_FLUSH_ALL, MV_FN_WIN_FLUSH_LOCAL, MV_FN_WIN_FLUSH_LOCAL_ALL, MV_FN_WIN_SYNC};
    for (size_t i = 0; i < MV_COUNT_OF(calls); i++)
        if (function == calls[i])
            return true;
    return false;
}

void mv_lock_loop_at_call(void) {
    if (!loops.of || mv_host_is_visiting())
        return;
    wake_watchers_of(mv_self, false);
    loop *self = &loops.of[mv_self->id];
    mv_function function = mv_self->call->origin.function;
    if (!self->comm || only_reads(function))
        return;
    if (function != MV_FN_WIN_LOCK && function != MV_FN_WIN_LOCK_ALL)
        start_anew(self, NULL, 0, 0);
    else if (key_of_call() == self->start)
        end_round(self);
    else if (++self->locks > self->patience)
        start_anew(self, self->comm, key_of_call(), MV_MIN(2 * self->patience, MOST_LOCKS_A_ROUND));
}
