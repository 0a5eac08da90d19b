/* What the Fortran statement asks for that the running copy is carrying out. gfortran's system calls do not show it. */
#ifndef MV_FORTRAN_STATEMENTS_H
#define MV_FORTRAN_STATEMENTS_H

#include <stdbool.h>

/* An OPEN with POSITION='APPEND' or ACCESS='APPEND'. */
bool mv_fortran_opens_at_end(void);
/* An INQUIRE with SIZE=. */
bool mv_fortran_inquires_size(void);

#endif
