/* The calls that make communicators, other than those with a topology. */
#include "api/error_handling.h"
#include "api/info.h"
#include "coll/bridges.h"
#include "coll/founding.h"
#include "coll/lone_construction.h"
#include "mpi_model/attributes.h"
#include "mpi_model/failure.h"
#include "mpi_model/machine.h"

#include <string.h>

#define RESOURCE_KEY "mpi_hw_resource_type"
#define HOST_RESOURCE "mpi_shared_memory"

enum { MOST_ENDPOINTS = 1 << 16 };
static int publish_duplicate(mv_call *call, MPI_Comm original, mv_comm *created, MPI_Info info, MPI_Comm *newcomm) {
    mv_publish_hinted_comm(call, created, info, newcomm);
    if (created && mv_attributes_copy(call, original, *newcomm) != MPI_SUCCESS)
        mv_give_up_comm(call, newcomm);
    return call->error;
}

int mv_api_comm_dup_with_info(mv_call *call, MPI_Comm comm, MPI_Info info, MPI_Comm *newcomm) {
    mv_comm *parent;
    if (!mv_check_comm(call, "comm", comm, &parent) || !mv_check_info(call, info) ||
        !mv_check_pointer(call, "newcomm", newcomm))
        return call->error;
    return publish_duplicate(call, comm, mv_construct_dup(call, parent), info, newcomm);
}

int mv_api_comm_dup(mv_call *call, MPI_Comm comm, MPI_Comm *newcomm) {
    return mv_api_comm_dup_with_info(call, comm, MPI_INFO_NULL, newcomm);
}

int mv_api_comm_idup_with_info(mv_call *call, MPI_Comm comm, MPI_Info info, MPI_Comm *newcomm, MPI_Request *request) {
    mv_comm *parent;
    if (!mv_check_comm(call, "comm", comm, &parent) || !mv_check_info(call, info) ||
        !mv_check_pointer(call, "newcomm", newcomm) || !mv_check_pointer(call, "request", request))
        return call->error;
    mv_comm *created = mv_construct_idup(call, parent, request);
    int error = publish_duplicate(call, comm, created, info, newcomm);
    if (created && error) { /* the other members still get theirs */
        mv_request_free(call, mv_handles_find(&call->rank->handles, MV_KIND_REQUEST, *request));
        *request = MPI_REQUEST_NULL;
    } else if (created) {
        created->awaits = *request;
    }
    return error;
}

int mv_api_comm_idup(mv_call *call, MPI_Comm comm, MPI_Comm *newcomm, MPI_Request *request) {
    return mv_api_comm_idup_with_info(call, comm, MPI_INFO_NULL, newcomm, request);
}

int mv_api_comm_split(mv_call *call, MPI_Comm comm, int color, int key, MPI_Comm *newcomm) {
    mv_comm *parent;
    if (!mv_check_comm(call, "comm", comm, &parent) ||
        (color != MPI_UNDEFINED && !mv_check_not_negative(call, "color", color)) ||
        !mv_check_pointer(call, "newcomm", newcomm))
        return call->error;
    return mv_publish_comm(call, mv_construct_split(call, parent, MV_FN_COMM_SPLIT, color, key), newcomm);
}

/* The host is the only level of hardware that there is. */
static bool splits_by_host(mv_call *call, int split_type, const mv_info *info) {
    const char *resource = mv_info_get(info, RESOURCE_KEY);
    if (split_type >= MPIX_COMM_TYPE_NEIGHBORHOOD && mv_info_get(info, "nbhd_common_dirname"))
        mv_unsupported(call, "splitting by file system");
    if (split_type == MPI_COMM_TYPE_HW_GUIDED || split_type == MPI_COMM_TYPE_RESOURCE_GUIDED)
        return resource && (strcmp(resource, HOST_RESOURCE) == 0 || strcmp(resource, "machine") == 0 ||
                            strcmp(resource, "hwloc://Machine") == 0);
    return split_type == MPI_COMM_TYPE_SHARED || split_type == MPI_COMM_TYPE_HW_UNGUIDED;
}

static int color_of_set(const mv_rank *rank, const mv_info *info) {
    const char *set = mv_info_get(info, "mpi_pset_name");
    if (set && strcasecmp(set, "mpi://WORLD") == 0)
        return rank->cohort->first;
    return set && strcasecmp(set, "mpi://SELF") == 0 ? rank->id : MPI_UNDEFINED;
}

