#include "tests/fuzz/support/harness.h"

#include "sim/platform/profile_file.h"
#include "support/text_file.h"

#include <math.h>

/* The size chooses the kind. */
void mv_fuzz(const mv_fuzz_input *input) {
    g_auto(GStrv) lines = mv_read_lines("profile", input->path);
    mv_time_profile *profile = mv_time_profile_parse((mv_profile_kind)(input->size % 4), input->path, 1, lines, "");
    double last = 0;
    for (guint i = 0; i < profile->events->len; i++) {
        mv_profile_event event = g_array_index(profile->events, mv_profile_event, i);
        g_assert_true(isfinite(event.time) && event.time >= last && isfinite(event.value) && event.value >= 0);
        last = event.time;
    }
    g_assert_true(profile->period == 0 || profile->period >= last);
    mv_time_profile_free(profile);
}
