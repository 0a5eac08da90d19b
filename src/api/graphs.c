/* Graph topologies, whole and distributed. */
#include "api/info.h"
#include "coll/arrange.h"

#include <limits.h>

static bool check_ranks(mv_call *call, const char *name, const int ranks[], int count, int size) {
    if (!mv_check_array(call, name, ranks, count))
        return false;
    for (int i = 0; i < count; i++)
        if (ranks[i] < 0 || ranks[i] >= size)
            return MV_REJECT(call, MPI_ERR_RANK, "%s[%d] is %d, and the ranks go from 0 to %d", name, i, ranks[i],
                             size - 1);
    return true;
}

static bool check_none_negative(mv_call *call, const char *name, const int values[], int count) {
    if (!mv_check_array(call, name, values, count))
        return false;
    for (int i = 0; i < count; i++)
        if (values[i] < 0)
            return MV_REJECT(call, MPI_ERR_ARG, "%s[%d] is %d, and must not be negative", name, i, values[i]);
    return true;
}

static int edge_count(int nnodes, const int index[]) {
    return nnodes > 0 ? index[nnodes - 1] : 0;
}

static bool check_graph(mv_call *call, const mv_comm *comm, int nnodes, const int index[], const int edges[]) {
    int size = mv_comm_group(comm)->size;
    if (nnodes < 0 || nnodes > size)
        return MV_REJECT(call, MPI_ERR_ARG, "nnodes is %d, and the communicator has %d ranks", nnodes, size);
    if (!check_none_negative(call, "index", index, nnodes))
        return false;
    for (int i = 1; i < nnodes; i++)
        if (index[i] < index[i - 1])
            return MV_REJECT(call, MPI_ERR_ARG, "index[%d] is %d, which is less than the entry before it", i, index[i]);
    return check_ranks(call, "edges", edges, edge_count(nnodes, index), nnodes);
}

/* The program gets as much of a list as it has room for. */
static bool check_room(mv_call *call, const char *limit_name, int limit, const char *name, const int array[],
                       mv_ints list) {
    return mv_check_not_negative(call, limit_name, limit) &&
           mv_check_array(call, name, array, MV_MIN(limit, list.count));
}

static void give(mv_ints list, int limit, int array[]) {
    for (int i = 0; i < MV_MIN(limit, list.count); i++)
        array[i] = list.items[i];
}

int mv_api_topo_test(mv_call *call, MPI_Comm comm, int *status) {
    mv_comm *found;
    if (!mv_check_comm(call, "comm", comm, &found) || !mv_check_pointer(call, "status", status))
        return call->error;
    *status = found->topology ? found->topology->kind : MPI_UNDEFINED;
    return MPI_SUCCESS;
}

int mv_api_graph_create(mv_call *call, MPI_Comm comm_old, int nnodes, const int index[], const int edges[], int reorder,
                        MPI_Comm *comm_graph) {
    mv_comm *parent;
    if (!mv_check_intracomm(call, "comm_old", comm_old, &parent) || !check_graph(call, parent, nnodes, index, edges) ||
        !mv_check_pointer(call, "comm_graph", comm_graph))
        return call->error;
    mv_topology *graph = mv_topology_new(MPI_GRAPH);
    graph->index = mv_ints_copy(index, nnodes);
    graph->edges = mv_ints_copy(edges, edge_count(nnodes, index));
    return mv_publish_comm(call, mv_arrange(call, parent, graph, reorder), comm_graph);
}

int mv_api_graph_map(mv_call *call, MPI_Comm comm, int nnodes, const int index[], const int edges[], int *newrank) {
    mv_comm *found;
    if (!mv_check_intracomm(call, "comm", comm, &found) || !check_graph(call, found, nnodes, index, edges) ||
        !mv_check_pointer(call, "newrank", newrank))
        return call->error;
    *newrank = found->rank < nnodes ? found->rank : MPI_UNDEFINED;
    return MPI_SUCCESS;
}

