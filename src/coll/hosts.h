/* Which ranks of a group share a host. Hosts are numbered in the order of their first ranks. */
#ifndef MV_HOSTS_H
#define MV_HOSTS_H

#include "mpi_model/comm.h"

typedef struct mv_hosts {
    int count;
    bool in_order;           /* `ranks` ascends */
    bool are_even;           /* each has as many ranks */
    int *ranks;              /* host by host */
    int *starts;             /* for each host, where its ranks begin among those; and their end */
    int *firsts;             /* for each host, its lowest rank */
    int *host_of, *place_of; /* for each rank, its host and how many ranks precede it there */
    int storage[];
} mv_hosts;

/* Of the caller's own group. The first member to ask works it out for all. */
const mv_hosts *mv_comm_hosts(const mv_comm *comm);

#endif
