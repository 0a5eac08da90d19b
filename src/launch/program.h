/* Finds the user's program, and makes sure that it is one that can be run. */
#ifndef MV_PROGRAM_H
#define MV_PROGRAM_H

#include "launch/sections.h"

/* Where it would be for a command in `directory`, which is absolute, or NULL for this one. */
char *mv_program_path(const char *name, const char *directory);
/* Returns its absolute path. */
char *mv_program_find(const char *name);
/* The same for the program of its first word, or that which a front starts. */
char *mv_program_of_section(const mv_job_section *section);
/* Gives each its path. */
void mv_programs_find(GArray *sections);

#endif
