#include "boot/fronts.h"

#include "runtime/job.h"
#include "wire/interfaces.h"

#include <link.h>
#include <string.h>

static int is_part_of_mpi(struct dl_phdr_info *library, size_t size, void *unused) {
    (void)size, (void)unused;
    return mv_stand_in_under(basename(library->dlpi_name)) != NULL;
}

/* Python gets its MPI late. With -c it only works something out for the script. */
bool mv_is_program_behind_front(char **argv) {
    if (!mv_job_text("any-program"))
        return false;
    bool is_python = argv[0] && strncmp(basename(argv[0]), "python", strlen("python")) == 0;
    return dl_iterate_phdr(is_part_of_mpi, NULL) || (is_python && argv[1] && strcmp(argv[1], "-c") != 0);
}