int mv_api_comm_split_type(mv_call *call, MPI_Comm comm, int split_type, int key, MPI_Info info, MPI_Comm *newcomm) {
    mv_comm *parent;
    if (!mv_check_comm(call, "comm", comm, &parent) || !mv_check_info(call, info) ||
        !mv_check_pointer(call, "newcomm", newcomm))
        return call->error;
    if ((split_type < MPI_COMM_TYPE_SHARED || split_type > MV_LATER_NEIGHBORHOOD) && split_type != MPI_UNDEFINED)
        return mv_fail(call, MPI_ERR_ARG, "split_type is %d, which is no MPI_COMM_TYPE_ constant", split_type);
    int color = splits_by_host(call, split_type, mv_info_of(call, info)) ? mv_node_shown(call->rank->id)
                : split_type == MPI_COMM_TYPE_RESOURCE_GUIDED ? color_of_set(call->rank, mv_info_of(call, info))
                                                              : MPI_UNDEFINED;
    mv_comm *created = mv_construct_split_type(call, parent, split_type, color, key);
    if (created && split_type == MPI_COMM_TYPE_HW_UNGUIDED) {
        if (created->context->member_count == parent->context->member_count) { /* it must be a strict subset */
            mv_comm_free(created);
            created = NULL;
        } else if (mv_handle_is_created(info)) {
            mv_info_set(mv_info_of(call, info), RESOURCE_KEY, HOST_RESOURCE);
        }
    }
    return mv_publish_hinted_comm(call, created, info, newcomm);
}

static bool check_subgroup(mv_call *call, const mv_group *group, mv_group *whole) {
    for (int i = 0; group != whole && i < group->size; i++)
        if (mv_group_rank(whole, mv_group_process(group, i)) == MPI_UNDEFINED)
            return MV_REJECT(call, MPI_ERR_GROUP, "rank %d of group is not a member of comm", i);
    return true;
}

/* A split in which each group is known by its first member. */
int mv_api_comm_create(mv_call *call, MPI_Comm comm, MPI_Group group, MPI_Comm *newcomm) {
    mv_comm *parent;
    mv_group *members;
    if (!mv_check_comm(call, "comm", comm, &parent) || !mv_check_group(call, "group", group, &members) ||
        !check_subgroup(call, members, mv_comm_group(parent)) || !mv_check_pointer(call, "newcomm", newcomm))
        return call->error;
    if (!mv_comm_is_inter(parent) && mv_constructs_alone())
        return mv_publish_comm(
            call, mv_construct_alone(call, mv_plan_new(call, parent, MV_FN_COMM_CREATE), mv_group_retain(members)),
            newcomm);
    int key = mv_group_rank(members, mv_comm_identity(parent));
    int color = key == MPI_UNDEFINED ? MPI_UNDEFINED : mv_comm_is_inter(parent) ? 0 : mv_group_process(members, 0);
    mv_comm *created = mv_construct_split(call, parent, MV_FN_COMM_CREATE, color, key);
    if (created && mv_group_compare(mv_comm_group(created), members) != MPI_IDENT) {
        mv_comm_free(created);
        created = NULL;
        mv_fail(call, MPI_ERR_GROUP, "a member of group has passed another group");
    }
    return mv_publish_comm(call, created, newcomm);
}

int mv_api_comm_create_group(mv_call *call, MPI_Comm comm, MPI_Group group, int tag, MPI_Comm *newcomm) {
    mv_charter charter = {.tag = tag};
    if (!mv_check_intracomm(call, "comm", comm, &charter.parent) ||
        !mv_check_group(call, "group", group, &charter.group) ||
        !check_subgroup(call, charter.group, mv_comm_group(charter.parent)) || !mv_check_tag(call, "tag", tag) ||
        !mv_check_pointer(call, "newcomm", newcomm))
        return call->error;
    int rank = mv_group_rank(charter.group, mv_comm_identity(charter.parent));
    if (charter.parent->revoked)
        mv_fail_by_fault(call, charter.parent, NULL, MV_REVOCATION);
    bool joins = rank != MPI_UNDEFINED && !call->error;
    return mv_publish_comm(call, joins ? mv_found_comm(call, &charter, rank, charter.parent->errhandler) : NULL,
                           newcomm);
}

/* The handler comes first, because the call's own errors go to it. */
static bool check_charter(mv_call *call, const char *name, MPI_Group group, MPI_Info info, MPI_Errhandler errhandler,
                          mv_charter *charter, mv_errhandler **handler) {
    if (!mv_check_errhandler(call, errhandler, MV_KIND_COMM, handler))
        return false;
    mv_call_use_handler(call, 0, *handler);
    return mv_check_group(call, name, group, &charter->group) &&
           mv_check_pointer(call, "stringtag", charter->stringtag) &&
           (strnlen(charter->stringtag, MPI_MAX_STRINGTAG_LEN + 1) <= MPI_MAX_STRINGTAG_LEN ||
            MV_REJECT(call, MPI_ERR_ARG, "stringtag has more than %d characters", MPI_MAX_STRINGTAG_LEN)) &&
           mv_check_info(call, info);
}

int mv_api_comm_create_from_group(mv_call *call, MPI_Group group, const char *stringtag, MPI_Info info,
                                  MPI_Errhandler errhandler, MPI_Comm *newcomm) {
    mv_charter charter = {.stringtag = stringtag};
    mv_errhandler *handler;
    if (!check_charter(call, "group", group, info, errhandler, &charter, &handler) ||
        !mv_check_pointer(call, "newcomm", newcomm))
        return call->error;
    int rank = mv_group_rank(charter.group, call->rank->id);
    return mv_publish_hinted_comm(call, rank == MPI_UNDEFINED ? NULL : mv_found_comm(call, &charter, rank, handler),
                                  info, newcomm);
}

