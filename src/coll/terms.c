#include "coll/terms.h"

#include "base/text.h"
#include "mpi_model/describe.h"
#include "mpi_model/finding.h"
#include "mpi_model/signature.h"

typedef struct share {
    int peer;
    mv_datatype *type;
    MPI_Count count; /* without a type, the weight of an edge */
} share;

typedef struct amount {
    share each; /* without a type if the member has none in this direction, or has shares */
    MV_ARRAY(share) shares;
} amount;

typedef struct argument {
    const char *name;
    enum { ARRAY, FLAG, NUMBER } shape;
    int count;
    MPI_Count *values;
} argument;

struct mv_terms {
    mv_function family;
    mv_form form;
    mv_origin origin;
    int process, side, rank;
    bool inter, rooted, follows_edges;
    int root;
    const char *op_name; /* of a predefined op */
    uintptr_t op_function;
    amount amounts[2];
    MV_ARRAY(argument) arguments;
};

typedef struct mv_agreement {
    int count;
    const mv_terms *root;
    const mv_terms *entered[];
} mv_agreement;

mv_terms *mv_terms_new(mv_function family, const mv_comm *comm) {
    mv_terms *terms = MV_NEW(mv_terms);
    terms->family = family;
    terms->process = mv_self->id;
    terms->side = comm->side;
    terms->rank = comm->rank;
    terms->inter = mv_comm_is_inter(comm);
    return terms;
}

void mv_terms_set_root(mv_terms *terms, int root) {
    if (terms) {
        terms->rooted = true;
        terms->root = root;
    }
}

void mv_terms_set_op(mv_terms *terms, const mv_op *op) {
    if (terms) {
        terms->op_name = op->name;
        terms->op_function = op->function ? (uintptr_t)op->function : (uintptr_t)op->large_function;
    }
}

void mv_terms_require_array(mv_terms *terms, const char *name, mv_counts values, int count) {
    if (!terms)
        return;
    argument added = {name, ARRAY, count, MV_NEW_ARRAY(MPI_Count, count)};
    for (int i = 0; i < count; i++)
        added.values[i] = mv_count_at(values, i);
    MV_PUSH(terms->arguments, added);
}

void mv_terms_require_flag(mv_terms *terms, const char *name, bool flag) {
    if (terms)
        MV_PUSH(terms->arguments, (argument){name, FLAG, 1, mv_copy(&(MPI_Count){flag}, sizeof(MPI_Count))});
}

void mv_terms_require_number(mv_terms *terms, const char *name, MPI_Count number) {
    if (terms)
        MV_PUSH(terms->arguments, (argument){name, NUMBER, 1, mv_copy(&number, sizeof number)});
}

static share share_of(int peer, const mv_data *data) {
    mv_object_retain(&data->type->object);
    return (share){peer, data->type, data->count};
}

void mv_terms_set_amount(mv_terms *terms, mv_direction direction, const mv_data *data) {
    if (terms)
        terms->amounts[direction].each = share_of(MPI_ANY_SOURCE, data);
}

void mv_terms_add_share(mv_terms *terms, mv_direction direction, int peer, const mv_data *data) {
    if (terms)
        MV_PUSH(terms->amounts[direction].shares, share_of(peer, data));
}

void mv_terms_follow_edges(mv_terms *terms) {
    if (terms)
        terms->follows_edges = true;
}

void mv_terms_add_edge(mv_terms *terms, mv_direction direction, int peer, int weight) {
    if (!terms)
        return;
    amount *edges = &terms->amounts[direction];
    int place = edges->shares.count;
    MV_PUSH(edges->shares, (share){0});
    for (; place > 0 && edges->shares.items[place - 1].count > weight; place--)
        edges->shares.items[place] = edges->shares.items[place - 1];
    edges->shares.items[place] = (share){peer, NULL, weight};
}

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

static void compare_shares(const mv_terms *mine, const mv_terms *sender, const share *out, const mv_terms *receiver,
                           const share *in) {
    MPI_Count bytes = out->count * out->type->size, room = in->count * in->type->size;
    MPI_Count mismatch = mv_first_mismatch(out->type, in->type, MV_MIN(bytes, room));
    if (mismatch >= 0 || bytes != room)
        halt_on_conflict(mine, mine == sender ? receiver : sender,
                         mv_format("in %s rank %d gives %s where rank %d expects %s", mv_origin_name(&mine->origin),
                                   sender->process, describe_amount(out->type, out->count, mismatch), receiver->process,
                                   describe_amount(in->type, in->count, mismatch)),
                         "in a collective both sides must name exactly the same sequence of basic types");
}

static int count_edges(const amount *edges, int peer) {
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
    const share *out = sender->amounts[MV_SENT].shares.items, *in = receiver->amounts[MV_RECEIVED].shares.items;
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

static const share *share_for(const amount *all, int peer) {
    return all->shares.count > 0 ? &all->shares.items[peer] : &all->each;
}

static void compare_transfer(const mv_terms *mine, const mv_terms *sender, const mv_terms *receiver) {
    if (mine->follows_edges) {
        compare_edges(mine, sender, receiver);
    } else if (!sender->inter || sender->side != receiver->side) {
        const share *out = share_for(&sender->amounts[MV_SENT], receiver->rank);
        const share *in = share_for(&receiver->amounts[MV_RECEIVED], sender->rank);
        if (out->type && in->type)
            compare_shares(mine, sender, out, receiver, in);
    }
}

static const char *describe_entry(const argument *given, int index) {
    if (given->shape == FLAG)
        return given->values[index] ? "true" : "false";
    return mv_format("%ld", index < 0 ? given->count : given->values[index]);
}

static void compare_argument(const mv_terms *mine, const mv_terms *theirs, int which) {
    const argument *a = &mine->arguments.items[which], *b = &theirs->arguments.items[which];
    int index = a->count == b->count ? 0 : -1; /* which stands for the length */
    while (index >= 0 && index < a->count && a->values[index] == b->values[index])
        index++;
    if (index == a->count)
        return;
    const char *what = a->shape != ARRAY ? a->name
                       : index < 0       ? mv_format("the length of %s", a->name)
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

void mv_terms_compare(mv_terms *terms, mv_meeting *meeting, const mv_request *request) {
    if (!meeting->agreement)
        meeting->agreement = mv_alloc_zeroed(offsetof(mv_agreement, entered[meeting->context->member_count]));
    mv_agreement *agreement = meeting->agreement;
    terms->form = request->form;
    terms->origin = request->object.origin;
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
