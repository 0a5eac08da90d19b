#include "host/programs.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static mv_program only;
static const mv_section *sections;
static int section_count;

void mv_programs_divide(mv_section *all, int count) {
    sections = all;
    section_count = count;
}

void mv_programs_prepare(const mv_program *program) {
    only = *program;
}

int mv_section_of(int copy) {
    int index = 0;
    while (index + 1 < section_count && copy >= sections[index].copies)
        copy -= sections[index++].copies;
    return index;
}

int mv_section_size(int copy) {
    return sections ? sections[mv_section_of(copy)].copies : 0;
}

const mv_program *mv_program_of(int copy) {
    return sections ? &sections[mv_section_of(copy)].program : &only;
}

void mv_programs_switch(int copy, bool has_started) {
    if (!sections)
        return;
    const mv_section *section = &sections[mv_section_of(copy)];
    char *name = section->program.argv[0], *slash = strrchr(name, '/');
    if (section->linkage)
        mv_linkage_enter(section->linkage, has_started);
    if (has_started)
        return;
    environ = section->environment;
    program_invocation_name = name;
    program_invocation_short_name = slash ? slash + 1 : name;
}
