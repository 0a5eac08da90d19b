/* Rank 0 gathers a pointer to each member's application, fills them all in, and says when it has. It goes by its own
 * arguments where all must give the same, so that a program whose ranks differ still gets one consistent topology. */
#include "coll/arrange.h"

#include "coll/algorithms.h"
#include "coll/lone_construction.h"
#include "mpi_model/machine.h"
#include "mpi_model/profile.h"

typedef struct application application;
typedef void settlement(const mv_comm *parent, application *const *all);

struct application {
    settlement *settle;
    mv_topology *wished;
    mv_ints kept;
    int numbering;
    bool reverses_edges;
    /* What it is given. */
    mv_context *context;
    int rank;
    mv_topology *topology;
};

/* These give the first `count` of the parent's `ranks` a group, and a communicator. */
static mv_group *group_of(const mv_comm *parent, const int *ranks, int count) {
    int *processes = MV_NEW_ARRAY(int, count);
    for (int i = 0; i < count; i++)
        processes[i] = mv_group_process(mv_comm_group(parent), ranks[i]);
    return mv_group_new(processes, count);
}

static void seat(const mv_comm *parent, application *const *all, const int *ranks, int count) {
    mv_context *context = count ? mv_context_new(group_of(parent, ranks, count), NULL) : NULL;
    for (int i = 0; i < count; i++) {
        all[ranks[i]]->context = context;
        all[ranks[i]]->rank = i;
    }
}

static int choose_numbering(const mv_comm *parent, bool reorders) {
    int size = mv_comm_group(parent)->size;
    return reorders ? mv_trait_shown(MV_NUMBERING, size > 2 ? MV_NUMBERINGS : size) : MV_SAME_RANKS;
}

/* The parent's ranks, in their new order. */
static int *numbered(const mv_comm *parent, int numbering) {
    int size = mv_comm_group(parent)->size, *ranks = MV_NEW_ARRAY(int, size);
    for (int position = 0; position < size; position++)
        ranks[position] = mv_rank_numbered(position, size, numbering);
    return ranks;
}

static int node_count(const mv_comm *parent, const mv_topology *wished) {
    return wished->kind == MPI_DIST_GRAPH ? mv_comm_group(parent)->size : mv_topology_size(wished);
}

static void settle_as_wished(const mv_comm *parent, application *const *all) {
    bool distributed = all[0]->wished->kind == MPI_DIST_GRAPH;
    int count = node_count(parent, all[0]->wished), *ranks = numbered(parent, all[0]->numbering);
    seat(parent, all, ranks, count);
    for (int i = 0; i < count; i++)
        all[ranks[i]]->topology = mv_topology_retain(all[distributed ? i : 0]->wished);
    mv_free(ranks);
}

static void add_edge(mv_edges *edges, int rank, int weight) {
    MV_PUSH(edges->ranks, rank);
    MV_PUSH(edges->weights, weight);
}

/* The process that gets a rank also gets that node's edges. */
static void settle_edges(const mv_comm *parent, application *const *all) {
    int size = mv_comm_group(parent)->size, *ranks = numbered(parent, all[0]->numbering);
    bool backwards = all[0]->reverses_edges;
    seat(parent, all, ranks, size);
    for (int rank = 0; rank < size; rank++) {
        all[rank]->topology = mv_topology_new(MPI_DIST_GRAPH);
        all[rank]->topology->weighted = all[rank]->wished->weighted;
    }
    for (int rank = 0; rank < size; rank++) {
        const mv_topology *named = all[backwards ? size - 1 - rank : rank]->wished;
        for (int i = 0; i < named->out.ranks.count; i++) {
            int edge = backwards ? named->out.ranks.count - 1 - i : i;
            int from = named->in.ranks.items[edge], to = named->out.ranks.items[edge];
            int weight = named->weighted ? named->out.weights.items[edge] : 1;
            add_edge(&all[ranks[from]]->topology->out, to, weight);
            add_edge(&all[ranks[to]]->topology->in, from, weight);
        }
    }
    mv_free(ranks);
}

/* The rank of a node in the grid of those dimensions whose flag has this value. */
static int project(const mv_topology *grid, int rank, const mv_ints *flags, bool value) {
    int projected = 0, stride = 1;
    for (int dimension = flags->count - 1; dimension >= 0; dimension--) {
        int length = grid->dims.items[dimension];
        if (flags->items[dimension] == value) {
            projected += rank % length * stride;
            stride *= length;
        }
        rank /= length;
    }
    return projected;
}

static mv_topology *part_of(const mv_topology *grid, const mv_ints *kept) {
    mv_topology *part = mv_topology_new(MPI_CART);
    for (int dimension = 0; dimension < kept->count; dimension++) {
        if (kept->items[dimension]) {
            MV_PUSH(part->dims, grid->dims.items[dimension]);
            MV_PUSH(part->periods, grid->periods.items[dimension]);
        }
    }
    return part;
}

/* The grid's ranks, one part of `each` after the other. */
static int *by_parts(const mv_topology *grid, const mv_ints *kept, int each) {
    int size = mv_topology_size(grid), *ranks = MV_NEW_ARRAY(int, size);
    for (int rank = 0; rank < size; rank++)
        ranks[project(grid, rank, kept, false) * each + project(grid, rank, kept, true)] = rank;
    return ranks;
}

static void settle_subgrids(const mv_comm *parent, application *const *all) {
    mv_topology *part = part_of(parent->topology, &all[0]->kept);
    int size = mv_topology_size(parent->topology), each = mv_topology_size(part);
    int *ranks = by_parts(parent->topology, &all[0]->kept, each);
    for (int rank = 0; rank < size; rank++)
        all[rank]->topology = mv_topology_retain(part);
    int seated = part->dims.count == 0 && mv_world.setup.profile->keeps_one_point ? 1 : size;
    for (int first = 0; first < seated; first += each)
        seat(parent, all, ranks + first, each);
    mv_free(ranks);
    mv_topology_release(part);
}

