/* A *front* is a command that prepares things, and then starts the program: a script, a shell, env or taskset. It runs
 * with the library preloaded, which waits for the process that is the program. */
#ifndef MV_FRONTS_H
#define MV_FRONTS_H

#include "launch/sections.h"

/* Before the launcher opens what a program inherits: a script may take the descriptors up to 9 for itself. */
void mv_spare_descriptors_for_fronts(void);
bool mv_is_front(const char *path);
/* Whether the section's first word is one. `directory` is as for mv_program_path. */
bool mv_has_front(const mv_job_section *section, const char *directory);
/* The absolute path of the program that the front most likely starts; its own if that cannot be told. Refuses a front
 * that cannot be run for all ranks at once. */
char *mv_program_behind_front(const mv_job_section *section);
/* Of the section's word that names its program, if that is linked with MPI; otherwise 0. */
int mv_position_of_program(const mv_job_section *section, const char *directory);

#endif
