/* A stripped executable names its main in one place only: its entry point passes it to __libc_start_main. */
#ifndef MV_ENTRY_POINTS_H
#define MV_ENTRY_POINTS_H

#include "host/images.h"

typedef int mv_main_function(int, char **, char **);

/* Of an executable that has been loaded as a library. */
mv_main_function *mv_main_of(const mv_image *executable);
/* From __libc_start_main. It does not return if that has been reached by mv_main_of. */
void mv_note_main(mv_main_function *main);

#endif
