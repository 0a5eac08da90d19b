/* A name of a node that a rank has been given in passing. Other placements are tried only once it sends that. */
#ifndef MV_NODE_NAMES_H
#define MV_NODE_NAMES_H

#include "mpi_model/message.h"

void mv_node_names_begin(void);
const char *mv_unheeded_node_name(int rank);
void mv_look_for_node_name(const mv_message *message);

#endif
