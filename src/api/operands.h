/* The arguments that collectives have in common, and their checks. */
#ifndef MV_API_OPERANDS_H
#define MV_API_OPERANDS_H

#include "api/api.h"
#include "coll/layout.h"

/* A buffer argument as the call has it, before it is checked. */
typedef struct mv_operand {
    mv_data_names names;
    const void *address;
    MPI_Count count;
    MPI_Datatype type;
    bool varies, mixed; /* each piece has its own count and place; and its own type too */
    mv_counts counts, displacements;
    const char *displacements_name;
    const MPI_Datatype *types;
} mv_operand;

mv_operand mv_sent(const void *address, MPI_Count count, MPI_Datatype type);
mv_operand mv_received(void *address, MPI_Count count, MPI_Datatype type);
mv_operand mv_sent_varying(const void *address, mv_counts counts, mv_counts displacements, const char *name,
                           MPI_Datatype type);
mv_operand mv_received_varying(void *address, mv_counts counts, mv_counts displacements, const char *name,
                               MPI_Datatype type);
mv_operand mv_sent_mixed(const void *address, mv_counts counts, mv_counts displacements, const MPI_Datatype *types);
mv_operand mv_received_mixed(void *address, mv_counts counts, mv_counts displacements, const MPI_Datatype *types);

bool mv_check_single(mv_call *call, const mv_operand *given, mv_data *data);
/* `neighbors` is as in mv_layout. */
bool mv_check_pieces(mv_call *call, const mv_operand *given, int peers, const int *neighbors, mv_layout *layout);
/* With a piece for each peer of the communicator. */
bool mv_check_layout(mv_call *call, const mv_operand *given, const mv_comm *comm, mv_layout *layout);
bool mv_check_distinct(mv_call *call, mv_data sent, mv_data received);
/* Rejects MPI_IN_PLACE on an intercommunicator. */
bool mv_check_in_place(mv_call *call, const mv_comm *comm, const void *sendbuf);
bool mv_check_collective(mv_call *call, MPI_Comm handle, mv_launch launch, mv_comm **comm);

/* What a rank does in a collective that has a root. On an intercommunicator it may do neither. */
typedef struct mv_role {
    bool root;  /* it has a piece for each peer, or the result */
    bool piece; /* it has one piece of its own */
} mv_role;

bool mv_check_root(mv_call *call, const mv_comm *comm, int root, mv_role *role);

#endif
