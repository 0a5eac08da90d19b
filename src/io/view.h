/* A view: the bytes of a file that copies of a filetype cover, taken as a row of etypes. */
#ifndef MV_IO_VIEW_H
#define MV_IO_VIEW_H

#include "io/runs.h"
#include "mpi_model/datatype.h"

typedef enum mv_datarep { MV_NATIVE, MV_INTERNAL, MV_EXTERNAL32, MV_DATAREPS } mv_datarep;

extern const char *const mv_datarep_names[MV_DATAREPS];

typedef struct mv_view {
    MPI_Offset displacement;
    mv_datarep datarep;
    mv_datatype *etype, *filetype; /* as the program has given them */
    mv_datatype *tile;             /* the filetype as it lies in the file */
    MPI_Count unit, unit_extent;   /* of the etype, likewise */
    mv_map sums;                   /* for a node of the tile with many blocks, the bytes before each */
} mv_view;

/* A new reference to the type as it lies in a file. */
mv_datatype *mv_type_in_file(mv_datatype *type, mv_datarep datarep);
/* NULL if the type can be part of a view. Otherwise why not, as the end of a sentence about it. */
const char *mv_flaw_in_view(const mv_datatype *type, bool is_for_writing);

mv_view mv_view_new(MPI_Offset displacement, mv_datatype *etype, mv_datatype *filetype, mv_datarep datarep);
void mv_view_clear(mv_view *view);

/* Adds the bytes that an access takes from that etype on. False if they lie beyond what a file can hold. */
bool mv_view_find(mv_view *view, MPI_Offset offset, MPI_Count bytes, mv_runs *runs);
/* Where that etype starts; MV_NO_BYTE in that case. */
MPI_Offset mv_view_byte_at(mv_view *view, MPI_Offset offset);
/* The first etype that starts past the end of a file of that size. */
MPI_Offset mv_view_end(mv_view *view, MPI_Offset size);

#endif
