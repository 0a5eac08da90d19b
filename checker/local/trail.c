#include "checker/local/trail.h"

#include "checker/local/attempt.h"
#include "checker/schedule/schedule.h"

#include <string.h>

struct mv_trail {
    const mv_trail *before;
    mv_line_kind kind; /* MV_LINE_KINDS in a detour */
    int count;
    int numbers[];
};

/* It stands in the place of a step's numbers. */
typedef struct detour {
    mv_route from, to;
} detour;

typedef struct step {
    const mv_trail *made;
    int later_shift; /* of the numbers of calls, by the detours that begin after it */
} step;

const mv_trail *mv_trail_extend(const mv_trail *trail, mv_line_kind kind, const int *numbers, int count) {
    MV_IN_ATTEMPTS_HEAP;
    mv_trail *longer = mv_alloc(sizeof *longer + (size_t)count * sizeof *numbers);
    *longer = (mv_trail){trail, kind, count};
    memcpy(longer->numbers, numbers, (size_t)count * sizeof *numbers);
    return longer;
}

const mv_trail *mv_trail_reroute(const mv_trail *trail, mv_route from, mv_route to) {
    int numbers[sizeof(detour) / sizeof(int)];
    memcpy(numbers, &(detour){from, to}, sizeof numbers);
    return mv_trail_extend(trail, MV_LINE_KINDS, numbers, (int)MV_COUNT_OF(numbers));
}

static void add_line(const mv_trail *made, int rank, int shift) {
    int number = made->numbers[0] + (made->kind == MV_LINE_RECEIVE ? 0 : shift);
    mv_line *line = mv_copy(&(mv_line){made->kind, rank, .number = number}, sizeof *line);
    for (int i = 1; i < made->count; i++)
        MV_PUSH(line->values, made->numbers[i]);
    mv_schedule_add(line);
}

void mv_trail_steer(const mv_trail *trail, int rank) {
    MV_ARRAY(step) steps = {0};
    MV_ARRAY(detour) coming = {0};
    int shift = 0;
    while (true) {
        int at = 0;
        while (at < coming.count && coming.items[at].from.trail != trail)
            at++;
        if (at < coming.count) {
            shift += coming.items[at].to.calls - coming.items[at].from.calls;
            trail = coming.items[at].to.trail;
            coming.items[at] = coming.items[--coming.count];
            continue;
        }
        if (!trail)
            break;
        if (trail->kind == MV_LINE_KINDS) {
            MV_PUSH(coming, (detour){0});
            memcpy(&coming.items[coming.count - 1], trail->numbers, sizeof(detour));
        } else {
            MV_PUSH(steps, (step){trail, shift});
        }
        trail = trail->before;
    }
    mv_schedule_begin_steering();
    for (int i = steps.count - 1; i >= 0; i--)
        add_line(steps.items[i].made, rank, shift - steps.items[i].later_shift);
}
