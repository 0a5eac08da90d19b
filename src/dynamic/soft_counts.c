#include "dynamic/soft_counts.h"

#include "base/alloc.h"
#include "mpi_model/machine.h"

#include <stdbool.h>
#include <stdlib.h>

/* Whatever follows a mistake counts for nothing. */
static bool allows(const char *list, long number) {
    for (char *rest = (char *)list;; rest++) {
        const char *item = rest;
        long first = strtol(item, &rest, 10);
        if (rest == item)
            return false;
        long last = *rest == ':' ? strtol(rest + 1, &rest, 10) : first;
        long step = *rest == ':' ? strtol(rest + 1, &rest, 10) : 1;
        bool is_within = step > 0 ? first <= number && number <= last : last <= number && number <= first;
        if (step != 0 && is_within && ((__int128_t)number - first) % step == 0)
            return true;
        if (*rest != ',')
            return false;
    }
}

int mv_soft_count(const char *list, int most) {
    int ways[MV_PLACEMENTS] = {0}, count = 0; /* the largest, and then from the smallest up */
    for (int number = most; number > 0 && count == 0; number--)
        if (allows(list, number))
            ways[count++] = number;
    for (int number = 1; number < ways[0] && count < MV_PLACEMENTS; number++)
        if (allows(list, number))
            ways[count++] = number;
    if (count == 0)
        return allows(list, 0) ? 0 : -1;
    return ways[mv_trait_shown(MV_SOFT_SPAWN, count) % count];
}
