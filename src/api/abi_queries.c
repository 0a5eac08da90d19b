/* What MPI 5.0 lets a program ask about the binary interface. Fortran's is gfortran's. */
#include "api/headers.h"
#include "api/info.h"

#include <string.h>

int mv_api_abi_get_version(mv_call *call, int *abi_major, int *abi_minor) {
    if (!mv_check_pointer(call, "abi_major", abi_major) || !mv_check_pointer(call, "abi_minor", abi_minor))
        return call->error;
    *abi_major = mv_header_of(call)->is_standard_abi ? 1 : -1;
    *abi_minor = mv_header_of(call)->is_standard_abi ? 0 : -1;
    return MPI_SUCCESS;
}

int mv_api_abi_get_info(mv_call *call, MPI_Info *info) {
    if (!mv_check_pointer(call, "info", info))
        return call->error;
    mv_info *sizes = mv_info_new(NULL);
    mv_info_set(sizes, "mpi_aint_size", "8");
    mv_info_set(sizes, "mpi_count_size", "8");
    mv_info_set(sizes, "mpi_offset_size", "8");
    *info = mv_publish_info(call, sizes);
    return MPI_SUCCESS;
}

static const char *const facts[][2] = {{"mpi_logical_size", "4"},
                                       {"mpi_integer_size", "4"},
                                       {"mpi_real_size", "4"},
                                       {"mpi_double_precision_size", "8"},
                                       {"mpi_logical1_supported", "true"},
                                       {"mpi_logical2_supported", "true"},
                                       {"mpi_logical4_supported", "true"},
                                       {"mpi_logical8_supported", "true"},
                                       {"mpi_logical16_supported", "true"},
                                       {"mpi_integer1_supported", "true"},
                                       {"mpi_integer2_supported", "true"},
                                       {"mpi_integer4_supported", "true"},
                                       {"mpi_integer8_supported", "true"},
                                       {"mpi_integer16_supported", "true"},
                                       {"mpi_real2_supported", "true"},
                                       {"mpi_real4_supported", "true"},
                                       {"mpi_real8_supported", "true"},
                                       {"mpi_real16_supported", "true"},
                                       {"mpi_complex4_supported", "true"},
                                       {"mpi_complex8_supported", "true"},
                                       {"mpi_complex16_supported", "true"},
                                       {"mpi_complex32_supported", "true"},
                                       {"mpi_double_complex_supported", "true"}};

int mv_api_abi_get_fortran_info(mv_call *call, MPI_Info *info) {
    if (!mv_check_pointer(call, "info", info))
        return call->error;
    mv_info *described = mv_info_new(NULL);
    for (size_t i = 0; i < MV_COUNT_OF(facts); i++)
        mv_info_set(described, facts[i][0], facts[i][1]);
    *info = mv_publish_info(call, described);
    return MPI_SUCCESS;
}

/* A binding can only confirm the sizes. */
int mv_api_abi_set_fortran_info(mv_call *call, MPI_Info info) {
    if (!mv_check_info(call, info))
        return call->error;
    for (size_t i = 0; i < MV_COUNT_OF(facts); i++) {
        const char *given = mv_info_get(mv_info_of(call, info), facts[i][0]);
        if (given && strstr(facts[i][0], "_size") && strcmp(given, facts[i][1]) != 0)
            mv_unsupported(call, "a Fortran whose default kinds have other sizes than gfortran's");
    }
    return MPI_SUCCESS;
}

static bool check_booleans(mv_call *call, int logical_size, const void *logical_true, const void *logical_false) {
    bool is_size = logical_size > 0 && logical_size <= (int)sizeof(__int128_t) && !(logical_size & (logical_size - 1));
    return (is_size || MV_REJECT(call, MPI_ERR_ARG, "logical_size is %d, which no LOGICAL has", logical_size)) &&
           mv_check_pointer(call, "logical_true", logical_true) &&
           mv_check_pointer(call, "logical_false", logical_false);
}

int mv_api_abi_get_fortran_booleans(mv_call *call, int logical_size, void *logical_true, void *logical_false,
                                    int *is_set) {
    if (!check_booleans(call, logical_size, logical_true, logical_false) || !mv_check_pointer(call, "is_set", is_set))
        return call->error;
    memset(logical_false, 0, (size_t)logical_size);
    *(char *)memset(logical_true, 0, (size_t)logical_size) = 1;
    *is_set = true;
    return MPI_SUCCESS;
}

int mv_api_abi_set_fortran_booleans(mv_call *call, int logical_size, void *logical_true, void *logical_false) {
    if (!check_booleans(call, logical_size, logical_true, logical_false))
        return call->error;
    if (memcmp(logical_true, &(__int128_t){1}, (size_t)logical_size) != 0 ||
        memcmp(logical_false, &(__int128_t){0}, (size_t)logical_size) != 0)
        mv_unsupported(call, "a Fortran whose .TRUE. is not 1, or whose .FALSE. is not 0");
    return MPI_SUCCESS;
}
