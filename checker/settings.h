/* What the launcher has asked of the checker. */
#ifndef MV_SETTINGS_H
#define MV_SETTINGS_H

#include "mpi_model/world.h"

typedef enum mv_buffering { MV_BUFFER_ANY, MV_BUFFER_ZERO, MV_BUFFER_INFINITE } mv_buffering;

typedef struct mv_check_settings {
    mv_setup setup;
    mv_buffering buffering;
    bool replays, keeps_going, certifies;
    bool suppresses;
    bool tries_placements; /* the user has given none */
    uint64_t sought;       /* in a replay, the identity of the finding to stop at */
    uint64_t seed;
    int failed_transfers, failed_ranks;
} mv_check_settings;

extern mv_check_settings mv_settings;

#endif
