/* Which interface the program has been built with, by the libraries that are loaded and the symbols that they need. */
#ifndef MV_RECOGNITION_H
#define MV_RECOGNITION_H

#include "wire/interfaces.h"

/* Before the images are surveyed: tells the host of the stand-ins. */
void mv_recognition_prepare(void);
/* After that, and before any constructor. If the dynamic linker has found a real library first, as it does under
 * DT_RPATH, this starts the process anew with the stand-in preloaded. */
void mv_recognise(char **argv, char **environment);
/* MV_NO_INTERFACE if the program has started without MPI. */
mv_interface mv_recognised_interface(void);
/* Why the program cannot be run; or NULL. It continues the program's name. */
const char *mv_fault_of_interfaces(void);

#endif
