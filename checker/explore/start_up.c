#include "checker/explore/start_up.h"

#include "checker/explore/choices.h"
#include "host/host.h"
#include "host/registers.h"
#include "host/scripts/python_frames.h"
#include "mpi_model/call.h"

static struct {
    bool is_on;
    MV_ARRAY(int) stopped;
} start_up;

void mv_start_up_begin(void) {
    start_up = (typeof(start_up)){.is_on = mv_python && !mv_python->is_late};
}

bool mv_is_starting_up(void) {
    return start_up.is_on;
}

/* Importing mpi4py makes these calls, and other imports follow. */
static bool is_preliminary(mv_function function) {
    return function == MV_FN_INIT || function == MV_FN_INIT_THREAD || function == MV_FN_COMM_SET_ERRHANDLER;
}

void mv_start_up_at_call(void) {
    if (start_up.is_on && !is_preliminary(mv_self->call->origin.function))
        mv_start_up_wait();
}

void mv_start_up_wait(void) {
    if (!start_up.is_on || mv_host_is_visiting())
        return;
    mv_registers at_entry = mv_entry_registers;
    MV_PUSH(start_up.stopped, mv_self->id);
    mv_host_yield();
    mv_entry_registers = at_entry;
}

void mv_start_up_end(void) {
    start_up.is_on = false;
    for (int i = 0; i < start_up.stopped.count; i++)
        mv_make_runnable(start_up.stopped.items[i]);
}