static bool check_remote_leader(mv_call *call, mv_group *local, MPI_Group remote_group, int remote_leader,
                                int *process) {
    mv_group *remote;
    if (!mv_check_group(call, "remote_group", remote_group, &remote) ||
        !mv_check_rank(call, "remote_leader", remote_leader, remote->size, MPI_ERR_RANK))
        return false;
    for (int i = 0; i < remote->size; i++)
        if (mv_group_rank(local, mv_group_process(remote, i)) != MPI_UNDEFINED)
            return MV_REJECT(call, MPI_ERR_GROUP, "rank %d of remote_group is in local_group too", i);
    *process = mv_group_process(remote, remote_leader);
    return true;
}

int mv_api_intercomm_create_from_groups(mv_call *call, MPI_Group local_group, int local_leader, MPI_Group remote_group,
                                        int remote_leader, const char *stringtag, MPI_Info info,
                                        MPI_Errhandler errhandler, MPI_Comm *newintercomm) {
    mv_charter local = {.stringtag = stringtag};
    mv_errhandler *handler;
    if (!check_charter(call, "local_group", local_group, info, errhandler, &local, &handler) ||
        !mv_check_pointer(call, "newintercomm", newintercomm))
        return call->error;
    if (local_group == MPI_GROUP_EMPTY || remote_group == MPI_GROUP_EMPTY)
        return mv_publish_comm(call, NULL, newintercomm);
    int rank = mv_group_rank(local.group, call->rank->id), other = MPI_UNDEFINED;
    if (rank == MPI_UNDEFINED)
        return mv_fail(call, MPI_ERR_GROUP, "the caller is not a member of local_group");
    if (!mv_check_rank(call, "local_leader", local_leader, local.group->size, MPI_ERR_RANK) ||
        (rank == local_leader && !check_remote_leader(call, local.group, remote_group, remote_leader, &other)))
        return call->error;
    return mv_publish_hinted_comm(call, mv_found_intercomm(call, &local, rank, local_leader, other, handler), info,
                                  newintercomm);
}

static bool check_far_end(mv_call *call, const mv_comm *local, MPI_Comm peer_comm, mv_bridge *bridge) {
    if (!mv_check_comm(call, "peer_comm", peer_comm, &bridge->peer_comm) || !mv_check_tag(call, "tag", bridge->tag))
        return false;
    const mv_group *peers = mv_comm_peers(bridge->peer_comm);
    return mv_check_rank(call, "remote_leader", bridge->remote_leader, peers->size, MPI_ERR_RANK) &&
           (mv_group_rank(mv_comm_group(local), mv_group_process(peers, bridge->remote_leader)) == MPI_UNDEFINED ||
            MV_REJECT(call, MPI_ERR_RANK, "remote_leader is a member of local_comm; the groups must be disjoint"));
}

int mv_api_intercomm_create(mv_call *call, MPI_Comm local_comm, int local_leader, MPI_Comm peer_comm, int remote_leader,
                            int tag, MPI_Comm *newintercomm) {
    mv_comm *local;
    mv_bridge bridge = {.local_leader = local_leader, .remote_leader = remote_leader, .tag = tag};
    if (!mv_check_intracomm(call, "local_comm", local_comm, &local) ||
        !mv_check_rank(call, "local_leader", local_leader, mv_comm_group(local)->size, MPI_ERR_RANK) ||
        !mv_check_pointer(call, "newintercomm", newintercomm) ||
        (local->rank == local_leader && !check_far_end(call, local, peer_comm, &bridge)))
        return call->error;
    return mv_publish_comm(call, mv_bridge_groups(call, local, bridge), newintercomm);
}

int mv_api_intercomm_merge(mv_call *call, MPI_Comm intercomm, int high, MPI_Comm *newintracomm) {
    mv_comm *parent;
    if (!mv_check_intercomm(call, "intercomm", intercomm, &parent) ||
        !mv_check_pointer(call, "newintracomm", newintracomm))
        return call->error;
    return mv_publish_comm(call, mv_construct_merge(call, parent, high), newintracomm);
}

int mv_api_comm_create_endpoints_x(mv_call *call, MPI_Comm parent, int count, MPI_Info info, MPI_Comm comms[]) {
    mv_comm *found;
    if (!mv_check_intracomm(call, "parent", parent, &found) || !mv_check_not_negative(call, "count", count) ||
        !mv_check_info(call, info) || !mv_check_array(call, "comms", comms, count))
        return call->error;
    if (count > MOST_ENDPOINTS)
        return mv_fail(call, MPI_ERR_ARG, "count is %d, and a process can ask for %d endpoints", count, MOST_ENDPOINTS);
    mv_comm **endpoints = MV_NEW_ARRAY(mv_comm *, count);
    mv_construct_endpoints(call, found, count, endpoints);
    for (int i = 0; i < count; i++)
        mv_publish_hinted_comm(call, endpoints[i], info, &comms[i]);
    mv_free(endpoints);
    return call->error;
}
