/* The members of a collective agree on the call, its root, its op and the amounts of data. */
#include "base/text.h"
#include "coll/terms.h"
#include "mpi_model/describe.h"
#include "mpi_model/elements.h"
#include "mpi_model/finding.h"
#include "mpi_model/observer.h"

typedef struct mv_agreement {
    int count;
    const mv_terms *root;
    const mv_terms *entered[];
} mv_agreement;

_Noreturn static void halt_on_conflict(const mv_terms *mine, const mv_terms *theirs, const char *message,
                                       const char *note) {
    bool has_fence = mine->family == MV_FN_WIN_FENCE || theirs->family == MV_FN_WIN_FENCE;
    mv_finding *finding = mv_finding_new(has_fence ? MV_RMA_EPOCH : MV_COLLECTIVE_MISMATCH, "%s", message);
    mv_finding_at(finding, mine->process, "calls", &mine->origin);
    if (theirs != mine)
        mv_finding_at(finding, theirs->process, "has called", &theirs->origin);
    mv_finding_note(finding, "%s", note);
    mv_finding_halt(finding);
}

static bool is_root(const mv_terms *terms) {
    return terms->rooted && terms->root == (terms->inter ? MPI_ROOT : terms->rank);
}

/* On an intercommunicator the root's side passes MPI_ROOT once and MPI_PROC_NULL otherwise, and the other its rank. */
static bool roots_agree(const mv_terms *a, const mv_terms *b) {
    if (!a->inter || (a->side == b->side && (a->root >= 0 || b->root >= 0)))
        return a->root == b->root;
    if (a->side == b->side)
        return a->root != MPI_ROOT || b->root != MPI_ROOT;
    const mv_terms *naming = a->root >= 0 ? a : b, *named = a->root >= 0 ? b : a;
    return naming->root >= 0 && named->root == (naming->root == named->rank ? MPI_ROOT : MPI_PROC_NULL);
}

static bool has_op(const mv_terms *terms) {
    return terms->op_name || terms->op_function;
}

static const char *op_of(const mv_terms *terms) {
    return terms->op_name ? terms->op_name : "a function of its own";
}

static void compare_call(const mv_terms *mine, const mv_terms *theirs) {
    const char *name = mv_origin_name(&mine->origin);
    if (mine->family != theirs->family || mine->form != theirs->form)
        halt_on_conflict(mine, theirs,
                         mv_format("rank %d calls %s where rank %d calls %s", mine->process, name, theirs->process,
                                   mv_origin_name(&theirs->origin)),
                         "all members must call a communicator's collectives in the same order, and in the same form");
    if (mine->rooted && !roots_agree(mine, theirs))
        halt_on_conflict(
            mine, theirs,
            mv_format("the root of %s is %s on rank %d, and %s on rank %d", name, mv_describe_rank(mine->root),
                      mine->process, mv_describe_rank(theirs->root), theirs->process),
            mine->inter
                ? "exactly one rank passes MPI_ROOT, the rest of its group MPI_PROC_NULL, and the other group its rank"
                : "all members must name the same root");
    if (has_op(mine) && has_op(theirs) &&
        (mine->op_name != theirs->op_name || mine->op_function != theirs->op_function))
        halt_on_conflict(mine, theirs,
                         mv_format("the op of %s is %s on rank %d, and %s on rank %d", name, op_of(mine), mine->process,
                                   op_of(theirs), theirs->process),
                         "all members must give the same op");
}

static const char *describe_amount(const mv_datatype *type, MPI_Count count, MPI_Count mismatch) {
    if (mismatch >= 0)
        return mv_format("%s as element %ld", mv_element_at(type, mismatch)->name, mismatch);
    return mv_format("%ld bytes", count * type->size);
}

static void compare_shares(const mv_terms *mine, const mv_terms *sender, const mv_share *out, const mv_terms *receiver,
                           const mv_share *in) {
    MPI_Count bytes = out->count * out->type->size, room = in->count * in->type->size;
    MPI_Count mismatch = mv_first_mismatch(out->type, in->type, MV_MIN(bytes, room));
    if (mismatch >= 0 || bytes != room)
        halt_on_conflict(mine, mine == sender ? receiver : sender,
                         mv_format("in %s rank %d gives %s where rank %d expects %s", mv_origin_name(&mine->origin),
                                   sender->process, describe_amount(out->type, out->count, mismatch), receiver->process,
                                   describe_amount(in->type, in->count, mismatch)),
                         "in a collective both sides must name exactly the same sequence of basic types");
}

static int count_edges(const mv_amount *edges, int peer) {
    int count = 0;
    for (int i = 0; i < edges->shares.count; i++)
        count += edges->shares.items[i].peer == peer;
    return count;
}

