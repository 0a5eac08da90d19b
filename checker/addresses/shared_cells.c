#include "checker/addresses/shared_cells.h"

#include "audit/plain_accesses.h"
#include "checker/addresses/scan.h"
#include "mpi_model/call.h"
#include "mpi_model/observer.h"

typedef struct store {
    const mv_rank *rank;
    char *start;
    size_t bytes;
} store;

static struct {
    void (*found)(char *cell, uintptr_t number);
    bool listens;
    MV_ARRAY(store) stores; /* since each rank's latest call */
} cells;

/* A store is told before it is made, so the memory is read later. */
static void scan_stores(const mv_call *call) {
    int kept = 0;
    for (const store *each = cells.stores.items; each < cells.stores.items + cells.stores.count; each++) {
        uintptr_t number;
        if (each->rank != call->rank) {
            cells.stores.items[kept++] = *each;
            continue;
        }
        for (size_t at = 0; (at = mv_next_address(each->start, at, each->bytes, &number)) < each->bytes; at++)
            cells.found(each->start + at, number);
    }
    cells.stores.count = kept;
}

static void note_store(char *start, size_t bytes) {
    static const mv_observer observer = {.call_began = scan_stores};
    if (!cells.listens)
        mv_observe(&observer);
    cells.listens = true;
    MV_PUSH(cells.stores, (store){mv_self, start, bytes});
}

void mv_shared_cells_begin(void (*found)(char *cell, uintptr_t number)) {
    cells = (__typeof__(cells)){.found = found};
    mv_hears_of_shared_store = found ? note_store : NULL;
}
