/* Files as arguments. */
#ifndef MV_API_FILES_H
#define MV_API_FILES_H

#include "api/api.h"
#include "io/file.h"

/* That of MPI_FILE_NULL, for a call that has no file. */
void mv_use_default_file_handler(mv_call *call);
/* It selects the error handler: the file's, or if there is none, that of MPI_FILE_NULL. */
bool mv_check_file(mv_call *call, MPI_File handle, mv_file **file);
/* For calls that a file cannot take which is open with MPI_MODE_SEQUENTIAL, or with MPI_MODE_RDONLY. */
bool mv_check_random_access(mv_call *call, const mv_file *file);
bool mv_check_writable(mv_call *call, const mv_file *file);
/* The file keeps those hints that the standard defines. The handle has been checked. */
void mv_file_take_hints(mv_call *call, mv_file *file, MPI_Info info);

#endif
