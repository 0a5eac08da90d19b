/* Exposed memory is divided into pages, each with a list of marks for the accesses that later ones could still race
 * with. A new access is held against the marks that it overlaps, and replaces those that it follows and covers. */
#include "audit/races.h"

#include "mpi_model/driver.h"
#include "mpi_model/finding.h"
#include "mpi_model/observer.h"
#include "mpi_model/packing.h"
#include "rma/atomicity.h"

enum { PAGE = 1024, EVERY_RANK = -1, STREAKS = 64, FEW_MARKS = 8 };

typedef struct mv_exposed {
    uintptr_t low, high;
    int space; /* whose addresses these are */
} exposed;

/* The part of an access that lies in one page. */
typedef struct mark {
    uintptr_t low, high;
    const mv_access *access;
} mark;

typedef struct page {
    MV_ARRAY(mark) marks;
    int thin_out_at;  /* a number of marks */
    uint64_t version; /* changes when a mark comes or goes */
} page;

/* A loop that is going through a page in which it can race with nothing. Its mark only has to grow. */
typedef struct streak {
    const page *in;
    uint64_t version;
    mark *growing;
    uintptr_t low, high; /* how far it may */
} streak;

typedef struct mv_races {
    mv_map pages;
    MV_ARRAY(exposed) shares; /* each rank's part of shared memory, with its rank for a space; the newest last */
    streak streaks[STREAKS];  /* by site */
    bool has_flags;           /* ranks have signalled through memory, so their order is not known */
} races;

typedef struct marking {
    const mv_rank *target;
    mv_access wanted;
    const mv_access *made, *reported; /* the first is a copy of `wanted` that lasts */
    bool is_shared;                   /* the memory that is being marked */
} marking;

static races *known; /* NULL until there is a window */

static void forget(void) {
    known = NULL;
}

static void expose(const void *start, size_t bytes, const void *share, size_t share_bytes) {
    if (!known)
        known = MV_NEW(races);
    if (bytes > 0)
        MV_PUSH(mv_self->exposed,
                (exposed){(uintptr_t)start, (uintptr_t)start + bytes, share ? EVERY_RANK : mv_self->id});
    if (share)
        MV_PUSH(known->shares, (exposed){(uintptr_t)share, (uintptr_t)share + share_bytes, mv_self->id});
}

static void conceal(const void *start, size_t bytes) {
    mv_rank *rank = mv_self;
    for (exposed *each = rank->exposed.items; each < rank->exposed.items + rank->exposed.count; each++) {
        if (each->low == (uintptr_t)start && each->high - each->low == bytes) {
            *each = rank->exposed.items[--rank->exposed.count];
            return;
        }
    }
}

static const char *deed_of(const mv_access *access) {
    if (access->origin.function == MV_FN_NONE)
        return access->writes ? "stores to it" : "loads from it";
    return access->unit ? "accesses it atomically in" : access->writes ? "writes it in" : "reads it in";
}

static int owner_of(const marking *state, uintptr_t address) {
    for (int i = known->shares.count - 1; state->is_shared && i >= 0; i--) {
        const exposed *share = &known->shares.items[i];
        if (share->low <= address && address < share->high)
            return share->space;
    }
    return state->target->id;
}

static void report(const mv_access *later, const mv_access *earlier, int owner, const char *breach) {
    mv_finding *finding =
        later->rank == earlier->rank
            ? mv_finding_new(MV_RMA_RACE, "two accesses of rank %d to rank %d's window conflict", later->rank, owner)
            : mv_finding_new(MV_RMA_RACE, "ranks %d and %d race for memory in rank %d's window", earlier->rank,
                             later->rank, owner);
    mv_finding_at(finding, later->rank, deed_of(later), &later->origin);
    mv_finding_at(finding, earlier->rank, deed_of(earlier), &earlier->origin)->remark =
        earlier->is_complete ? "nothing orders this before the other" : "this is not complete";
    if (later->unit && earlier->unit)
        mv_finding_note(finding, "%s",
                        breach ? breach : "accumulates are atomic only if they use the same predefined datatype");
    mv_finding_help(finding,
                    "put a fence between them, or a flush or unlock and then a message; or use exclusive locks%s",
                    later->unit && earlier->unit ? "" : " or accumulates");
    mv_finding_report(finding);
}

/* The unified memory model lets a rank poll a location that another updates. */
static bool polls_for(const mv_access *poll, const mv_access *update) {
    if (!poll->is_small || !update->is_small || poll->rank == update->rank)
        return false;
    return (poll->watches && (!poll->writes || update->watches)) || (poll->follows_sync && update->is_remote);
}

