#include "coll/ports.h"

#include "mpi_model/driver.h"
#include "mpi_model/packing.h"

/* Where the block would lie, if the port's span were the program's buffer itself; NULL if that has gaps. */
static char *original_by(const mv_plan_port *port, mv_span block) {
    char *run = mv_data_as_run(&port->data);
    return run && mv_span_holds(block, port->span.start) ? mv_offset(run, block.start - port->span.start) : NULL;
}

static bool overlaps(const mv_data *data, const char *start, MPI_Count bytes) {
    MPI_Aint low, high;
    mv_data_span(data, &low, &high);
    return mv_offset(data->address, low) < start + bytes && start < mv_offset(data->address, high);
}

char *mv_ports_original_of(mv_span block, const mv_plan_port *ports, int count, bool *is_output) {
    const mv_plan_port *first = NULL, *end = ports + count;
    for (const mv_plan_port *port = ports; port < end; port++)
        if (mv_span_holds(block, port->span.start) && (!first || port->written > first->written))
            first = port;
    char *original = first ? original_by(first, block) : NULL;
    if (!original || !mv_the_driver.can_reach(original, (size_t)block.bytes))
        return NULL;
    MPI_Count covered = 0;
    for (const mv_plan_port *port = ports; port < end; port++) {
        if (original_by(port, block) == original)
            covered += port->written == first->written ? port->span.bytes : 0;
        else if ((port->written || first->written) && overlaps(&port->data, original, block.bytes))
            return NULL;
    }
    *is_output = first->written;
    return covered == block.bytes ? original : NULL;
}
