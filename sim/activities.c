#include "sim/activities.h"

#include "runtime/job.h"
#include "sim/fluid.h"
#include "sim/platform.h"

typedef struct kernel {
    void (*start_flow)(double now, const mv_haul *haul, mv_activity *activity);
    void (*start_computation)(double now, int host, double flops, mv_activity *activity);
    void (*start_disk_work)(double now, const mv_disk *disk, bool writes, double bytes, mv_activity *activity);
    void (*cancel)(double now, mv_activity *activity);
    void (*advance)(double *now, double limit);
} kernel;

static void start_flow_in_simgrid(double now, const mv_haul *haul, mv_activity *activity) {
    mv_platform_start_flow(now, haul->source, haul->destination, haul->bytes, activity);
}

static const kernel fluid = {mv_fluid_start_flow, mv_fluid_start_computation, mv_fluid_start_disk_work, mv_fluid_cancel,
                             mv_fluid_advance};
static const kernel simgrid = {start_flow_in_simgrid, mv_platform_start_computation, mv_platform_start_disk_work,
                               mv_platform_cancel, mv_platform_advance};

static struct {
    const kernel *kernel;
    long under_way;
} activities;

void mv_activities_configure(void) {
    activities.kernel = mv_job_text("needs-simgrid-kernel") ? &simgrid : &fluid;
}

void mv_activity_start_flow(double now, const mv_haul *haul, mv_activity *activity) {
    activities.kernel->start_flow(now, haul, activity);
    activities.under_way++;
}

void mv_activity_start_computation(double now, int host, double flops, mv_activity *activity) {
    activities.kernel->start_computation(now, host, flops, activity);
    activities.under_way++;
}

void mv_activity_start_disk_work(double now, const mv_disk *disk, bool writes, double bytes, mv_activity *activity) {
    activities.kernel->start_disk_work(now, disk, writes, bytes, activity);
    activities.under_way++;
}

void mv_activity_cancel(double now, mv_activity *activity) {
    activities.kernel->cancel(now, activity);
    activities.under_way--;
}

void mv_activity_ended(void) {
    activities.under_way--;
}

bool mv_activities_are_under_way(void) {
    return activities.under_way > 0;
}

/* With nothing under way, the kernel's clock catches up when the next activity starts. */
void mv_activities_advance(double *now, double limit) {
    if (activities.under_way > 0)
        activities.kernel->advance(now, limit);
    else
        *now = limit;
}
