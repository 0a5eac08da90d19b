/* Executables that join the process while it runs. Each is loaded as a library is, and then linked as if it were alone;
 * see host/linking.h. */
#ifndef MV_EXECUTABLES_H
#define MV_EXECUTABLES_H

#include "host/programs.h"

typedef struct mv_late_executable {
    const mv_section *section; /* its main and its linkage; or NULL */
    char *obstacle;
    bool is_refused; /* the obstacle is a limit of mpiverse's; otherwise it could not start anywhere */
} mv_late_executable;

/* Loads each file once. */
mv_late_executable mv_executable_load(const char *path);
/* NULL if its executable is another kind. */
const mv_image *mv_late_executable_of(const mv_section *section);
/* For a copy that starts: runs the constructors of such an executable, and of the libraries that have come with it. */
void mv_executable_open(const mv_section *section);

#endif
