#include "audit/rules.h"

#include "mpi_model/observer.h"

/* Each line names an mv_observer of this folder. Where several rules report at one event, they do so in this order. */
#define RULES(X)                         \
    X(mv_unset_memory_rule, MV_STRICT)   \
    X(mv_argument_rule, MV_STRICT)       \
    X(mv_type_rule, MV_STRICT)           \
    X(mv_target_type_rule, MV_STRICT)    \
    X(mv_freed_request_rule, MV_STRICT)  \
    X(mv_lifetime_rule, MV_STRICT)       \
    X(mv_scope_rule, MV_STRICT)          \
    X(mv_early_load_rule, MV_STRICT)     \
    X(mv_buffer_rule, MV_STRICT)         \
    X(mv_assertion_rule, MV_STRICT)      \
    X(mv_collective_rule, MV_STRICT)     \
    X(mv_race_rule, MV_STRICT)           \
    X(mv_epoch_rule, MV_STRICT)          \
    X(mv_window_promise_rule, MV_STRICT) \
    X(mv_window_memory_rule, MV_STRICT)  \
    X(mv_unfreed_window_rule, MV_STRICT) \
    X(mv_file_rule, MV_STRICT)           \
    X(mv_limit_rule, MV_STRICT)          \
    X(mv_leak_rule, MV_STRICT)           \
    X(mv_plain_access_rule, MV_STRICT)   \
    X(mv_shared_host_rule, MV_LENIENT)   \
    X(mv_lenient_unfreed_window_rule, MV_LENIENT)

#define DECLARE(observer, strictness) extern const mv_observer observer;
RULES(DECLARE)

#define LIST(observer, strictness) {&(observer), strictness},
static const struct {
    const mv_observer *observer;
    mv_strictness strictness;
} rules[] = {RULES(LIST)};

void mv_audit_begin(mv_strictness strictness) {
    for (size_t i = 0; i < MV_COUNT_OF(rules); i++)
        if (rules[i].strictness == strictness)
            mv_observe(rules[i].observer);
}
