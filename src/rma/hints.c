#include "rma/hints.h"

#include <string.h>

/* True if it sets the flag. */
static bool take_flag(const mv_info *info, const char *key, bool *flag) {
    const char *value = mv_info_get(info, key);
    if (!value || (strcmp(value, "true") != 0 && strcmp(value, "false") != 0))
        return false;
    return *flag = strcmp(value, "true") == 0;
}

void mv_window_hints_take(mv_window_hints *hints, const mv_info *info, const mv_origin *call) {
    bool promises = hints->calls++ == 0;
    promises |= take_flag(info, "no_locks", &hints->no_locks);
    promises |= take_flag(info, "same_size", &hints->same_size);
    promises |= take_flag(info, "same_disp_unit", &hints->same_unit);
    take_flag(info, "alloc_shared_noncontig", &hints->may_lie_apart);
    if (promises)
        hints->given = *call;
    const char *ops = mv_info_get(info, "accumulate_ops");
    if (ops)
        hints->mixing = strcmp(ops, "same_op_no_op") == 0 ? MV_SAME_OP_OR_NO_OP
                        : strcmp(ops, "same_op") == 0     ? MV_SAME_OP
                                                          : MV_ANY_OPS;
}
