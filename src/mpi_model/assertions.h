/* What a member of a communicator has promised with the standard's hints mpi_assert_..., for its point-to-point calls.
 */
#ifndef MV_ASSERTIONS_H
#define MV_ASSERTIONS_H

#include "mpi_model/origin.h"

typedef enum mv_assertion {
    MV_NO_ANY_TAG,
    MV_NO_ANY_SOURCE,
    MV_EXACT_LENGTH,
    MV_ALLOW_OVERTAKING,
    MV_ASSERTION_COUNT
} mv_assertion;

/* Those that were in force when an operation started. */
typedef struct mv_asserted {
    unsigned bits : MV_ASSERTION_COUNT;
    unsigned updates : 28; /* calls of MPI_Comm_set_info, which is collective, so that all members count alike */
} mv_asserted;

typedef struct mv_assertions {
    mv_asserted now;
    mv_origin made_by[MV_ASSERTION_COUNT];
} mv_assertions;

static inline const char *mv_assertion_key(mv_assertion assertion) {
    static const char *const keys[] = {"mpi_assert_no_any_tag", "mpi_assert_no_any_source", "mpi_assert_exact_length",
                                       "mpi_assert_allow_overtaking"};
    return keys[assertion];
}

/* `assertions` may be NULL. */
static inline mv_asserted mv_asserted_now(const mv_assertions *assertions) {
    return assertions ? assertions->now : (mv_asserted){0};
}

static inline bool mv_asserts(mv_asserted asserted, mv_assertion assertion) {
    return asserted.bits >> assertion & 1;
}

/* Whether a message, and a receive or probe that fits it, are free of the rule that messages do not overtake. The hint
 * speaks of the whole communicator, so one end's word is enough, unless an update lies between the two. */
static inline bool mv_order_is_waived(mv_asserted sent, mv_asserted asked) {
    bool by_sender = mv_asserts(sent, MV_ALLOW_OVERTAKING), by_receiver = mv_asserts(asked, MV_ALLOW_OVERTAKING);
    return sent.updates == asked.updates ? by_sender || by_receiver : by_sender && by_receiver;
}

#endif
