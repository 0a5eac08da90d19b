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
    const mv_origin *call;            /* in place of frames, for an MPI call; or NULL */
    const struct mv_mpi_use *through; /* see consistency.h; or NULL */
    const void *const *frames;
} mv_file_place;

void mv_file_places_begin(void);
/* For mv_file_observer.place. */
void *mv_file_place_now(int rank, void *previous, void *opened_at);
/* Where the rank is now, with nothing to show of it. */
mv_file_place mv_file_place_of_rank(int rank);
/* For the running rank; it lasts as long as the execution. Both are NULL for a place that no report shows. */
const mv_file_place *mv_file_place_of_call(const mv_origin *call, const struct mv_mpi_use *through);
/* Real libraries hold all ranks in MPI_Init and in MPI_Finalize, so those order uses too. */
bool mv_are_ordered(const mv_file_place *a, const mv_file_place *b);

/* One side of a race. `deed` continues "rank 3 ...", and is followed by the file's name. */
typedef struct mv_file_deed {
    const mv_file_place *place;
    const char *deed;
} mv_file_deed;

/* Why two uses race. `lack` continues "rank 0 writes x, rank 1 reads it, and". */
typedef struct mv_file_flaw {
    const char *lack, *help;
} mv_file_flaw;

#define MV_NO_ORDER "nothing orders the two"

/* `detail` may be NULL. */
void mv_report_file_race(const char *path, mv_file_deed earlier, mv_file_deed later, const char *detail,
                         mv_file_flaw flaw);

#endif