int mv_api_graphdims_get(mv_call *call, MPI_Comm comm, int *nnodes, int *nedges) {
    mv_comm *found;
    if (!mv_check_topology(call, comm, MPI_GRAPH, &found) || !mv_check_pointer(call, "nnodes", nnodes) ||
        !mv_check_pointer(call, "nedges", nedges))
        return call->error;
    *nnodes = found->topology->index.count;
    *nedges = found->topology->edges.count;
    return MPI_SUCCESS;
}

int mv_api_graph_get(mv_call *call, MPI_Comm comm, int maxindex, int maxedges, int index[], int edges[]) {
    mv_comm *found;
    if (!mv_check_topology(call, comm, MPI_GRAPH, &found) ||
        !check_room(call, "maxindex", maxindex, "index", index, found->topology->index) ||
        !check_room(call, "maxedges", maxedges, "edges", edges, found->topology->edges))
        return call->error;
    give(found->topology->index, maxindex, index);
    give(found->topology->edges, maxedges, edges);
    return MPI_SUCCESS;
}

/* The caller frees the items. */
static bool check_node(mv_call *call, MPI_Comm comm, int rank, mv_ints *neighbors) {
    mv_comm *found;
    if (!mv_check_topology(call, comm, MPI_GRAPH, &found) ||
        !mv_check_rank(call, "rank", rank, mv_comm_group(found)->size, MPI_ERR_RANK))
        return false;
    *neighbors = mv_topology_neighbors(found->topology, rank, false);
    return true;
}

int mv_api_graph_neighbors_count(mv_call *call, MPI_Comm comm, int rank, int *nneighbors) {
    mv_ints list = {0};
    if (check_node(call, comm, rank, &list) && mv_check_pointer(call, "nneighbors", nneighbors))
        *nneighbors = list.count;
    mv_free(list.items);
    return call->error;
}

int mv_api_graph_neighbors(mv_call *call, MPI_Comm comm, int rank, int maxneighbors, int neighbors[]) {
    mv_ints list = {0};
    if (check_node(call, comm, rank, &list) &&
        check_room(call, "maxneighbors", maxneighbors, "neighbors", neighbors, list))
        give(list, maxneighbors, neighbors);
    mv_free(list.items);
    return call->error;
}

static bool check_weights(mv_call *call, const char *name, const int weights[], int count, bool weighted) {
    if (count == 0 || weights == MPI_UNWEIGHTED)
        return true;
    if (!weighted)
        return MV_REJECT(call, MPI_ERR_ARG, "%s is not MPI_UNWEIGHTED, and the other array of weights is", name);
    if (weights == MPI_WEIGHTS_EMPTY)
        return MV_REJECT(call, MPI_ERR_ARG, "%s is MPI_WEIGHTS_EMPTY, and there are %d edges", name, count);
    return check_none_negative(call, name, weights, count);
}

static mv_edges edges_of(const int ranks[], const int weights[], int count, bool weighted) {
    return (mv_edges){mv_ints_copy(ranks, count), mv_ints_copy(weights, weighted ? count : 0)};
}

int mv_api_dist_graph_create_adjacent(mv_call *call, MPI_Comm comm_old, int indegree, const int sources[],
                                      const int sourceweights[], int outdegree, const int destinations[],
                                      const int destweights[], MPI_Info info, int reorder, MPI_Comm *comm_dist_graph) {
    bool weighted = sourceweights != MPI_UNWEIGHTED && destweights != MPI_UNWEIGHTED;
    mv_comm *parent;
    if (!mv_check_intracomm(call, "comm_old", comm_old, &parent) ||
        !mv_check_not_negative(call, "indegree", indegree) ||
        !check_ranks(call, "sources", sources, indegree, mv_comm_group(parent)->size) ||
        !check_weights(call, "sourceweights", sourceweights, indegree, weighted) ||
        !mv_check_not_negative(call, "outdegree", outdegree) ||
        !check_ranks(call, "destinations", destinations, outdegree, mv_comm_group(parent)->size) ||
        !check_weights(call, "destweights", destweights, outdegree, weighted) || !mv_check_info(call, info) ||
        !mv_check_pointer(call, "comm_dist_graph", comm_dist_graph))
        return call->error;
    mv_topology *graph = mv_topology_new(MPI_DIST_GRAPH);
    graph->weighted = weighted;
    graph->in = edges_of(sources, sourceweights, indegree, weighted);
    graph->out = edges_of(destinations, destweights, outdegree, weighted);
    return mv_publish_hinted_comm(call, mv_arrange(call, parent, graph, reorder), info, comm_dist_graph);
}

