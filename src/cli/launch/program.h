/* Finds the user's program, and makes sure that it is one that can be run. */
#ifndef MV_PROGRAM_H
#define MV_PROGRAM_H

/* Returns its absolute path. */
char *mv_program_find(const char *name);

#endif
