#include "sim/machine.h"

#include "sim/costs.h"
#include "sim/courses.h"
#include "sim/fitted_network.h"
#include "sim/nodes.h"
#include "sim/ping_pongs.h"
#include "sim/platform.h"

void mv_simulated_machine_load(const char *const *host_names) {
    mv_costs_configure();
    mv_courses_configure();
    mv_ping_pongs_load();
    mv_platform_load(host_names, mv_fitted_network_apply);
    mv_nodes_load();
}
