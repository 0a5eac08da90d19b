#include "dynamic/joining.h"

#include "coll/algorithms.h"

static bool is_spawning(const mv_call *call) {
    return call->origin.function != MV_FN_COMM_ACCEPT && call->origin.function != MV_FN_COMM_CONNECT;
}

/* The other group would wait for ever, or fail in MPI_Init. */
_Noreturn static void refuse_fault(const mv_call *call) {
    mv_unsupported(call, is_spawning(call) ? "a fault while processes are being spawned"
                                           : "a fault while two groups are being connected");
}

static mv_comm *meet(mv_call *call, mv_context *context, int side, int rank, mv_errhandler *errhandler) {
    mv_comm *comm = mv_comm_new(context, side, rank, errhandler);
    mv_plan *plan = mv_plan_new(call, comm, is_spawning(call) ? MV_FN_COMM_SPAWN : MV_FN_COMM_CONNECT);
    mv_add_exchange(plan, 0);
    if (mv_plan_launch(call, plan, (mv_launch){.form = MV_BLOCKING}) != MPI_SUCCESS)
        refuse_fault(call);
    return comm;
}

/* A plan that fails may go on, and so keeps its memory. */
static bool share(mv_call *call, mv_comm *local, int root, mv_contact *contact) {
    mv_contact *shared = mv_copy(contact, sizeof *contact);
    mv_plan *plan = mv_plan_new(call, local, call->origin.function);
    if (!is_spawning(call) && local->rank != root)
        ((mv_request *)plan)->purpose = "for the root of the call to reach the other group";
    mv_terms_set_root(mv_plan_terms(plan), root);
    mv_add_bcast(plan, (mv_span){(char *)shared, sizeof *shared}, root, (mv_traits){.method = MV_BINOMIAL});
    if (mv_plan_launch(call, plan, (mv_launch){.form = MV_BLOCKING}) != MPI_SUCCESS)
        return false;
    *contact = *shared;
    mv_free(shared);
    return true;
}

mv_comm *mv_join_groups(mv_call *call, mv_comm *local, int root, mv_contact *contact) {
    if (local->rank == root && !contact->context) {
        contact->error_class = mv_error_class_of(call->error);
        const char *reason = mv_error_reason(call->rank, call->error);
        contact->reason = mv_copy_text(reason ? reason : mv_error_class_text(contact->error_class));
    }
    if (!share(call, local, root, contact)) {
        if (contact->context)
            refuse_fault(call);
        return NULL;
    }
    if (contact->context)
        return meet(call, contact->context, contact->side, local->rank, local->errhandler);
    mv_fail(call, contact->error_class, "%s", contact->reason);
    return NULL;
}

mv_comm *mv_join_parents(mv_call *call, mv_errhandler *errhandler) {
    const mv_cohort *cohort = call->rank->cohort;
    return meet(call, cohort->with_parents, 1, call->rank->id - cohort->first, errhandler);
}
