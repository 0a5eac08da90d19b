#include "abi/intel_symbols.h"

#include "host/elf_symbols.h"
#include "host/linking.h"
#include "include/mpi.h"

#include <stdlib.h>

#pragma GCC visibility push(default)

/* MPICH's Fortran library has these too, and then sets the ones here. */
void *MPIR_F_MPI_BOTTOM, *MPIR_F_MPI_IN_PLACE, *MPIR_F_MPI_BUFFER_AUTOMATIC, *MPIR_F_MPI_UNWEIGHTED;
void *MPIR_F_MPI_WEIGHTS_EMPTY, *MPI_F_ARGVS_NULL, *MPI_F_ERRCODES_IGNORE;
int MPII_F_FALSE = 0, MPII_F_TRUE = 1;

/* The common blocks of mpif.h. */
extern __attribute__((weak)) int mpipriv1_[], mpipriv2_[], mpiprivc_[], mpifcmb5_[], mpifcmb9_[], mpifcmba_[];

void mpirinitf_(void) {
    int count;
    for (const mv_image *image = mv_images(&count); count > 0; count--, image++) {
        mv_reference name = {.name = "mpirinitf_", .is_call = true};
        const ElfW(Sym) *theirs = image->own ? mv_look_up(&name, (mv_image_list){&image, 1}).symbol : NULL;
        if (theirs) {
            ((void (*)(void))(image->bias + theirs->st_value))();
            return;
        }
    }
    MPIR_F_MPI_BOTTOM = &mpipriv1_[0];
    MPIR_F_MPI_IN_PLACE = &mpipriv1_[1];
    MPI_F_STATUS_IGNORE = &mpipriv1_[2];
    MPI_F_STATUSES_IGNORE = &mpipriv2_[0];
    MPI_F_ERRCODES_IGNORE = &mpipriv2_[MPI_F_STATUS_SIZE];
    MPI_F_ARGVS_NULL = mpiprivc_;
    MPIR_F_MPI_UNWEIGHTED = mpifcmb5_;
    MPIR_F_MPI_WEIGHTS_EMPTY = mpifcmb9_;
    MPIR_F_MPI_BUFFER_AUTOMATIC = mpifcmba_;
}

/* Such a function takes its arguments as C's does. */
void MPII_Op_set_f08(MPI_Op op) {
    (void)op;
}

void *impi_malloc(size_t bytes) {
    return malloc(bytes);
}

void *impi_realloc(void *block, size_t bytes) {
    return realloc(block, bytes);
}

void impi_free(void *block) {
    free(block);
}

#pragma GCC visibility pop

void mv_keep_fortran_marks_apart(void) {
    void *marks[] = {&MPIR_F_MPI_BOTTOM,        &MPIR_F_MPI_IN_PLACE,   &MPIR_F_MPI_BUFFER_AUTOMATIC,
                     &MPIR_F_MPI_UNWEIGHTED,    &MPI_F_STATUS_IGNORE,   &MPI_F_STATUSES_IGNORE,
                     &MPIR_F_MPI_WEIGHTS_EMPTY, &MPI_F_ERRCODES_IGNORE, &MPI_F_ARGVS_NULL};
    for (size_t i = 0; i < sizeof marks / sizeof *marks; i++)
        mv_link_apart(marks[i]);
}
