/* Ports, the calls that connect two groups at one, and the names under which they are published. */
#include "dynamic/ports.h"
#include "api/info.h"
#include "dynamic/services.h"

/* Real libraries have far longer names than these. */
static bool check_room(mv_call *call, const char *port_name) {
    return mv_check_array(call, "port_name", port_name, MPI_MAX_PORT_NAME);
}

int mv_api_open_port(mv_call *call, MPI_Info info, char *port_name) {
    if (!mv_check_info(call, info) || !check_room(call, port_name))
        return call->error;
    mv_port_open(call, port_name);
    return MPI_SUCCESS;
}

int mv_api_close_port(mv_call *call, const char *port_name) {
    return mv_check_pointer(call, "port_name", port_name) ? mv_port_close(call, port_name) : call->error;
}

typedef mv_contact contact_maker(mv_call *call, const char *name, const mv_comm *local);

/* The port and the info count only at the root, whose errors become those of all. */
static int join_at_port(mv_call *call, contact_maker *make_contact, const char *port_name, MPI_Info info, int root,
                        MPI_Comm comm, MPI_Comm *newcomm) {
    mv_comm *local;
    mv_contact contact = {0};
    if (!mv_check_intracomm(call, "comm", comm, &local) ||
        !mv_check_rank(call, "root", root, mv_comm_group(local)->size, MPI_ERR_ROOT) ||
        !mv_check_pointer(call, "newcomm", newcomm))
        return call->error;
    if (local->rank == root && mv_check_pointer(call, "port_name", port_name) && mv_check_info(call, info))
        contact = make_contact(call, port_name, local);
    return mv_publish_comm(call, mv_join_groups(call, local, root, &contact), newcomm);
}

int mv_api_comm_accept(mv_call *call, const char *port_name, MPI_Info info, int root, MPI_Comm comm,
                       MPI_Comm *newcomm) {
    return join_at_port(call, mv_port_accept, port_name, info, root, comm, newcomm);
}

int mv_api_comm_connect(mv_call *call, const char *port_name, MPI_Info info, int root, MPI_Comm comm,
                        MPI_Comm *newcomm) {
    return join_at_port(call, mv_port_connect, port_name, info, root, comm, newcomm);
}

static bool check_service(mv_call *call, const char *service_name, MPI_Info info, const char *port_name) {
    return mv_check_pointer(call, "service_name", service_name) && mv_check_info(call, info) &&
           mv_check_pointer(call, "port_name", port_name);
}

int mv_api_publish_name(mv_call *call, const char *service_name, MPI_Info info, const char *port_name) {
    return check_service(call, service_name, info, port_name) ? mv_service_publish(call, service_name, port_name)
                                                              : call->error;
}

int mv_api_unpublish_name(mv_call *call, const char *service_name, MPI_Info info, const char *port_name) {
    return check_service(call, service_name, info, port_name) ? mv_service_unpublish(call, service_name) : call->error;
}

int mv_api_lookup_name(mv_call *call, const char *service_name, MPI_Info info, char *port_name) {
    if (!check_service(call, service_name, info, port_name) || !check_room(call, port_name))
        return call->error;
    return mv_service_look_up(call, service_name, port_name);
}
