#include "checker/spin/script_loops.h"

#include "checker/settings.h"
#include "checker/state.h"
#include "host/callers.h"
#include "host/scripts/places.h"
#include "host/scripts/python_frames.h"
#include "mpi_model/call.h"

#include <limits.h>
#include <string.h>

/* A loop that changes its state counts as a wait after so many misses, if it polls for nothing else. */
enum { MISSES_OF_A_WAIT = 16 };

static struct {
    mv_map by_line;
    const void *latest;
    int in_a_row; /* polls for that subject */
} loops;

void mv_script_loops_begin(void) {
    loops = (typeof(loops)){0};
}

static uint64_t own_line(void) {
    return mv_origin_place(&mv_self->call->origin);
}

static void note(mv_script_loop loop) {
    mv_map_put(&loops.by_line, own_line(), (void *)(uintptr_t)loop);
}

void mv_script_loop_waits(void) {
    if (mv_python)
        note(MV_HAS_WAITED);
}

static bool is_in_futures(void) {
    const void *line = mv_script_line_among(mv_self->call->origin.callers);
    return line && strstr(mv_script_place_at(line)->file, "/mpi4py/futures/");
}

mv_script_loop mv_script_loop_of(const void *subject, long misses) {
    if (!mv_python || mv_settings.replays)
        return MV_NO_KNOWN_LOOP;
    if (is_in_futures())
        return MV_ONLY_WAITS;
    mv_script_loop loop = (mv_script_loop)(uintptr_t)mv_map_get(&loops.by_line, own_line());
    loops.in_a_row = misses > 0 && subject == loops.latest ? loops.in_a_row + 1 : 0;
    loops.latest = subject;
    if (loops.in_a_row == MISSES_OF_A_WAIT)
        note(MV_HAS_WAITED);
    else if (misses > 0 && loop == MV_NO_KNOWN_LOOP)
        note(MV_HAS_REPEATED);
    return loop;
}

bool mv_script_loop_may_end(mv_script_loop loop, int early_successes) {
    static const int limits[] = {
        [MV_NO_KNOWN_LOOP] = INT_MAX, [MV_HAS_REPEATED] = 2, [MV_HAS_WAITED] = 1, [MV_ONLY_WAITS] = 0};
    return early_successes < limits[loop];
}
