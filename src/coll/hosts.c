#include "coll/hosts.h"

#include "mpi_model/world.h"

static mv_hosts *new_hosts(int size) {
    mv_hosts *hosts = mv_alloc_zeroed(offsetof(mv_hosts, storage[5 * (size_t)size + 1]));
    hosts->ranks = hosts->storage;
    hosts->firsts = hosts->ranks + size;
    hosts->host_of = hosts->firsts + size;
    hosts->place_of = hosts->host_of + size;
    hosts->starts = hosts->place_of + size;
    return hosts;
}

static mv_hosts *group_by_host(const mv_group *group) {
    mv_hosts *hosts = new_hosts(group->size);
    mv_map seen = {0}; /* from a host of the job to its entry in `firsts` */
    for (int rank = 0; rank < group->size; rank++) {
        uint64_t key = (uint64_t)mv_world.setup.host_of[mv_process_of(mv_group_process(group, rank))];
        int *first = mv_map_get(&seen, key);
        if (!first) {
            first = &hosts->firsts[hosts->count++];
            *first = rank;
            mv_map_put(&seen, key, first);
        }
        hosts->host_of[rank] = (int)(first - hosts->firsts);
        hosts->place_of[rank] = hosts->starts[hosts->host_of[rank] + 1]++;
    }
    mv_map_clear(&seen);
    hosts->are_even = true;
    for (int host = 0; host < hosts->count; host++) {
        hosts->are_even &= hosts->starts[host + 1] == hosts->starts[1];
        hosts->starts[host + 1] += hosts->starts[host];
    }
    hosts->in_order = true;
    for (int rank = 0; rank < group->size; rank++) {
        int entry = hosts->starts[hosts->host_of[rank]] + hosts->place_of[rank];
        hosts->ranks[entry] = rank;
        hosts->in_order &= entry == rank;
    }
    return hosts;
}

const mv_hosts *mv_comm_hosts(const mv_comm *comm) {
    mv_hosts **hosts = &comm->context->hosts[comm->side];
    if (!*hosts)
        *hosts = group_by_host(mv_comm_group(comm));
    return *hosts;
}
