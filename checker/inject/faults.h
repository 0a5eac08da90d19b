/* The deaths and revocations of one execution, and the operations that fail of them.
 *
 * An operation that a fault strikes fails only at a standstill, as a choice among the faults; its backtrack branch
 * waits for another fault, or for success. One that has succeeded, although a fault did not follow its rank's seeing
 * that, gets a branch at its start in which it is held until it fails. A probe fails, and a receive from MPI_ANY_SOURCE
 * is interrupted, as one more way for a call to end. */
#ifndef MV_FAULTS_H
#define MV_FAULTS_H

#include "checker/graph/prefix.h"
#include "mpi_model/failure.h"

enum { MV_REVOKED = 1 };
/* Of a receive that could end otherwise. A loop that acknowledges nothing could be interrupted for ever. */
enum { MV_MOST_INTERRUPTIONS = 2 };

/* The faults that strike an operation of the rank: those that have happened by now, or whose event lies in the prefix.
 */
mv_threats mv_threats_now(int rank, const mv_exposure *exposure);
mv_threats mv_threats_in(const mv_prefix *prefix, int rank, const mv_exposure *exposure);
/* Without a prefix, the threats now. They are those that would end the operation, or those that would interrupt the
 * entry. */
mv_threats mv_threats_to_op(const mv_prefix *prefix, const mv_op_record *op);
mv_threats mv_interruptions_of(const mv_prefix *prefix, const mv_entry *entry);
/* The same, for the latest wait for the operation. */
mv_threats mv_interruptions_of_op(const mv_prefix *prefix, const mv_op_record *op);
/* The fault behind the lowest threat, and the event that a failure by a fault follows. */
int mv_fault_of(mv_threats threats);
mv_threats mv_threat_of(int fault);
int mv_event_of_fault(int fault, const mv_exposure *exposure);

void mv_note_revocation(mv_context *context);
/* The operation has just begun. */
void mv_choose_to_hold(mv_op_record *op);
/* The wait's entries that this death can interrupt are interrupted by it. */
void mv_blame(mv_wait_record *wait, int fault);
void mv_abandon(mv_op_record *op, int fault);
/* After an execution, gives each operation that could have failed its branch. */
void mv_find_ops_to_hold(void);

#endif
