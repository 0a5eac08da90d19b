/* This runs before the C library has been set up, so it uses nothing that depends on the locale. */
#include "wire/interfaces.h"

#include <stdbool.h>
#include <string.h>

static const mv_stand_in_file mpich = {"libmpich.so.12", MV_MPICH, NULL}, upstream = {"libmpi.so.12", MV_MPICH, NULL};
static const mv_stand_in_file standard = {"libmpi_abi.so.1", MV_STANDARD_ABI, NULL};
static const mv_stand_in_file open_mpi_fortran, open_mpi = {"libmpi.so.40", MV_OPEN_MPI, &open_mpi_fortran};
static const mv_stand_in_file open_mpi_fortran = {"libmpi_mpifh.so.40", MV_OPEN_MPI, &open_mpi};

/* Cray's names go on with the version of a compiler. */
static const struct {
    const char *start, *ending;
    const mv_stand_in_file *file;
} names[] = {
    {"libmpich.", ".so.12", &mpich},
    {"libmpi.", ".so.12", &upstream},
    {"libmpi_amd", ".so.12", &upstream},
    {"libmpi_aocc", ".so.12", &upstream},
    {"libmpi_cray", ".so.12", &upstream},
    {"libmpi_gnu", ".so.12", &upstream},
    {"libmpi_intel", ".so.12", &upstream},
    {"libmpi_nvidia", ".so.12", &upstream},
    {"libmpich_cray", ".so.3", &upstream},
    {"libmpich_gnu", ".so.3", &upstream},
    {"libmpich_intel", ".so.3", &upstream},
    {"libmpi.", ".so.40", &open_mpi},
    {"libmpi_mpifh.", ".so.40", &open_mpi_fortran},
    {"libmpi_abi.", ".so.1", &standard},
};

/* A file's name may go on with the rest of the version. */
static bool has_ending(const char *name, const char *ending) {
    const char *found = strstr(name, ending);
    return found && (found[strlen(ending)] == '\0' || found[strlen(ending)] == '.');
}

const mv_stand_in_file *mv_stand_in_named(const char *library) {
    const char *name = strrchr(library, '/') ? strrchr(library, '/') + 1 : library;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strncmp(name, names[i].start, strlen(names[i].start)) == 0 && has_ending(name, names[i].ending))
            return names[i].file;
    return NULL;
}

const mv_stand_in_file *mv_stand_in_at(int index) {
    return (size_t)index < sizeof names / sizeof *names ? names[index].file : NULL;
}

const mv_stand_in_file *mv_stand_in_under(const char *library) {
    bool is_binding = strncmp(library, "libmpi_usempi", strlen("libmpi_usempi")) == 0 ||
                      strncmp(library, "libmpi_cxx.", strlen("libmpi_cxx.")) == 0;
    return is_binding ? &open_mpi : mv_stand_in_named(library);
}

const mv_stand_in_file *mv_stand_in_of(mv_interface interface) {
    return (const mv_stand_in_file *[MV_INTERFACES]){NULL, &upstream, &open_mpi, &standard}[interface];
}

const char *mv_interface_name(mv_interface interface) {
    return (const char *[MV_INTERFACES]){"no MPI", "MPICH", "Open MPI", "the standard ABI"}[interface];
}
