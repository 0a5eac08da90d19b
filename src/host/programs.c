#include "host/programs.h"

static mv_program first;

void mv_programs_prepare(const mv_program *program) {
    first = *program;
}

const mv_program *mv_program_of(int copy) {
    (void)copy;
    return &first;
}
