/* Matching, under a driver that carries each message at once. */
#include "base/alloc.h"
#include "mpi_model/creation.h"
#include "mpi_model/inbox.h"
#include "tests/seeded.h"
#include "tests/unit/unit.h"

enum { RANKS = 3 };

static bool puts_off_wildcards;

static void carry(mv_message *message) {
    mv_message_deliver(message);
    mv_message_release(message);
    mv_message_arrive(message);
}

static bool may_match(mv_receive *receive, mv_message *message) {
    (void)message;
    return !puts_off_wildcards || receive->pattern.source != MPI_ANY_SOURCE;
}

static void ignore_wake(mv_rank *rank) {
    (void)rank;
}

static mv_inbox *fresh_inbox(bool puts_off) {
    static const mv_driver driver = {
        .send = carry, .may_match = may_match, .withdrawn = mv_inbox_settle, .wake = ignore_wake};
    puts_off_wildcards = puts_off;
    mv_world_create(&(mv_setup){.size = RANKS}, &driver, &mv_no_costs);
    return mv_context_inbox(mv_world.context, 0, MV_LANE_USER);
}

static mv_operation *send(mv_inbox *inbox, int source, int tag, mv_send_mode mode) {
    static const mv_origin origin;
    mv_operation *operation = MV_NEW(mv_operation);
    mv_message *message = mv_message_new(inbox, (mv_envelope){source, tag}, 0, true);
    *operation = (mv_operation){.rank = &mv_world.ranks[source], .origin = &origin};
    message->mode = mode;
    mv_message_send(message, operation);
    return operation;
}

static mv_receive *post(mv_inbox *inbox, int source, int tag) {
    mv_receive *receive = MV_NEW(mv_receive);
    *receive = (mv_receive){.operation.rank = inbox->owner, .inbox = inbox, .pattern = {source, tag}};
    mv_receive_post(receive);
    return receive;
}

/* The oracle is the pair of lists, searched from the front, by which the standard explains matching. */
static void matches_as_two_plain_lists_do(void) {
    enum { STEPS = 60 };
    for (uint64_t seed = 0; seed < 300; seed++) {
        uint64_t state = seed;
        mv_inbox *inbox = fresh_inbox(false);
        mv_message *messages[STEPS] = {NULL};
        mv_receive *receives[STEPS] = {NULL};
        for (int step = 0; step < STEPS; step++) {
            if (mv_draw(&state, 0, 1)) {
                messages[step] =
                    send(inbox, mv_draw(&state, 0, RANKS - 1), mv_draw(&state, 0, 2), MV_STANDARD)->message;
            } else {
                int source = mv_draw(&state, 0, RANKS);
                receives[step] =
                    post(inbox, source == RANKS ? MPI_ANY_SOURCE : source, mv_draw(&state, MPI_ANY_TAG, 2));
            }
            for (int earlier = 0; earlier < step; earlier++) {
                mv_message **message = &messages[messages[step] ? step : earlier];
                mv_receive **receive = &receives[messages[step] ? earlier : step];
                if (*message && *receive && mv_pattern_fits((*receive)->pattern, (*message)->envelope)) {
                    CU_ASSERT_PTR_EQUAL((*receive)->message, *message);
                    *message = NULL;
                    *receive = NULL;
                }
            }
            CU_ASSERT((!messages[step] || !messages[step]->taken) && (!receives[step] || !receives[step]->message));
        }
    }
}

static void a_pending_wildcard_holds_later_receives_back(void) {
    mv_inbox *inbox = fresh_inbox(true);
    mv_receive *any = post(inbox, MPI_ANY_SOURCE, 0), *named = post(inbox, 1, 0);
    mv_message *from_one = send(inbox, 1, 0, MV_STANDARD)->message, *from_two = send(inbox, 2, 0, MV_STANDARD)->message;
    CU_ASSERT(!named->message && !mv_inbox_offer(inbox, named->pattern, named, 1));
    CU_ASSERT_PTR_EQUAL(mv_inbox_offer(inbox, any->pattern, any, 1), from_one);
    mv_inbox_match(any, from_two);
    CU_ASSERT(any->message == from_two && named->message == from_one);
}

static void a_synchronous_send_ends_by_match_or_cancel(void) {
    mv_inbox *inbox = fresh_inbox(false);
    mv_operation *first = send(inbox, 1, 0, MV_SYNCHRONOUS), *second = send(inbox, 1, 0, MV_SYNCHRONOUS);
    CU_ASSERT(!mv_operation_done(first) && !mv_operation_done(second));
    mv_operation_cancel(first);
    CU_ASSERT(first->cancelled && mv_operation_done(first));
    CU_ASSERT_PTR_EQUAL(post(inbox, 1, 0)->message, second->message);
    mv_operation_cancel(second);
    CU_ASSERT(!second->cancelled && mv_operation_done(second));
}

/* Searching lists would take 10^10 steps here. */
static void a_hundred_thousand_receives_match_in_reverse(void) {
    enum { MANY = 100000 };
    mv_inbox *inbox = fresh_inbox(false);
    int right = 0;
    for (int tag = 0; tag < MANY; tag++)
        post(inbox, tag % 2 ? 1 : MPI_ANY_SOURCE, tag);
    for (int tag = MANY - 1; tag >= 0; tag--)
        right += send(inbox, 1, tag, MV_STANDARD)->message->receive->pattern.tag == tag;
    CU_ASSERT(right == MANY && inbox->queues.count == 0);
}

CU_TestInfo mv_matching_tests[] = {
    {"matches as two plain lists do", matches_as_two_plain_lists_do},
    {"a pending wildcard holds later receives back", a_pending_wildcard_holds_later_receives_back},
    {"a synchronous send ends by match or cancel", a_synchronous_send_ends_by_match_or_cancel},
    {"100,000 receives match in reverse", a_hundred_thousand_receives_match_in_reverse},
    CU_TEST_INFO_NULL,
};
