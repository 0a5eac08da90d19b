/* The bounds on memory and output that stop a program which would otherwise take the machine; and interruptions. */
#ifndef MV_LIMITS_H
#define MV_LIMITS_H

#include "mpi_model/finding.h"

typedef struct mv_limits {
    /* Ends the execution, from the running rank. `bound` is a literal. */
    __attribute__((noreturn)) void (*stop)(const mv_finding *finding, const char *bound);
    /* The same for the bound on memory, from anywhere. */
    __attribute__((noreturn)) void (*abandon)(const mv_finding *finding);
    /* Optional. The bytes with which the driver has recorded the execution. */
    size_t (*recorded_bytes)(void);
    /* Optional, and safe in a signal handler. What the driver can take of the program's output, if that is exceeded. */
    size_t (*exceeded_output)(void);
    bool takes_interruptions;
} mv_limits;

/* Before anything is allocated for the ranks. Abandons a job whose ranks pass the bound on memory by their number. */
void mv_limits_admit(const mv_limits *limits, int ranks);
/* At the start of each execution. */
void mv_limits_watch(const mv_limits *limits);
/* After that. The usual bound on memory is shared with so many processes in all; one that was given is not. */
void mv_limits_share_memory(int sharers);
/* The execution has passed its share, and might have got through with the whole. */
bool mv_limits_passed_share(void);
/* What messages may take before they threaten a bound. It does not depend on the machine. */
size_t mv_limits_room_for_messages(void);
/* What --max-memory has given, or 0. */
size_t mv_limits_given_memory(void);

#endif
