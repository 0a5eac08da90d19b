/* Which program each copy runs. A job may have several sections, each with a program and the copies that run it. */
#ifndef MV_PROGRAMS_H
#define MV_PROGRAMS_H

#include "host/host.h"
#include "host/linking.h"

typedef struct mv_section {
    mv_program program;
    int copies;
    char **environment;
    mv_linkage *linkage; /* NULL if all sections have the same executable */
} mv_section;

/* Before mv_programs_prepare, whose program then counts for nothing. */
void mv_programs_divide(mv_section *sections, int count);
void mv_programs_prepare(const mv_program *program);
const mv_program *mv_program_of(int copy);
/* Counts from 0. */
int mv_section_of(int copy);
/* The number of copies in that copy's section; 0 if the job has none. */
int mv_section_size(int copy);
/* When that copy's globals have been put in place. */
void mv_programs_switch(int copy, bool has_started);

#endif
