#include "wire/choices.h"

#include <limits.h>
#include <string.h>

const mv_line_form mv_line_forms[MV_LINE_KINDS] = {
    [MV_LINE_RECEIVE] = {"receive", 4, 4, 1},   [MV_LINE_PROBE] = {"probe", 4, 4, 1},
    [MV_LINE_WAIT] = {"wait", 3, UINT_MAX, 1},  [MV_LINE_CANCEL] = {"cancel", 3, 3, 1},
    [MV_LINE_ABANDON] = {"abandon", 3, 3, 2},   [MV_LINE_NOTICE] = {"notice", 3, 3, 2},
    [MV_LINE_WHOLE] = {"whole", 2, 2, 1},       [MV_LINE_UNBUFFERED] = {"unbuffered", 2, 2, 1},
    [MV_LINE_POLLS] = {"polls", 2, 2, 1},       [MV_LINE_INTERRUPT] = {"interrupt", 3, UINT_MAX, 2},
    [MV_LINE_OTHER] = {"other", 2, 2, 2},       [MV_LINE_TRANSFER] = {"spoil", 3, 3, 2},
    [MV_LINE_DIE] = {"die", 4, 4, 2},           [MV_LINE_GRANT] = {"grant", 2, 2, 3},
    [MV_LINE_DELAY] = {"delay", 2, 2, 4},       [MV_LINE_POSTPONE] = {"postpone", 3, 3, 5},
    [MV_LINE_LEAVE] = {"leave", 2, 2, 5},       [MV_LINE_DEFER] = {"defer", 2, 2, 5},
    [MV_LINE_LOSE] = {"lose", 2, 2, 5},         [MV_LINE_UNORDERED] = {"unordered", 1, 1, 5},
    [MV_LINE_MACHINE] = {"machine", 3, 3, 5},   [MV_LINE_APART] = {"apart", 0, 0, 5},
    [MV_LINE_FIRST] = {"first", 1, 1, 5},       [MV_LINE_BLAME] = {"blame", 3, 3, 5},
    [MV_LINE_WATCH] = {"watch", 1, 1, 5},       [MV_LINE_BARE] = {"bare", 2, 2, 5},
    [MV_LINE_SPAWN] = {"spawn", 4, 4, 5},       [MV_LINE_TURN] = {"turn", 2, 2, 5},
    [MV_LINE_LATE] = {"late", 0, 0, 5},         [MV_LINE_ALTERNATE] = {"alternate", 0, 0, 5},
    [MV_LINE_SPURIOUS] = {"spurious", 0, 0, 5}, [MV_LINE_TIMEOUT] = {"timeout", 0, 0, 5},
    [MV_LINE_ZEROES] = {"zeroes", 0, 0, 5},
};

bool mv_names_thread(mv_line_kind kind, unsigned position) {
    return position == 0 || (position == 2 && (kind == MV_LINE_RECEIVE || kind == MV_LINE_PROBE));
}

mv_line_kind mv_line_kind_of(const char *line) {
    size_t length = strcspn(line, " ");
    mv_line_kind kind = 0;
    while (kind < MV_LINE_KINDS &&
           (strlen(mv_line_forms[kind].word) != length || strncmp(line, mv_line_forms[kind].word, length) != 0))
        kind++;
    return kind;
}
