/* Under audit: what one member says of a collective, to hold against what the others say. Every function but the
 * constructor takes NULL for no audit. */
#ifndef MV_TERMS_H
#define MV_TERMS_H

#include "mpi_model/counts.h"
#include "mpi_model/meeting.h"
#include "mpi_model/op.h"
#include "requests/request.h"

typedef enum mv_direction { MV_SENT, MV_RECEIVED } mv_direction;

/* They last as long as the execution, since a member may leave before the others have entered. */
typedef struct mv_terms mv_terms;

mv_terms *mv_terms_new(mv_function family, const mv_comm *comm);
void mv_terms_set_root(mv_terms *terms, int root);
void mv_terms_set_op(mv_terms *terms, const mv_op *op);
/* What goes to, or comes from, each peer: `data`, with one of `counts` for its count if they are given. */
void mv_terms_set_amount(mv_terms *terms, mv_direction direction, const mv_data *data, const mv_counts *counts);
/* Halts the running rank with a finding if its terms conflict with those of a member that has entered before. */
void mv_terms_compare(mv_terms *terms, mv_meeting *meeting, const mv_request *request);

#endif
