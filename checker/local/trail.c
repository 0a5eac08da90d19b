#include "checker/local/trail.h"

#include "checker/local/attempt.h"
#include "checker/schedule/schedule.h"

#include <string.h>

struct mv_trail {
    const mv_trail *before;
    mv_line_kind kind;
    int count;
    int numbers[];
};

const mv_trail *mv_trail_extend(const mv_trail *trail, mv_line_kind kind, const int *numbers, int count) {
    MV_IN_ATTEMPTS_HEAP;
    mv_trail *longer = mv_alloc(sizeof *longer + (size_t)count * sizeof *numbers);
    *longer = (mv_trail){trail, kind, count};
    memcpy(longer->numbers, numbers, (size_t)count * sizeof *numbers);
    return longer;
}

void mv_trail_steer(const mv_trail *trail, int rank) {
    MV_ARRAY(const mv_trail *) steps = {0};
    for (; trail; trail = trail->before)
        MV_PUSH(steps, trail);
    mv_schedule_begin_steering();
    while (steps.count > 0) {
        const mv_trail *step = steps.items[--steps.count];
        mv_line *line = mv_copy(&(mv_line){step->kind, rank, .number = step->numbers[0]}, sizeof *line);
        for (int i = 1; i < step->count; i++)
            MV_PUSH(line->values, step->numbers[i]);
        mv_schedule_add(line);
    }
}
