#include "runtime/masks.h"

#include "host/scripts/python_frames.h"

#include <string.h>

enum { MOST_MASKS = MV_MOST_OUTPUTS + 32 };

static struct {
    mv_range ranges[MOST_MASKS];
    void *kept[MOST_MASKS];
    int count;
} masks;

void mv_mask_leftovers(const mv_wait *wait) {
    masks.count = mv_python ? mv_python_counters(masks.ranges, MOST_MASKS - MV_MOST_OUTPUTS) : 0;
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
