#include "tests/fuzz/support/harness.h"

#include "cli/simulation/calibrated_job.h"

#include <math.h>

void mv_fuzz(const mv_fuzz_input *input) {
    mv_calibration calibration = mv_calibration_read(input->path);
    double bandwidth = mv_calibrated_link_bandwidth(&calibration), latency = mv_calibrated_link_latency(&calibration);
    g_assert_true(isfinite(bandwidth) && bandwidth > 0 && isfinite(latency) && latency > 0);
}
