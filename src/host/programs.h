/* Which program each copy runs. A job may have several sections, each with a program and the copies that run it.
 * A copy that is added later brings its own section; see host/commands.h. */
#ifndef MV_PROGRAMS_H
#define MV_PROGRAMS_H

#include "host/host.h"
#include "host/linking.h"

typedef struct mv_section {
    mv_program program;
    int copies;
    char **environment;
    mv_linkage *linkage; /* NULL if all sections have the same executable */
    int index;           /* among those that were started together */
} mv_section;

/* Before mv_programs_prepare, whose program then counts for nothing. */
void mv_programs_divide(mv_section *sections, int count);
void mv_programs_prepare(const mv_program *program, int copies);
const mv_section *mv_section_for(int copy);
/* Those that the job began with, from 0 on; NULL after the last. */
const mv_section *mv_first_section(int index);
const mv_program *mv_program_of(int copy);
/* When that copy's globals have been put in place. */
void mv_programs_switch(int copy, bool has_started);

#endif
