/* The lines of a schedule, which the library writes and follows, and the launcher stores and checks.
 *
 * A rank numbers its operations, and apart from them its calls that wait or poll. Each line is a word and numbers. A
 * fault F is 0 for a revocation, and otherwise 1 + the rank that has died. Each further thread of a rank has numbers of
 * its own, and stands for R or S as RANK.THREAD.
 *
 *   receive R N S M    operation N of rank R takes the message that is operation M of rank S
 *   probe R N S M      call N of rank R finds that message
 *   wait R N I...      call N completes its active requests I...
 *   cancel R N OK      the cancellation of operation N succeeds (1) or fails (0)
 *   whole R N          call N does not return early after a failure
 *   unbuffered R N     operation N waits for its receive, or for all ranks
 *   polls R N          every poll before call N that has no line misses
 *   abandon R N F      operation N fails of the fault
 *   notice R N F       call N, a probe, fails of the fault
 *   interrupt R N I... of the requests that call N ends with, these stay active after a death
 *   blame R N F        that is the death, and not the first that could be
 *   other R N          after N calls, requests are left MPIX_ERR_PROC_FAILED_PENDING and not MPI_ERR_PENDING;
 *                      or an attempt to lock a file fails, or a folder is looked for before it is created
 *   spoil R N BOTH     the message that is operation N fails its receive, and with BOTH its send
 *   die R N M D        rank R dies after N calls, M operations, and D cancellations and revocations
 *   lose R N           the message that is operation N dies with its sender
 *   unordered R        messages to rank R overtake where hints allow it, and each receive of those has a line
 *   grant R N          operation N gets the lock that it asks for, or learns of the change that it watches for
 *   watch R            where rank R goes round a loop of locks in vain, it watches for a change, which is an operation
 *   delay R N          the atomic operation that rank R issues after N operations takes effect only when it must;
 *                      only the first does. This is read, and no longer written
 *   postpone R K C     the K-th atomic operation of rank R takes effect at its C-th chance, or with 0 only when it must
 *   leave R N          call N, which makes a window or opens an epoch, returns without waiting for the others
 *   defer R N          locks that rank R asks for after N operations are taken only when its operations need them
 *   machine 0 T W      trait T of mpi_model/traits.h has the way W, and not 0
 *   bare R K           the K-th buffer in flight of rank R gets no pattern, nor any later one of that call's place
 *   turn R P           the next of its rank's threads to run is R, until it comes to its P-th point
 *   late               a rank's further threads run only when nothing else can, and the turns do not count
 *   alternate          a rank's threads take turns at locks, and the turns do not count
 *   spurious           every other wait for a condition variable ends at once, and from the first on turns do not count
 *   timeout            likewise for the first short timeouts of threads' waits
 *   zeroes             memory that was never set holds zeroes
 *   apart              an address that leaves its rank points to nothing on the others
 *   spawn R K F C      the K-th spawn whose root is rank R makes the C processes from number F on
 *   first R            the ranks take turns after each call, from rank R, which is the lowest or the highest
 */
#ifndef MV_WIRE_CHOICES_H
#define MV_WIRE_CHOICES_H

#include <stdbool.h>

enum { MV_MOST_THREADS = 1 << 16, MV_MOST_RANKS_WITH_THREADS = 1 << 15 };

typedef enum mv_line_kind {
    /* These wait for a standstill. */
    MV_LINE_RECEIVE,
    MV_LINE_PROBE,
    MV_LINE_WAIT,
    MV_LINE_CANCEL,
    MV_LINE_ABANDON,
    MV_LINE_NOTICE,
    MV_LINE_GRANT,
    /* These are looked up. */
    MV_LINE_WHOLE,
    MV_LINE_UNBUFFERED,
    MV_LINE_POLLS,
    MV_LINE_INTERRUPT,
    MV_LINE_OTHER,
    MV_LINE_TRANSFER,
    MV_LINE_DIE,
    MV_LINE_BLAME,
    MV_LINE_LOSE,
    MV_LINE_UNORDERED,
    MV_LINE_DELAY,
    MV_LINE_POSTPONE,
    MV_LINE_LEAVE,
    MV_LINE_DEFER,
    MV_LINE_MACHINE,
    MV_LINE_APART,
    MV_LINE_FIRST,
    MV_LINE_WATCH,
    MV_LINE_BARE,
    MV_LINE_SPAWN,
    MV_LINE_TURN,
    MV_LINE_LATE,
    MV_LINE_ALTERNATE,
    MV_LINE_SPURIOUS,
    MV_LINE_TIMEOUT,
    MV_LINE_ZEROES,
    MV_LINE_KINDS
} mv_line_kind;

typedef struct mv_line_form {
    const char *word;
    unsigned least, most; /* numbers */
    int format;           /* the least that a file with such a line says it has */
} mv_line_form;

extern const mv_line_form mv_line_forms[MV_LINE_KINDS];

/* Whether the number at that position, from 0 on, may stand for a thread. */
bool mv_names_thread(mv_line_kind kind, unsigned position);
/* MV_LINE_KINDS if the line starts with no such word. */
mv_line_kind mv_line_kind_of(const char *line);

#endif
