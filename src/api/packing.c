/* MPI_Pack and MPI_Unpack, in the native representation and in external32. */
#include "mpi_model/packing.h"

#include "api/api.h"
#include "mpi_model/external32.h"

#include <string.h>

static MPI_Count position_in(mv_count_out position) {
    return mv_count_at((mv_counts){position.target, position.wide}, 0);
}

/* Checks that `bytes` fit in a packed buffer at *position, and moves that past them. *start is where they lie. */
static bool claim_room(mv_call *call, const mv_data_names *names, const void *packed, MPI_Count size,
                       mv_count_out position, MPI_Count bytes, char **start) {
    if (!mv_check_count(call, names->count, size) || !mv_check_pointer(call, "position", position.target) ||
        !mv_check_not_negative(call, "position", position_in(position)) ||
        !mv_check_array(call, names->address, packed, bytes))
        return false;
    MPI_Count at = position_in(position);
    if (bytes > size - at)
        return MV_REJECT(call, MPI_ERR_ARG, "%s is %ld, too small for %ld bytes at position %ld", names->count, size,
                         bytes, at);
    *start = mv_offset(packed, at);
    mv_count_store(position, at + bytes);
    return true;
}

int mv_api_pack(mv_call *call, const void *inbuf, MPI_Count incount, MPI_Datatype datatype, void *outbuf,
                MPI_Count outsize, mv_count_out position, MPI_Comm comm) {
    mv_comm *unused;
    mv_data data;
    char *start;
    if (!mv_check_comm(call, "comm", comm, &unused) ||
        !mv_check_data(call, &(mv_data_names){"inbuf", "incount", "datatype"}, inbuf, incount, datatype, &data) ||
        !claim_room(call, &(mv_data_names){"outbuf", "outsize", NULL}, outbuf, outsize, position, mv_data_bytes(&data),
                    &start))
        return call->error;
    mv_pack(&data, start);
    return MPI_SUCCESS;
}

int mv_api_unpack(mv_call *call, const void *inbuf, MPI_Count insize, mv_count_out position, void *outbuf,
                  MPI_Count outcount, MPI_Datatype datatype, MPI_Comm comm) {
    mv_comm *unused;
    mv_data data;
    char *start;
    if (!mv_check_comm(call, "comm", comm, &unused) ||
        !mv_check_data(call, &(mv_data_names){"outbuf", "outcount", "datatype"}, outbuf, outcount, datatype, &data) ||
        !claim_room(call, &(mv_data_names){"inbuf", "insize", NULL}, inbuf, insize, position, mv_data_bytes(&data),
                    &start))
        return call->error;
    mv_unpack(&data, start, mv_data_bytes(&data));
    return MPI_SUCCESS;
}

int mv_api_pack_size(mv_call *call, MPI_Count incount, MPI_Datatype datatype, MPI_Comm comm, mv_count_out size) {
    mv_comm *unused;
    mv_datatype *type;
    MPI_Count bytes;
    if (!mv_check_comm(call, "comm", comm, &unused) || !mv_check_count(call, "incount", incount) ||
        !mv_check_type(call, "datatype", datatype, &type) || !mv_check_pointer(call, "size", size.target))
        return call->error;
    mv_count_store(size, __builtin_mul_overflow(incount, type->size, &bytes) ? MPI_UNDEFINED : bytes);
    return MPI_SUCCESS;
}

static bool check_datarep(mv_call *call, const char *datarep) {
    return mv_check_pointer(call, "datarep", datarep) &&
           (strcmp(datarep, "external32") == 0 ||
            MV_REJECT(call, MPI_ERR_UNSUPPORTED_DATAREP, "datarep is \"%.64s\", and must be \"external32\"", datarep));
}

int mv_api_pack_external(mv_call *call, const char *datarep, const void *inbuf, MPI_Count incount,
                         MPI_Datatype datatype, void *outbuf, MPI_Count outsize, mv_count_out position) {
    mv_data data;
    char *start;
    if (!check_datarep(call, datarep) ||
        !mv_check_data(call, &(mv_data_names){"inbuf", "incount", "datatype"}, inbuf, incount, datatype, &data) ||
        !claim_room(call, &(mv_data_names){"outbuf", "outsize", NULL}, outbuf, outsize, position,
                    incount * mv_external32_size(data.type), &start))
        return call->error;
    mv_external32_pack(&data, start);
    return MPI_SUCCESS;
}

int mv_api_unpack_external(mv_call *call, const char datarep[], const void *inbuf, MPI_Count insize,
                           mv_count_out position, void *outbuf, MPI_Count outcount, MPI_Datatype datatype) {
    mv_data data;
    char *start;
    if (!check_datarep(call, datarep) ||
        !mv_check_data(call, &(mv_data_names){"outbuf", "outcount", "datatype"}, outbuf, outcount, datatype, &data) ||
        !claim_room(call, &(mv_data_names){"inbuf", "insize", NULL}, inbuf, insize, position,
                    outcount * mv_external32_size(data.type), &start))
        return call->error;
    mv_external32_unpack(&data, start);
    return MPI_SUCCESS;
}

int mv_api_pack_external_size(mv_call *call, const char *datarep, MPI_Count incount, MPI_Datatype datatype,
                              mv_count_out size) {
    mv_datatype *type;
    MPI_Count bytes;
    if (!check_datarep(call, datarep) || !mv_check_count(call, "incount", incount) ||
        !mv_check_type(call, "datatype", datatype, &type) || !mv_check_pointer(call, "size", size.target))
        return call->error;
    mv_count_store(size, __builtin_mul_overflow(incount, mv_external32_size(type), &bytes) ? MPI_UNDEFINED : bytes);
    return MPI_SUCCESS;
}
