#include "mpi_model/finding.h"

#include "base/text.h"
#include "mpi_model/driver.h"

const char *mv_finding_kind_name(mv_finding_kind kind) {
    static const char *const names[] = {
        [MV_DEADLOCK] = "deadlock",
        [MV_ASSERTION] = "assertion",
        [MV_CRASH] = "crash",
        [MV_EXIT] = "exit",
        [MV_MPI_ERROR] = "mpi-error",
        [MV_TYPE_MISMATCH] = "type-mismatch",
        [MV_COLLECTIVE_MISMATCH] = "collective-mismatch",
        [MV_BUFFER_RACE] = "buffer-race",
        [MV_BUFFER_BOUNDS] = "buffer-bounds",
        [MV_LEAK] = "leak",
        [MV_RMA_EPOCH] = "rma-epoch",
        [MV_RMA_RACE] = "rma-race",
        [MV_FILE_RACE] = "file-race",
        [MV_PORTABILITY] = "portability",
        [MV_NONDETERMINISM] = "nondeterminism",
        [MV_UNSUPPORTED] = "unsupported",
    };
    return names[kind];
}

mv_finding *mv_finding_new(mv_finding_kind kind, const char *format, ...) {
    mv_finding *finding = MV_NEW(mv_finding);
    va_list arguments;
    va_start(arguments, format);
    finding->kind = kind;
    finding->message = mv_format_list(format, arguments);
    va_end(arguments);
    return finding;
}

mv_location *mv_finding_at(mv_finding *finding, int rank, const char *state, const mv_origin *origin) {
    mv_location location = {.rank = rank, .state = state};
    if (origin)
        location.origin = *origin;
    if (mv_self && mv_self->id == rank && location.origin.function == MV_FN_NONE && !location.origin.thread)
        location.origin.thread = (uint16_t)mv_self->thread;
    MV_PUSH(finding->locations, location);
    return &finding->locations.items[finding->locations.count - 1];
}

void mv_finding_note(mv_finding *finding, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    MV_PUSH(finding->notes, (mv_note){"note", mv_format_list(format, arguments)});
    va_end(arguments);
}

void mv_finding_help(mv_finding *finding, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    MV_PUSH(finding->notes, (mv_note){"help", mv_format_list(format, arguments)});
    va_end(arguments);
}

void mv_finding_report(const mv_finding *finding) {
    mv_the_driver.report(finding);
}

void mv_finding_halt(const mv_finding *finding) {
    mv_finding_report(finding);
    mv_the_driver.halt();
}

mv_finding *mv_finding_of_missing_init(void) {
    if (!mv_world.first_to_initialize || !mv_world.first_to_abstain)
        return NULL;
    mv_finding *finding = mv_finding_new(MV_EXIT, "rank %d exits without calling MPI_Init, which rank %d calls",
                                         mv_world.first_to_abstain->id, mv_world.first_to_initialize->id);
    finding->exit_status = 1;
    mv_finding_at(finding, mv_world.first_to_initialize->id, "would wait for it in", &mv_world.initialization);
    return finding;
}
