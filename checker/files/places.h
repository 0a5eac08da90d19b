/* Where and when a rank uses a file, and whether two such uses are ordered. */
#ifndef MV_FILE_PLACES_H
#define MV_FILE_PLACES_H

#include "mpi_model/world.h"

typedef struct mv_file_place {
    int rank;
    int moment; /* its latest event */
    mv_phase phase;
    const struct mv_file_place *opened_at; /* may be NULL */
    int frame_count;
    const void *frames[];
} mv_file_place;

void mv_file_places_begin(void);
/* For mv_file_observer.place. */
void *mv_file_place_now(int rank, void *previous, void *opened_at);
/* Real libraries hold all ranks in MPI_Init and in MPI_Finalize, so those order uses too. */
bool mv_are_ordered(const mv_file_place *a, const mv_file_place *b);

/* One side of a race. `deed` continues "rank 3 ...", and is followed by the file's name. */
typedef struct mv_file_deed {
    const mv_file_place *place;
    const char *deed;
} mv_file_deed;

/* `detail` and `help` may be NULL. */
void mv_report_file_race(const char *path, mv_file_deed earlier, mv_file_deed later, const char *detail,
                         const char *help);

#endif
