#include "audit/variables.h"

#include "base/text.h"
#include "host/process.h"
#include "host/side_stack.h"
#include "host/storage.h"

typedef struct question {
    mv_registers registers;
    uintptr_t address;
} question;

static const void *look_up(const void *argument) {
    const question *asked = argument;
    mv_storage storage;
    mv_storage_at(&asked->registers, asked->address, &storage);
    return asked->address < storage.end ? mv_storage_declaration(&asked->registers, &storage) : NULL;
}

const mv_declaration *mv_variable_at(const void *address) {
    question asked = {.address = (uintptr_t)address};
    mv_note_registers(&asked.registers);
    return mv_running ? mv_on_side_stack(&asked, look_up) : NULL;
}

const char *mv_variable_name(const mv_declaration *variable) {
    return MV_IN_CATALOGUE(char, variable->name);
}

void mv_finding_declared(mv_finding *finding, int rank, const mv_declaration *variable) {
    if (!variable || !variable->file || !variable->line)
        return;
    mv_location *place = mv_finding_at(finding, rank, mv_format("declares `%s`", mv_variable_name(variable)), NULL);
    place->origin.thread = 0;
    place->file = MV_IN_CATALOGUE(char, variable->file);
    place->line = variable->line;
    place->aside = true;
}
