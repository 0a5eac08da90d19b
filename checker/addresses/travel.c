#include "checker/addresses/travel.h"

#include "base/hash.h"
#include "checker/addresses/apart.h"
#include "checker/addresses/detours.h"
#include "checker/addresses/scan.h"
#include "checker/addresses/shared_cells.h"
#include "checker/report/suspicion.h"
#include "checker/settings.h"
#include "checker/state.h"
#include "host/aliases.h"
#include "mpi_model/call.h"
#include "mpi_model/observer.h"
#include "mpi_model/packing.h"
#include "rma/access.h"

enum {
    /* Of long data, only so much at each end is looked at; but all bytes in the first execution. */
    SCANNED_OF_BYTES = 16 << 10,
    SCANNED_OF_NUMBERS = 128,
    FIRST_SUSPECTED = 4,
    MOST_NOVELTIES = 16,
};

static struct {
    bool is_thorough, has_data, has_function;
    mv_map sites; /* of the calls since the first address has left */
    uint64_t sum_of_sites;
} travel;

static void note_site(const mv_call *call) {
    uintptr_t site = (uintptr_t)call->origin.site;
    if (!mv_map_get(&travel.sites, site)) {
        mv_map_put(&travel.sites, site, &travel);
        travel.sum_of_sites += mv_hash_word(0, site);
    }
}

static bool note_address(uintptr_t number) {
    static const mv_observer observer = {.call_ended = note_site};
    mv_address_kind kind = mv_address_kind_in(mv_self->id, number);
    if (kind == MV_NO_ADDRESS || kind == MV_ELSEWHERE_IN_IMAGE)
        return kind != MV_NO_ADDRESS;
    if (!travel.has_data && !travel.has_function)
        mv_observe(&observer);
    return *(kind == MV_OF_FUNCTION ? &travel.has_function : &travel.has_data) = true;
}

static bool scan(const char *packed, size_t from, size_t to) {
    uintptr_t number;
    bool has_any = false;
    for (; (from = mv_next_address(packed, from, to, &number)) < to; from++)
        has_any |= note_address(number);
    return has_any;
}

static bool find_addresses(const mv_datatype *type, const char *packed, size_t bytes) {
    if (bytes < sizeof(uintptr_t) || !mv_may_hold_addresses(type))
        return false;
    size_t element = type->basic ? (size_t)type->basic->size : 1;
    size_t most = element != 1 && element != sizeof(uintptr_t) ? SCANNED_OF_NUMBERS
                  : travel.is_thorough                         ? bytes
                                                               : SCANNED_OF_BYTES;
    bool has_any = scan(packed, 0, bytes > 2 * most ? most : bytes);
    return (bytes > 2 * most && scan(packed, bytes - most, bytes)) || has_any;
}

static void look_at(const mv_datatype *type, char *packed, size_t bytes) {
    if (mv_self && !find_addresses(type, packed, bytes))
        mv_look_for_recast_addresses(type, packed, bytes);
}

/* The origin's own address of a global, which has never left its rank, is as suspect. */
static MPI_Aint look_at_displacement(const mv_call *call, const mv_rank *target, MPI_Aint displacement) {
    if (target != call->rank)
        note_address((uintptr_t)displacement);
    return displacement;
}

static void look_at_cell(char *cell, uintptr_t number) {
    (void)cell;
    note_address(number);
}

void mv_travel_begin(void) {
    static const mv_address_filter filter = {.leaving = look_at, .displacement = look_at_displacement};
    travel = (__typeof__(travel)){.is_thorough = mv_the_driver.ordering->is_thorough()};
    mv_detours_begin();
    mv_filter_of_addresses = mv_settings.replays ? mv_apart_begin() : mv_settings.setup.size > 1 ? &filter : NULL;
    mv_shared_cells_begin(!mv_filter_of_addresses ? NULL : mv_settings.replays ? mv_apart_note_cell : look_at_cell);
}

/* The first few, ever fewer of the rest, and those that make other calls than any before. */
static bool is_worth_a_replay(void) {
    uint64_t count = ++mv_search->with_addresses;
    bool is_novel = mv_search->novelties < MOST_NOVELTIES && mv_is_news(&mv_search->travels, travel.sum_of_sites | 1);
    mv_search->novelties += is_novel;
    return is_novel || count <= FIRST_SUSPECTED || mv_is_power_of(count, FIRST_SUSPECTED);
}

bool mv_addresses_have_travelled(void) {
    return travel.has_data || travel.has_function || mv_has_seen_detour();
}

void mv_travel_end(void) {
    if (!mv_addresses_have_travelled())
        return;
    mv_search->totals.bounds |= mv_has_seen_detour() ? MV_BOUND_REPLAYS : 0;
    if (!is_worth_a_replay()) {
        mv_search->totals.bounds |= MV_BOUND_REPLAYS;
        return;
    }
    mv_suspect(MV_CRASH, MV_LINE_APART, 0);
    if (travel.has_function)
        mv_suspect(MV_PORTABILITY, MV_LINE_APART, 0);
}
