/* Constants that mpi.h lacks, with MPICH's values: those of MPI 4.1 and 5.0, and of other libraries. */
#ifndef MV_LATER_CONSTANTS_H
#define MV_LATER_CONSTANTS_H

#include "mpi.h"

#undef MPI_INTEGER16
#define MPI_INTEGER16 ((MPI_Datatype)0x4c001032)
#define MPI_LOGICAL1 ((MPI_Datatype)0x4c000147)
#define MPI_LOGICAL2 ((MPI_Datatype)0x4c000248)
#define MPI_LOGICAL4 ((MPI_Datatype)0x4c000449)
#define MPI_LOGICAL8 ((MPI_Datatype)0x4c00084a)
#define MPI_LOGICAL16 ((MPI_Datatype)0x4c00104b)
#define MPI_REAL2 ((MPI_Datatype)0x4c000226)
#define MPI_COMPLEX4 ((MPI_Datatype)0x4c00042e)
#define MPI_2COMPLEX ((MPI_Datatype)0x4c001024)
#define MPI_2DOUBLE_COMPLEX ((MPI_Datatype)0x4c002025)
#define MPIX_BFLOAT16 ((MPI_Datatype)0x4c00024c)

/* Of the C++ bindings. */
#define MPI_ERRORS_THROW_EXCEPTIONS ((MPI_Errhandler)0x54000002)

#define MPI_BUFFER_AUTOMATIC ((void *)-2)
#define MPI_COMM_TYPE_RESOURCE_GUIDED 4 /* which was MPIX_COMM_TYPE_NEIGHBORHOOD */
#define MV_LATER_NEIGHBORHOOD 5
#define MPI_TYPECLASS_LOGICAL 4
#define MPI_COMBINER_VALUE_INDEX 20
#define MPI_T_BIND_MPI_SESSION 9711
#define MPI_T_ERR_NOT_ACCESSIBLE 79
#define MPI_ERR_ERRHANDLER 80
#define MPI_ERR_ABI 81

#endif