static void settle(mv_plan *plan, void *gathered) {
    application *const *all = gathered;
    all[0]->settle(mv_plan_comm(plan), all);
}

/* A plan that fails may go on, and so keeps its memory. */
static mv_comm *apply(mv_call *call, mv_plan *plan, application form) {
    static const mv_traits traits = {.method = MV_BINOMIAL};
    const mv_comm *parent = mv_plan_comm(plan);
    application *mine = mv_copy(&form, sizeof form);
    mv_span pointer = mv_plan_scratch(plan, sizeof mine);
    *(application **)pointer.start = mine;
    mv_pieces all = mv_plan_scratch_pieces(plan, pointer, parent->rank == 0 ? mv_comm_group(parent)->size : 0);
    mv_add_gather(plan, &pointer, &all, 0, traits);
    if (parent->rank == 0) {
        mv_plan_fence(plan);
        mv_plan_run(plan, settle, all.all.start);
    }
    mv_add_bcast(plan, (mv_span){NULL, sizeof(int)}, 0, traits);
    if (mv_plan_launch(call, plan, (mv_launch){.form = MV_BLOCKING}) != MPI_SUCCESS)
        return NULL;
    mv_comm *created = mine->context ? mv_comm_new(mine->context, 0, mine->rank, parent->errhandler) : NULL;
    if (created)
        created->topology = mv_topology_retain(mine->topology);
    mv_topology_release(mine->topology);
    mv_topology_release(mine->wished);
    mv_free(mine->kept.items);
    mv_free(mine);
    return created;
}

/* In place of applying. Takes over the topology, and frees `ranks`. */
static mv_comm *arrange_alone(mv_call *call, mv_plan *plan, mv_topology *topology, int *ranks, int first) {
    const mv_comm *parent = mv_plan_comm(plan);
    mv_comm *created = mv_construct_alone(call, plan, group_of(parent, ranks + first, node_count(parent, topology)));
    if (created)
        created->topology = mv_topology_retain(topology);
    mv_topology_release(topology);
    mv_free(ranks);
    return created;
}

static void require_same(mv_terms *terms, const char *name, mv_ints list) {
    mv_terms_require_array(terms, name, (mv_counts){list.items, false}, list.count);
}

static void state_edges(mv_terms *terms, mv_direction direction, const mv_edges *edges) {
    for (int edge = 0; edge < edges->ranks.count; edge++)
        mv_terms_add_edge(terms, direction, edges->ranks.items[edge],
                          edges->weights.count ? edges->weights.items[edge] : 1);
}

static mv_plan *plan_for(mv_call *call, mv_comm *parent, const mv_topology *wished, bool reorder) {
    mv_plan *plan = mv_plan_new(call, parent, call->origin.function);
    mv_terms_require_flag(mv_plan_terms(plan), "reorder", reorder);
    mv_terms_require_flag(mv_plan_terms(plan), "the use of MPI_UNWEIGHTED", !wished->weighted);
    return plan;
}

mv_comm *mv_arrange(mv_call *call, mv_comm *parent, mv_topology *topology, bool reorder) {
    mv_plan *plan = plan_for(call, parent, topology, reorder);
    mv_terms *terms = mv_plan_terms(plan);
    require_same(terms, "dims", topology->dims);
    require_same(terms, "periods", topology->periods);
    require_same(terms, "index", topology->index);
    require_same(terms, "edges", topology->edges);
    if (topology->kind == MPI_DIST_GRAPH) {
        mv_terms_follow_edges(terms);
        state_edges(terms, MV_RECEIVED, &topology->in);
        state_edges(terms, MV_SENT, &topology->out);
    }
    /* MPI does not say whose neighbours a reordered rank of MPI_Dist_graph_create_adjacent has, and no library does it.
     */
    int numbering = choose_numbering(parent, reorder && topology->kind != MPI_DIST_GRAPH &&
                                                 mv_world.setup.profile->reorders_whole_topologies);
    if (mv_constructs_alone())
        return arrange_alone(call, plan, topology, numbered(parent, numbering), 0);
    return apply(call, plan, (application){settle_as_wished, .wished = topology, .numbering = numbering});
}

mv_comm *mv_arrange_from_edges(mv_call *call, mv_comm *parent, mv_topology *named, bool reorder) {
    application form = {settle_edges, .wished = named};
    form.numbering = choose_numbering(parent, reorder && mv_world.setup.profile->reorders_dist_graphs);
    form.reverses_edges = mv_trait_shown(MV_EDGE_ORDER, MV_MIN(mv_comm_group(parent)->size, 2)) != 0;
    return apply(call, plan_for(call, parent, named, reorder), form);
}

mv_comm *mv_arrange_subgrid(mv_call *call, mv_comm *parent, const int *kept) {
    application form = {.settle = settle_subgrids};
    for (int dimension = 0; dimension < parent->topology->dims.count; dimension++)
        MV_PUSH(form.kept, kept[dimension] != 0);
    mv_plan *plan = mv_plan_new(call, parent, MV_FN_CART_SUB);
    require_same(mv_plan_terms(plan), "remain_dims", form.kept);
    if (!mv_constructs_alone())
        return apply(call, plan, form);
    mv_topology *part = part_of(parent->topology, &form.kept);
    int each = mv_topology_size(part), first = project(parent->topology, parent->rank, &form.kept, false) * each;
    mv_comm *created = arrange_alone(call, plan, part, by_parts(parent->topology, &form.kept, each), first);
    mv_free(form.kept.items);
    return created;
}
