/* The protocol of a driver that explores orders. A lock is a token for each member. One who shares takes its own, and
 * one who excludes takes all; so those who share are in no order among themselves. */
#include "mpi_model/token.h"
#include "rma/protocol.h"

static void lock(void **state, const mv_window *window, int target, bool excludes) {
    (void)target;
    int me = window->comm->rank, size = mv_window_size(window);
    if (!*state)
        *state = MV_NEW_ARRAY(mv_inbox *, size);
    mv_inbox **tokens = *state;
    for (int member = excludes ? 0 : me; member < (excludes ? size : me + 1); member++) {
        mv_operation asking = mv_lock_request();
        if (!tokens[member])
            tokens[member] = mv_token_new(window->comm, true);
        mv_token_ask(tokens[member], window->comm, &asking);
        mv_await_one(&asking);
    }
}

static void unlock(void *state, const mv_window *window, int target, bool excludes) {
    (void)target;
    mv_inbox **tokens = state;
    int me = window->comm->rank;
    for (int member = excludes ? 0 : me; member < (excludes ? mv_window_size(window) : me + 1); member++)
        mv_token_give(tokens[member]);
}

static void carry(mv_operation *operation, const mv_window *window, int target, MPI_Count out, MPI_Count back) {
    (void)operation, (void)window, (void)target, (void)out, (void)back;
}

static void watch_memory(void) {
    mv_the_driver.ordering->give_way();
}

const mv_rma_protocol mv_rma_by_tokens = {
    lock, unlock, carry, watch_memory, .flushes_to_wait = 1, .orders_accesses = true};
