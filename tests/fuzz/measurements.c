#include "tests/fuzz/support/harness.h"

#include "sim/calibrate/fitting.h"
#include "support/text_file.h"

#include <math.h>

void mv_fuzz(const mv_fuzz_input *input) {
    g_auto(GStrv) lines = mv_read_log("measurements", input->path);
    mv_measurements measurements = mv_measurements_parse(input->path, lines);
    mv_calibration calibration = mv_fit(&measurements);
    g_assert_true(calibration.network->len > 0);
    for (guint i = 0; i < calibration.network->len; i++) {
        const mv_piece *piece = &g_array_index(calibration.network, mv_piece, i);
        g_assert_true(isfinite(piece->fixed) && piece->fixed >= 0 && isfinite(1 / piece->per_byte));
    }
}
