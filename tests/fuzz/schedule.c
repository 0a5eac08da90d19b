#include "tests/fuzz/support/harness.h"

#include "checker/coordinator/schedule_file.h"
#include "wire/choices.h"

#include <stdlib.h>
#include <string.h>

/* The checker trusts the kind and the rank of each choice. */
void mv_fuzz(const mv_fuzz_input *input) {
    mv_schedule schedule = mv_schedule_read(input->path);
    const mv_placement *placement = &schedule.subject.placement;
    long ranks = 0;
    for (guint i = 0; i < schedule.subject.sections->len; i++) {
        g_assert_nonnull(mv_section_at(schedule.subject.sections, i)->arguments[0]);
        ranks += mv_section_at(schedule.subject.sections, i)->ranks;
    }
    g_assert_true(ranks == placement->host_of->len || (ranks == 0 && schedule.subject.sections->len == 1));
    for (guint rank = 0; rank < placement->host_of->len; rank++)
        g_assert_nonnull(mv_host_of_rank(placement, rank));
    for (guint i = 0; i < schedule.choices->len; i++) {
        const char *line = schedule.choices->pdata[i];
        g_assert_true(mv_line_kind_of(line) < MV_LINE_KINDS);
        g_assert_true(strtoul(line + strcspn(line, " "), NULL, 10) < placement->host_of->len);
    }
}
