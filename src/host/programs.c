#include "host/programs.h"

#include "host/process.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static mv_section only;
static const mv_section *sections = &only;
static int section_count = 1;

void mv_programs_divide(mv_section *all, int count) {
    sections = all;
    section_count = count;
}

void mv_programs_prepare(const mv_program *program, int copies) {
    only = (mv_section){*program, copies, .environment = environ};
}

const mv_section *mv_first_section(int index) {
    return index < section_count ? &sections[index] : NULL;
}

const mv_section *mv_section_for(int copy) {
    if (copy >= only.copies)
        return mv_process_at(copy)->section;
    const mv_section *section = sections;
    while (section + 1 < sections + section_count && copy >= section->copies)
        copy -= section++->copies;
    return section;
}

const mv_program *mv_program_of(int copy) {
    return &mv_section_for(copy)->program;
}

void mv_programs_switch(int copy, bool has_started) {
    if (sections == &only && copy < only.copies && !mv_home_linkage)
        return;
    const mv_section *section = mv_section_for(copy);
    char *name = section->program.argv[0], *slash = strrchr(name, '/');
    if (section->linkage || mv_home_linkage)
        mv_linkage_enter(section->linkage ? section->linkage : mv_home_linkage, has_started);
    if (has_started)
        return;
    environ = section->environment;
    program_invocation_name = name;
    program_invocation_short_name = slash ? slash + 1 : name;
}
