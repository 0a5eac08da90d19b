/* Datatypes and data in a file whose representation is external32. */
#ifndef MV_IO_REPRESENTATION_H
#define MV_IO_REPRESENTATION_H

#include "mpi_model/datatype.h"

/* The type as a machine would build it whose basic types have the standard's sizes, and need no alignment: distances
 * that were given in elements shrink with those, and distances in bytes stay. The caller releases it. */
mv_datatype *mv_type_in_external32(mv_datatype *type);
/* Decodes the whole basic elements among the first `bytes`, and says how many bytes those have in memory. `packed` has
 * room for all of the data. */
MPI_Count mv_decode_external32(const mv_data *data, const char *packed, MPI_Count bytes);

#endif