static void report_flag(const mv_access *later, const mv_access *earlier) {
    mv_finding *finding =
        mv_finding_new(MV_UNSUPPORTED, "mpiverse cannot order ranks that signal through a window's memory");
    mv_finding_at(finding, later->rank, deed_of(later), &later->origin);
    mv_finding_at(finding, earlier->rank, deed_of(earlier), &earlier->origin);
    mv_finding_help(
        finding,
        "if this is no flag, it is a race; otherwise read it with MPI_Fetch_and_op, or build without --check-accesses");
    mv_finding_report(finding);
}

/* `address` is the first that both touch. */
static void compare(marking *state, const mv_access *earlier, uintptr_t address) {
    const mv_access *later = &state->wanted;
    bool have_one_unit = later->unit && later->unit == earlier->unit;
    const char *breach = have_one_unit ? mv_atomicity_breach(later, earlier) : NULL;
    bool are_atomic = have_one_unit && !breach;
    bool are_explored = later->rank == earlier->rank ||
                        (later->commutes_as && later->commutes_as == earlier->commutes_as) ||
                        (later->queue == earlier->queue && !(later->commutes_as && earlier->commutes_as));
    bool can_race = (later->writes || earlier->writes) && earlier != state->made && earlier != state->reported;
    if (!can_race || (are_atomic && are_explored) || mv_access_is_past(earlier))
        return;
    if (are_atomic) {
        mv_the_driver.ordering->leaves_order_open();
    } else if (polls_for(later, earlier) || polls_for(earlier, later)) {
        if (!known->has_flags)
            report_flag(later, earlier);
        known->has_flags = true;
    } else if (!known->has_flags || later->rank == earlier->rank) {
        state->reported = earlier;
        report(later, earlier, owner_of(state, address), breach);
    }
}

/* Whatever would race with the earlier access races with this one too. */
static bool supersedes(const marking *state, const mv_access *earlier) {
    const mv_access *later = &state->wanted;
    bool is_as_strong = (later->writes || !earlier->writes) &&
                        (!later->unit || (later->unit == earlier->unit && later->queue == earlier->queue &&
                                          later->commutes_as == earlier->commutes_as &&
                                          mv_atomicity_is_same(&later->atomicity, &earlier->atomicity)));
    return is_as_strong && earlier != state->made && mv_access_is_past(earlier);
}

/* A loop's loads or stores, with no MPI call between them, are one access. */
static bool continues(const mv_access *later, const mv_access *earlier) {
    return !later->is_remote && !earlier->is_remote && later->origin.site == earlier->origin.site &&
           later->writes == earlier->writes && later->rank == earlier->rank && later->moment == earlier->moment &&
           later->is_small == earlier->is_small;
}

/* Both are a rank's own accesses, and whatever races with the first races with the second. */
static bool is_repeated_by(mark first, mark second) {
    const mv_access *earlier = first.access, *later = second.access;
    return second.low <= first.low && first.high <= second.high && earlier->origin.site == later->origin.site &&
           !earlier->is_remote && !later->is_remote && earlier->rank == later->rank &&
           earlier->writes == later->writes && earlier->is_small == later->is_small &&
           earlier->follows_sync == later->follows_sync && earlier->moment <= later->moment;
}

/* A mark that has grown bit by bit has superseded nothing. */
static void thin_out(page *self) {
    mark *marks = self->marks.items;
    int kept = 0;
    for (int i = 0; i < self->marks.count; i++) {
        int later = i + 1;
        while (later < self->marks.count && !is_repeated_by(marks[i], marks[later]))
            later++;
        if (later == self->marks.count)
            marks[kept++] = marks[i];
    }
    self->marks.count = kept;
    self->thin_out_at = 2 * kept + FEW_MARKS;
}

static page *page_at(int space, uintptr_t address) {
    uint64_t key = (uint64_t)(space + 1) << 40 ^ address / PAGE;
    page *found = mv_map_get(&known->pages, key);
    if (!found) {
        found = MV_NEW(page);
        mv_map_put(&known->pages, key, found);
    }
    return found;
}

/* Returns the mark that holds the access. */
static mark *mark_page(marking *state, page *self, uintptr_t low, uintptr_t high) {
    int kept = 0, merged = -1;
    for (int i = 0; i < self->marks.count; i++) {
        mark each = self->marks.items[i];
        bool touches = each.low <= high && low <= each.high;
        if (each.low < high && low < each.high)
            compare(state, each.access, MV_MAX(each.low, low));
        if (merged < 0 && touches && (each.access == state->made || continues(&state->wanted, each.access))) {
            each = (mark){MV_MIN(each.low, low), MV_MAX(each.high, high), each.access};
            merged = kept;
        } else if (low <= each.low && each.high <= high && supersedes(state, each.access)) {
            continue;
        }
        self->marks.items[kept++] = each;
    }
    self->version += kept != self->marks.count || merged < 0;
    self->marks.count = kept;
    if (merged >= 0)
        return &self->marks.items[merged];
    if (!state->made)
        state->made = mv_copy(&state->wanted, sizeof state->wanted);
    if (kept >= self->thin_out_at)
        thin_out(self);
    MV_PUSH(self->marks, (mark){low, high, state->made});
    return &self->marks.items[self->marks.count - 1];
}

