#include "checker/local/attempt.h"

#include "base/text.h"
#include "checker/state.h"
#include "coll/lone_construction.h"
#include "host/host.h"

#include <string.h>
#include <sys/mman.h>
#include <time.h>

mv_attempt *mv_the_attempt;

static size_t reserved;

void mv_attempt_begin(double deadline, size_t most_bytes) {
    size_t head = (sizeof(mv_attempt) + MV_PAGE - 1) / MV_PAGE * MV_PAGE;
    reserved = (size_t)1 << 38;
    mv_the_attempt = mv_reserve(&reserved);
    if (!mv_the_attempt || reserved <= head)
        mv_die("no room for a certificate");
    mv_heap_init(&mv_the_attempt->heap, (char *)mv_the_attempt + head, reserved - head);
    mv_the_attempt->is_quiet = true;
    mv_the_attempt->deadline = deadline;
    mv_the_attempt->most_bytes = MV_MIN(most_bytes, reserved / 4);
}

void mv_attempt_end(void) {
    mv_heap_reset(&mv_the_attempt->heap);
    munmap(mv_the_attempt, reserved);
    mv_the_attempt = NULL;
}

void mv_attempt_fail(const char *why, bool is_lead) {
    if (mv_the_attempt->failure)
        return;
    MV_IN_ATTEMPTS_HEAP;
    mv_the_attempt->failure = mv_copy_text(why);
    mv_the_attempt->is_lead = is_lead;
}

bool mv_attempt_goes_on(void) {
    if (mv_search->interrupted ||
        (mv_the_attempt->most_states && mv_the_attempt->states >= mv_the_attempt->most_states) ||
        mv_host_real_seconds(CLOCK_MONOTONIC) > mv_the_attempt->deadline ||
        mv_region_used(&mv_the_attempt->heap.region) > mv_the_attempt->most_bytes)
        mv_attempt_fail("a rank has too many states", false);
    return !mv_the_attempt->failure;
}

/* Their effects on other ranks are no facts, or depend on more than those. */
static bool is_beyond(const char *name) {
    static const char *const parts[] = {"MPIX_",
                                        "MPI_Win_",
                                        "MPI_File_",
                                        "MPI_Cancel",
                                        "MPI_Grequest",
                                        "MPI_Psend",
                                        "MPI_Precv",
                                        "MPI_Intercomm",
                                        "MPI_Isendrecv",
                                        "MPI_Session",
                                        "MPI_Buffer",
                                        "MPI_Comm_attach_buffer",
                                        "MPI_Request_get_status_",
                                        "MPI_T_",
                                        "MPI_Comm_spawn",
                                        "MPI_Comm_connect",
                                        "MPI_Open_port",
                                        "MPI_Publish_name",
                                        "MPI_Unpublish_name",
                                        "MPI_Lookup_name",
                                        "MPI_Rsend",
                                        "MPI_Irsend",
                                        "MPI_Mprobe",
                                        "MPI_Improbe",
                                        "MPI_Comm_create_group",
                                        "MPI_Comm_create_from"};
    for (size_t i = 0; i < MV_COUNT_OF(parts); i++)
        if (strncmp(name, parts[i], strlen(parts[i])) == 0)
            return true;
    return false;
}

/* Where the members wait for each other, these pass pointers into the model. */
static bool needs_other_members(mv_function function) {
    bool may_be_alone = function == MV_FN_CART_CREATE || function == MV_FN_CART_SUB || function == MV_FN_GRAPH_CREATE ||
                        function == MV_FN_DIST_GRAPH_CREATE_ADJACENT || function == MV_FN_COMM_CREATE;
    return function == MV_FN_DIST_GRAPH_CREATE || (may_be_alone && !mv_constructs_alone());
}

bool mv_attempt_covers(const mv_call *call) {
    static bool is_covered[MV_FUNCTIONS];
    mv_function function = call->origin.function;
    is_covered[function] = is_covered[function] || !is_beyond(mv_origin_name(&call->origin));
    if (!is_covered[function] || needs_other_members(function))
        mv_attempt_fail(mv_format("the program calls %s", mv_origin_name(&call->origin)), false);
    return !mv_the_attempt->failure;
}