static bool check_degrees(mv_call *call, const int degrees[], int count, int *total) {
    if (!check_none_negative(call, "degrees", degrees, count))
        return false;
    *total = 0;
    for (int i = 0; i < count; i++)
        if (__builtin_add_overflow(*total, degrees[i], total))
            return MV_REJECT(call, MPI_ERR_ARG, "degrees add up to more than %d", INT_MAX);
    return true;
}

int mv_api_dist_graph_create(mv_call *call, MPI_Comm comm_old, int n, const int sources[], const int degrees[],
                             const int destinations[], const int weights[], MPI_Info info, int reorder,
                             MPI_Comm *comm_dist_graph) {
    bool weighted = weights != MPI_UNWEIGHTED;
    mv_comm *parent;
    int total;
    if (!mv_check_intracomm(call, "comm_old", comm_old, &parent) || !mv_check_not_negative(call, "n", n) ||
        !check_ranks(call, "sources", sources, n, mv_comm_group(parent)->size) ||
        !check_degrees(call, degrees, n, &total) ||
        !check_ranks(call, "destinations", destinations, total, mv_comm_group(parent)->size) ||
        !check_weights(call, "weights", weights, total, weighted) || !mv_check_info(call, info) ||
        !mv_check_pointer(call, "comm_dist_graph", comm_dist_graph))
        return call->error;
    mv_topology *named = mv_topology_new(MPI_DIST_GRAPH);
    named->weighted = weighted;
    named->out = edges_of(destinations, weights, total, weighted);
    for (int i = 0; i < n; i++)
        for (int edge = 0; edge < degrees[i]; edge++)
            MV_PUSH(named->in.ranks, sources[i]);
    return mv_publish_hinted_comm(call, mv_arrange_from_edges(call, parent, named, reorder), info, comm_dist_graph);
}

int mv_api_dist_graph_neighbors_count(mv_call *call, MPI_Comm comm, int *indegree, int *outdegree, int *weighted) {
    mv_comm *found;
    if (!mv_check_topology(call, comm, MPI_DIST_GRAPH, &found) || !mv_check_pointer(call, "indegree", indegree) ||
        !mv_check_pointer(call, "outdegree", outdegree) || !mv_check_pointer(call, "weighted", weighted))
        return call->error;
    *indegree = found->topology->in.ranks.count;
    *outdegree = found->topology->out.ranks.count;
    *weighted = found->topology->weighted;
    return MPI_SUCCESS;
}

/* None, unless the graph has weights and the program asks for them. */
static mv_ints weights_for(const mv_topology *graph, const mv_edges *edges, const int array[]) {
    return graph->weighted && array != MPI_UNWEIGHTED && array != MPI_WEIGHTS_EMPTY ? edges->weights : (mv_ints){0};
}

int mv_api_dist_graph_neighbors(mv_call *call, MPI_Comm comm, int maxindegree, int sources[], int sourceweights[],
                                int maxoutdegree, int destinations[], int destweights[]) {
    mv_comm *found;
    if (!mv_check_topology(call, comm, MPI_DIST_GRAPH, &found))
        return call->error;
    const mv_topology *graph = found->topology;
    mv_ints in = weights_for(graph, &graph->in, sourceweights), out = weights_for(graph, &graph->out, destweights);
    if (!check_room(call, "maxindegree", maxindegree, "sources", sources, graph->in.ranks) ||
        !check_room(call, "maxindegree", maxindegree, "sourceweights", sourceweights, in) ||
        !check_room(call, "maxoutdegree", maxoutdegree, "destinations", destinations, graph->out.ranks) ||
        !check_room(call, "maxoutdegree", maxoutdegree, "destweights", destweights, out))
        return call->error;
    give(graph->in.ranks, maxindegree, sources);
    give(in, maxindegree, sourceweights);
    give(graph->out.ranks, maxoutdegree, destinations);
    give(out, maxoutdegree, destweights);
    return MPI_SUCCESS;
}