static streak *streak_of(const void *site) {
    return &known->streaks[(uintptr_t)site * 0x9e3779b97f4a7c15 / (UINT64_MAX / STREAKS + 1)];
}

/* It ends at the edges of the page and of the window, and before any mark that it would race with. */
static void begin_streak(const page *in, mark *growing, const exposed *range) {
    uintptr_t edge = growing->low / PAGE * PAGE, low = MV_MAX(edge, range->low),
              high = MV_MIN(edge + PAGE, range->high);
    for (const mark *each = in->marks.items; each < in->marks.items + in->marks.count; each++) {
        if (!(growing->access->writes || each->access->writes) || mv_access_is_past(each->access))
            continue;
        if (each->low < growing->low)
            low = MV_MAX(low, each->high);
        else
            high = MV_MIN(high, each->low);
    }
    *streak_of(growing->access->origin.site) = (streak){in, in->version, growing, low, high};
}

static bool extends_streak(const void *site, uintptr_t low, uintptr_t high, bool writes) {
    const streak *own = streak_of(site);
    if (low < own->low || high > own->high || own->version != own->in->version)
        return false;
    mark *growing = own->growing;
    const mv_access *access = growing->access;
    if (access->origin.site != site || access->writes != writes || access->rank != mv_self->id || high < growing->low ||
        low > growing->high || access->is_small != (high - low <= MV_LARGEST_FLAG) ||
        access->moment != mv_the_driver.ordering->moment())
        return false;
    growing->low = MV_MIN(growing->low, low);
    growing->high = MV_MAX(growing->high, high);
    return true;
}

static void mark_run(void *context, char *start, size_t length) {
    marking *state = context;
    const exposed *ranges = state->target->exposed.items;
    for (const exposed *range = ranges; range < ranges + state->target->exposed.count; range++) {
        uintptr_t high = MV_MIN((uintptr_t)start + length, range->high);
        for (uintptr_t low = MV_MAX((uintptr_t)start, range->low); low < high; low = (low / PAGE + 1) * PAGE) {
            page *in = page_at(range->space, low);
            state->is_shared = range->space == EVERY_RANK;
            mark *made = mark_page(state, in, low, MV_MIN(high, (low / PAGE + 1) * PAGE));
            if (state->wanted.origin.function == MV_FN_NONE && made->high - made->low > length)
                begin_streak(in, made, range);
        }
    }
}

static void mark_remote(const mv_access *access, const mv_rank *target, const mv_data *data) {
    marking state = {.target = target, .wanted = *access, .made = access};
    mv_each_run(data, mv_data_bytes(data), mark_run, &state);
}

void mv_access_locally(const mv_origin *origin, const mv_data *data, bool writes) {
    if (mv_self->exposed.count == 0)
        return;
    marking state = {
        .target = mv_self,
        .wanted = {mv_self->id, *origin, .writes = writes, .is_small = mv_data_bytes(data) <= MV_LARGEST_FLAG}};
    mv_access_complete(&state.wanted);
    mv_each_run(data, mv_data_bytes(data), mark_run, &state);
}

static int count_exposures(uintptr_t low, uintptr_t high) {
    const exposed *ranges = mv_self->exposed.items;
    int count = 0;
    for (const exposed *range = ranges; range < ranges + mv_self->exposed.count; range++)
        count += low < range->high && range->low < high;
    return count;
}

void mv_access_plainly(const void *site, const void *start, size_t bytes, bool writes, bool watches) {
    uintptr_t low = (uintptr_t)start;
    int exposures = count_exposures(low, low + bytes);
    if (exposures == 0 || (exposures == 1 && extends_streak(site, low, low + bytes, writes)))
        return;
    marking state = {.target = mv_self,
                     .wanted = {.rank = mv_self->id,
                                .origin.site = site,
                                .writes = writes,
                                .is_small = bytes <= MV_LARGEST_FLAG,
                                .watches = watches,
                                .follows_sync = !writes && mv_self->last.function == MV_FN_WIN_SYNC}};
    mv_access_complete(&state.wanted);
    mark_run(&state, (char *)start, bytes);
}

const mv_observer mv_race_rule = {
    .attached = forget, .exposed = expose, .concealed = conceal, .accessing = mark_remote};
