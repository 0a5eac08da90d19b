#include "runtime/masks.h"

#include "host/registers.h"
#include "host/scripts/python_frames.h"
#include "mpi_model/call.h"

#include <string.h>

enum { MOST_MASKS = MV_MOST_OUTPUTS + 48 };

static struct {
    mv_range ranges[MOST_MASKS];
    void *kept[MOST_MASKS];
    int count;
} masks;

/* At a later call, mpi4py may hold on its stack what a poll has given. */
static int list_for_python(bool is_poll) {
    int count = mv_python_counters(masks.ranges, MOST_MASKS - MV_MOST_OUTPUTS - 1);
    masks.ranges[count] = mv_python_binding_stack(mv_self->call->origin.site, mv_entry_registers.stack_pointer);
    return count + (is_poll && masks.ranges[count].bytes > 0);
}

void mv_mask_leftovers(const mv_wait *wait) {
    masks.count = mv_python ? list_for_python(wait != NULL) : 0;
    for (int i = 0; wait && i < MV_MOST_OUTPUTS; i++)
        if (wait->outputs[i].start)
            masks.ranges[masks.count++] = (mv_range){wait->outputs[i].start, wait->outputs[i].bytes};
    for (int i = 0; i < masks.count; i++) {
        masks.kept[i] = mv_copy(masks.ranges[i].start, masks.ranges[i].bytes);
        memset(masks.ranges[i].start, 0, masks.ranges[i].bytes);
    }
}

/* Backwards, since they may overlap. */
void mv_unmask_leftovers(void) {
    for (int i = masks.count - 1; i >= 0; i--) {
        memcpy(masks.ranges[i].start, masks.kept[i], masks.ranges[i].bytes);
        mv_free(masks.kept[i]);
    }
}
