#include "tests/fuzz/support/harness.h"

#include "sim/calibrate/published.h"

void mv_fuzz(const mv_fuzz_input *input) {
    g_autoptr(GPtrArray) tables = mv_published_read(input->path);
    g_assert_true(tables->len > 0);
    for (guint i = 0; i < tables->len; i++) {
        const GArray *points = ((const mv_published *)tables->pdata[i])->points;
        for (guint j = 1; j < points->len; j++)
            g_assert_true(g_array_index(points, mv_published_point, j - 1).bytes <
                          g_array_index(points, mv_published_point, j).bytes);
    }
}
