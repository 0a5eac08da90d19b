/* The predefined datatypes. A handle holds the size of its type and its place in the table. */
#include "base/alloc.h"
#include "mpi_model/datatype.h"
#include "mpi_model/later_constants.h"
#include "mpi_model/signature.h"

#define BASIC(handle, family, number) \
    { #handle, handle, family, number }
#define PAIR(handle, value, index, number) \
    { #handle, handle, value, index, number }

/* MPI_CHAR and MPI_CHARACTER count as integers, as they do in MPICH and Open MPI. */
static const struct {
    const char *name;
    MPI_Datatype handle;
    mv_family family;
    mv_number number;
} basics[] = {
    BASIC(MPI_CHAR, MV_FAMILY_C_INTEGER, MV_I8),
    BASIC(MPI_SIGNED_CHAR, MV_FAMILY_C_INTEGER, MV_I8),
    BASIC(MPI_UNSIGNED_CHAR, MV_FAMILY_C_INTEGER, MV_U8),
    BASIC(MPI_SHORT, MV_FAMILY_C_INTEGER, MV_I16),
    BASIC(MPI_UNSIGNED_SHORT, MV_FAMILY_C_INTEGER, MV_U16),
    BASIC(MPI_INT, MV_FAMILY_C_INTEGER, MV_I32),
    BASIC(MPI_UNSIGNED, MV_FAMILY_C_INTEGER, MV_U32),
    BASIC(MPI_LONG, MV_FAMILY_C_INTEGER, MV_I64),
    BASIC(MPI_UNSIGNED_LONG, MV_FAMILY_C_INTEGER, MV_U64),
    BASIC(MPI_LONG_LONG_INT, MV_FAMILY_C_INTEGER, MV_I64),
    BASIC(MPI_UNSIGNED_LONG_LONG, MV_FAMILY_C_INTEGER, MV_U64),
    BASIC(MPI_INT8_T, MV_FAMILY_C_INTEGER, MV_I8),
    BASIC(MPI_INT16_T, MV_FAMILY_C_INTEGER, MV_I16),
    BASIC(MPI_INT32_T, MV_FAMILY_C_INTEGER, MV_I32),
    BASIC(MPI_INT64_T, MV_FAMILY_C_INTEGER, MV_I64),
    BASIC(MPI_UINT8_T, MV_FAMILY_C_INTEGER, MV_U8),
    BASIC(MPI_UINT16_T, MV_FAMILY_C_INTEGER, MV_U16),
    BASIC(MPI_UINT32_T, MV_FAMILY_C_INTEGER, MV_U32),
    BASIC(MPI_UINT64_T, MV_FAMILY_C_INTEGER, MV_U64),
    BASIC(MPI_AINT, MV_FAMILY_INTEGER, MV_I64),
    BASIC(MPI_OFFSET, MV_FAMILY_INTEGER, MV_I64),
    BASIC(MPI_COUNT, MV_FAMILY_INTEGER, MV_I64),
    BASIC(MPI_CHARACTER, MV_FAMILY_INTEGER, MV_I8),
    BASIC(MPI_INTEGER, MV_FAMILY_INTEGER, MV_I32),
    BASIC(MPI_INTEGER1, MV_FAMILY_INTEGER, MV_I8),
    BASIC(MPI_INTEGER2, MV_FAMILY_INTEGER, MV_I16),
    BASIC(MPI_INTEGER4, MV_FAMILY_INTEGER, MV_I32),
    BASIC(MPI_INTEGER8, MV_FAMILY_INTEGER, MV_I64),
    BASIC(MPI_FLOAT, MV_FAMILY_FLOAT, MV_F32),
    BASIC(MPI_DOUBLE, MV_FAMILY_FLOAT, MV_F64),
    BASIC(MPI_LONG_DOUBLE, MV_FAMILY_FLOAT, MV_F80),
    BASIC(MPI_REAL, MV_FAMILY_FLOAT, MV_F32),
    BASIC(MPI_DOUBLE_PRECISION, MV_FAMILY_FLOAT, MV_F64),
    BASIC(MPI_REAL4, MV_FAMILY_FLOAT, MV_F32),
    BASIC(MPI_REAL8, MV_FAMILY_FLOAT, MV_F64),
    BASIC(MPI_REAL16, MV_FAMILY_FLOAT, MV_F128),
    BASIC(MPIX_C_FLOAT16, MV_FAMILY_FLOAT, MV_NOT_A_NUMBER),
    BASIC(MPI_C_COMPLEX, MV_FAMILY_COMPLEX, MV_C32),
    BASIC(MPI_C_DOUBLE_COMPLEX, MV_FAMILY_COMPLEX, MV_C64),
    BASIC(MPI_C_LONG_DOUBLE_COMPLEX, MV_FAMILY_COMPLEX, MV_C80),
    BASIC(MPI_CXX_FLOAT_COMPLEX, MV_FAMILY_COMPLEX, MV_C32),
    BASIC(MPI_CXX_DOUBLE_COMPLEX, MV_FAMILY_COMPLEX, MV_C64),
    BASIC(MPI_CXX_LONG_DOUBLE_COMPLEX, MV_FAMILY_COMPLEX, MV_C80),
    BASIC(MPI_COMPLEX, MV_FAMILY_COMPLEX, MV_C32),
    BASIC(MPI_DOUBLE_COMPLEX, MV_FAMILY_COMPLEX, MV_C64),
    BASIC(MPI_COMPLEX8, MV_FAMILY_COMPLEX, MV_C32),
    BASIC(MPI_COMPLEX16, MV_FAMILY_COMPLEX, MV_C64),
    BASIC(MPI_COMPLEX32, MV_FAMILY_COMPLEX, MV_C128),
    BASIC(MPI_C_BOOL, MV_FAMILY_LOGICAL, MV_U8),
    BASIC(MPI_CXX_BOOL, MV_FAMILY_LOGICAL, MV_U8),
    BASIC(MPI_LOGICAL, MV_FAMILY_LOGICAL, MV_I32),
    BASIC(MPI_LOGICAL1, MV_FAMILY_LOGICAL, MV_I8),
    BASIC(MPI_LOGICAL2, MV_FAMILY_LOGICAL, MV_I16),
    BASIC(MPI_LOGICAL4, MV_FAMILY_LOGICAL, MV_I32),
    BASIC(MPI_LOGICAL8, MV_FAMILY_LOGICAL, MV_I64),
    BASIC(MPI_LOGICAL16, MV_FAMILY_LOGICAL, MV_NOT_A_NUMBER),
    BASIC(MPI_INTEGER16, MV_FAMILY_INTEGER, MV_NOT_A_NUMBER),
    BASIC(MPI_REAL2, MV_FAMILY_FLOAT, MV_NOT_A_NUMBER),
    BASIC(MPIX_BFLOAT16, MV_FAMILY_FLOAT, MV_NOT_A_NUMBER),
    BASIC(MPI_COMPLEX4, MV_FAMILY_COMPLEX, MV_NOT_A_NUMBER),
    BASIC(MPI_BYTE, MV_FAMILY_BYTE, MV_U8),
    BASIC(MPI_WCHAR, 0, MV_NOT_A_NUMBER),
    BASIC(MPI_PACKED, 0, MV_NOT_A_NUMBER),
    BASIC(MPI_LB, 0, MV_NOT_A_NUMBER),
    BASIC(MPI_UB, 0, MV_NOT_A_NUMBER),
};

static const struct {
    const char *name;
    MPI_Datatype handle, value, index;
    mv_number number;
} pairs[] = {
    PAIR(MPI_SHORT_INT, MPI_SHORT, MPI_INT, MV_I16_I32),
    PAIR(MPI_2INT, MPI_INT, MPI_INT, MV_I32_I32),
    PAIR(MPI_LONG_INT, MPI_LONG, MPI_INT, MV_I64_I32),
    PAIR(MPI_FLOAT_INT, MPI_FLOAT, MPI_INT, MV_F32_I32),
    PAIR(MPI_DOUBLE_INT, MPI_DOUBLE, MPI_INT, MV_F64_I32),
    PAIR(MPI_LONG_DOUBLE_INT, MPI_LONG_DOUBLE, MPI_INT, MV_F80_I32),
    PAIR(MPI_2INTEGER, MPI_INTEGER, MPI_INTEGER, MV_I32_I32),
    PAIR(MPI_2REAL, MPI_REAL, MPI_REAL, MV_F32_F32),
    PAIR(MPI_2DOUBLE_PRECISION, MPI_DOUBLE_PRECISION, MPI_DOUBLE_PRECISION, MV_F64_F64),
    PAIR(MPI_2COMPLEX, MPI_COMPLEX, MPI_COMPLEX, MV_NOT_A_NUMBER),
    PAIR(MPI_2DOUBLE_COMPLEX, MPI_DOUBLE_COMPLEX, MPI_DOUBLE_COMPLEX, MV_NOT_A_NUMBER),
};

/* The last byte tells the handles apart, but for the five pairs that start with 0x8c. */
enum { SLOTS = 0x58, SPECIAL_PAIRS = 0x50 };

static mv_datatype types[SLOTS];

static mv_datatype *slot_of(MPI_Datatype handle) {
    unsigned index = ((unsigned)handle & 0xff) + (handle < 0 ? SPECIAL_PAIRS : 0);
    return &types[index < SLOTS ? index : 0];
}

static void define_basic(size_t i) {
    MPI_Datatype handle = basics[i].handle;
    int size = handle >> 8 & 0xff;
    mv_datatype *type = slot_of(handle);
    *type = (mv_datatype){
        .object.handle = handle,
        .name = basics[i].name,
        .family = basics[i].family,
        .number = basics[i].number,
        .committed = true,
        .size = size,
        .ub = size,
        .true_ub = size,
        .lb_marked = handle == MPI_LB,
        .ub_marked = handle == MPI_UB,
        .alignment = MV_MAX(basics[i].family == MV_FAMILY_COMPLEX ? size / 2 : size, 1),
        .dense = true,
        .signature = size ? mv_signature_of_basic(handle) : mv_signature_empty(),
        .basic = type,
        .has_packed = handle == MPI_PACKED,
    };
}

static void define_pair(size_t i) {
    static mv_block blocks[MV_COUNT_OF(pairs)][2];
    mv_datatype *type = slot_of(pairs[i].handle), *value = slot_of(pairs[i].value), *index = slot_of(pairs[i].index);
    MPI_Aint field = MV_MAX(value->size, index->size);
    *type = (mv_datatype){.object.handle = pairs[i].handle,
                          .name = pairs[i].name,
                          .family = MV_FAMILY_PAIR,
                          .number = pairs[i].number,
                          .committed = true};
    blocks[i][0] = (mv_block){1, 0, value};
    blocks[i][1] = (mv_block){1, field, index};
    mv_datatype_lay_out(type, 1, 0, blocks[i], 2);
    type->ub = 2 * field;
}

__attribute__((noinline)) static void define_all(void) {
    for (size_t i = 0; i < MV_COUNT_OF(basics); i++)
        define_basic(i);
    for (size_t i = 0; i < MV_COUNT_OF(pairs); i++)
        define_pair(i);
}

mv_datatype *mv_datatype_builtin(MPI_Datatype handle) {
    if (!slot_of(MPI_INT)->name)
        define_all();
    mv_datatype *type = slot_of(handle);
    return type->name && type->object.handle == handle ? type : NULL;
}
