/* Checks for erroneous programs that real libraries let pass. They run only under mv_setup.audit. */
#ifndef MV_AUDIT_H
#define MV_AUDIT_H

#include "mpi_model/message.h"

/* Reports a message whose type signature is not the one that its receive expects. */
void mv_audit_match(const mv_message *message, const mv_receive *receive);

#endif