static void compare_edges(const mv_terms *mine, const mv_terms *sender, const mv_terms *receiver) {
    const mv_terms *theirs = mine == sender ? receiver : sender;
    const char *name = mv_origin_name(&mine->origin);
    int leaving = count_edges(&sender->amounts[MV_SENT], receiver->rank);
    int arriving = count_edges(&receiver->amounts[MV_RECEIVED], sender->rank);
    if (leaving != arriving)
        halt_on_conflict(mine, theirs,
                         mv_format("in %s rank %d has %d edge%s to rank %d, which has %d from it", name,
                                   sender->process, leaving, leaving == 1 ? "" : "s", receiver->process, arriving),
                         "both ends of an edge must list it");
    const mv_share *out = sender->amounts[MV_SENT].shares.items, *in = receiver->amounts[MV_RECEIVED].shares.items;
    for (; leaving > 0; leaving--, out++, in++) {
        while (out->peer != receiver->rank)
            out++;
        while (in->peer != sender->rank)
            in++;
        if (out->type)
            compare_shares(mine, sender, out, receiver, in);
        else if (out->count != in->count)
            halt_on_conflict(
                mine, theirs,
                mv_format("in %s an edge has weight %ld where it leaves rank %d, and %ld where it reaches rank %d",
                          name, out->count, sender->process, in->count, receiver->process),
                "both ends of an edge must give it the same weight");
    }
}

static const mv_share *share_for(const mv_amount *all, int peer) {
    return all->shares.count > 0 ? &all->shares.items[peer] : &all->each;
}

static void compare_transfer(const mv_terms *mine, const mv_terms *sender, const mv_terms *receiver) {
    if (mine->follows_edges) {
        compare_edges(mine, sender, receiver);
    } else if (!sender->inter || sender->side != receiver->side) {
        const mv_share *out = share_for(&sender->amounts[MV_SENT], receiver->rank);
        const mv_share *in = share_for(&receiver->amounts[MV_RECEIVED], sender->rank);
        if (out->type && in->type)
            compare_shares(mine, sender, out, receiver, in);
    }
}

static const char *describe_entry(const mv_argument *given, int index) {
    if (given->shape == MV_FLAG_ARGUMENT)
        return given->values[index] ? "true" : "false";
    return mv_format("%ld", index < 0 ? given->count : given->values[index]);
}

static void compare_argument(const mv_terms *mine, const mv_terms *theirs, int which) {
    const mv_argument *a = &mine->arguments.items[which], *b = &theirs->arguments.items[which];
    int index = a->count == b->count ? 0 : -1; /* which stands for the length */
    while (index >= 0 && index < a->count && a->values[index] == b->values[index])
        index++;
    if (index == a->count)
        return;
    const char *what = a->shape != MV_ARRAY_ARGUMENT ? a->name
                       : index < 0                   ? mv_format("the length of %s", a->name)
                                                     : mv_format("%s[%d]", a->name, index);
    halt_on_conflict(mine, theirs,
                     mv_format("in %s %s is %s on rank %d, and %s on rank %d", mv_origin_name(&mine->origin), what,
                               describe_entry(a, index), mine->process, describe_entry(b, index), theirs->process),
                     "all members of a group must give the same");
}

static void compare_pair(const mv_terms *mine, const mv_terms *theirs) {
    compare_call(mine, theirs);
    for (int i = 0; mine->side == theirs->side && i < MV_MIN(mine->arguments.count, theirs->arguments.count); i++)
        compare_argument(mine, theirs, i);
    compare_transfer(mine, mine, theirs);
    compare_transfer(mine, theirs, mine);
}

static void compare_with_earlier(const mv_terms *terms, mv_meeting *meeting) {
    if (!meeting->agreement)
        meeting->agreement = mv_alloc_zeroed(offsetof(mv_agreement, entered[meeting->context->member_count]));
    mv_agreement *agreement = meeting->agreement;
    /* Where all pieces are alike, to agree with the first member and with the root is to agree with everyone. */
    bool first_is_exempt = agreement->count > 0 && agreement->entered[0]->arguments.count < terms->arguments.count;
    bool with_all = first_is_exempt || terms->inter || is_root(terms) || terms->follows_edges ||
                    terms->amounts[MV_SENT].shares.count > 0 || terms->amounts[MV_RECEIVED].shares.count > 0;
    for (int i = 0; i < (with_all ? agreement->count : MV_MIN(agreement->count, 1)); i++)
        compare_pair(terms, agreement->entered[i]);
    if (agreement->root)
        compare_pair(terms, agreement->root);
    compare_transfer(terms, terms, terms);
    agreement->entered[agreement->count++] = terms;
    if (is_root(terms))
        agreement->root = terms;
}

const mv_observer mv_collective_rule = {.collective_entered = compare_with_earlier};
