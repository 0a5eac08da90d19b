/* Datatypes for Fortran's kinds of numbers, by precision and range or by size. */
#include "api/api.h"
#include "api/headers.h"
#include "mpi_model/later_constants.h"
#include "mpi_model/recipe.h"

typedef struct fortran_kind {
    MPI_Datatype handle;
    int precision, range;
} fortran_kind;

/* What the program asks for: a precision and a range, or for an integer only the latter. */
typedef struct wish {
    int combiner, count, numbers[2];
} wish;

static bool fulfils(const mv_recipe *recipe, const wish *asked) {
    bool same = recipe && recipe->combiner == asked->combiner;
    for (int i = 0; same && i < asked->count; i++)
        same = recipe->numbers[MV_INTEGERS].items[i] == asked->numbers[i];
    return same;
}

/* The type is predefined, so the program neither commits nor frees it, and gets the same handle each time. */
static MPI_Datatype type_for(mv_call *call, const wish *asked, MPI_Datatype named) {
    const mv_handles *handles = &call->rank->handles;
    for (uint32_t i = 0; i < handles->capacity; i++) {
        const mv_object *object = handles->slots[i];
        if (object && mv_handle_kind(object->handle) == MV_KIND_DATATYPE &&
            fulfils(((const mv_datatype *)object)->recipe, asked))
            return object->handle;
    }
    mv_datatype *type = mv_datatype_new_alike(mv_datatype_builtin(named));
    type->object.references = 0;
    mv_recipe_add_numbers(mv_recipe_begin(type, asked->combiner), MV_INTEGERS, (mv_counts){asked->numbers, false},
                          asked->count);
    return mv_publish(call, MV_KIND_DATATYPE, &type->object);
}

static int first_kind_with(mv_call *call, const fortran_kind *kinds, const wish *asked, MPI_Datatype *newtype) {
    if (!mv_check_pointer(call, "newtype", newtype))
        return call->error;
    for (; kinds->handle; kinds++) {
        if ((asked->count == 1 || asked->numbers[0] <= kinds->precision) &&
            asked->numbers[asked->count - 1] <= kinds->range) {
            *newtype = type_for(call, asked, kinds->handle);
            return MPI_SUCCESS;
        }
    }
    return mv_fail(call, MPI_ERR_ARG, "no type has the precision p and the range r that were asked for");
}

int mv_api_type_create_f90_integer(mv_call *call, int r, MPI_Datatype *newtype) {
    static const fortran_kind kinds[] = {
        {MPI_INTEGER1, 0, 2}, {MPI_INTEGER2, 0, 4}, {MPI_INTEGER4, 0, 9}, {MPI_INTEGER8, 0, 18}, {0}};
    return first_kind_with(call, kinds, &(wish){MPI_COMBINER_F90_INTEGER, 1, {r}}, newtype);
}

int mv_api_type_create_f90_real(mv_call *call, int p, int r, MPI_Datatype *newtype) {
    static const fortran_kind kinds[] = {
        {MPI_REAL, 6, 37}, {MPI_DOUBLE_PRECISION, 15, 307}, {MPI_LONG_DOUBLE, 18, 4931}, {MPI_REAL16, 33, 4931}, {0}};
    return first_kind_with(call, kinds, &(wish){MPI_COMBINER_F90_REAL, 2, {p, r}}, newtype);
}

int mv_api_type_create_f90_complex(mv_call *call, int p, int r, MPI_Datatype *newtype) {
    static const fortran_kind kinds[] = {{MPI_COMPLEX, 6, 37},
                                         {MPI_DOUBLE_COMPLEX, 15, 307},
                                         {MPI_C_LONG_DOUBLE_COMPLEX, 18, 4931},
                                         {MPI_COMPLEX32, 33, 4931},
                                         {0}};
    return first_kind_with(call, kinds, &(wish){MPI_COMBINER_F90_COMPLEX, 2, {p, r}}, newtype);
}

int mv_api_type_match_size(mv_call *call, int typeclass, int size, MPI_Datatype *datatype) {
    static const MPI_Datatype sized[][5] = {
        [MPI_TYPECLASS_REAL] = {MPI_REAL2, MPI_REAL4, MPI_REAL8, MPI_REAL16},
        [MPI_TYPECLASS_INTEGER] = {MPI_INTEGER1, MPI_INTEGER2, MPI_INTEGER4, MPI_INTEGER8, MPI_INTEGER16},
        [MPI_TYPECLASS_COMPLEX] = {MPI_COMPLEX4, MPI_COMPLEX8, MPI_COMPLEX16, MPI_COMPLEX32},
        [MPI_TYPECLASS_LOGICAL] = {MPI_LOGICAL1, MPI_LOGICAL2, MPI_LOGICAL4, MPI_LOGICAL8, MPI_LOGICAL16},
    };
    if (!mv_check_pointer(call, "datatype", datatype))
        return call->error;
    if (typeclass < MPI_TYPECLASS_REAL ||
        typeclass > (mv_has_mpi_4_1(call) ? MPI_TYPECLASS_LOGICAL : MPI_TYPECLASS_COMPLEX))
        return mv_fail(call, MPI_ERR_ARG, "typeclass is %d, which is no MPI_TYPECLASS_ constant", typeclass);
    for (size_t i = 0; i < MV_COUNT_OF(*sized) && sized[typeclass][i]; i++) {
        MPI_Datatype each = sized[typeclass][i];
        bool is_recent = each == MPI_REAL2 || each == MPI_INTEGER16 || each == MPI_COMPLEX4;
        if (mv_datatype_builtin(each)->size == size && (!is_recent || mv_has_mpi_4_1(call))) {
            *datatype = each;
            return MPI_SUCCESS;
        }
    }
    return mv_fail(call, MPI_ERR_ARG, "size is %d, and no type of that class has it", size);
}

/* Only the named pairs exist. */
int mv_api_type_get_value_index(mv_call *call, MPI_Datatype value_type, MPI_Datatype index_type,
                                MPI_Datatype *pair_type) {
    static const MPI_Datatype pairs[][3] = {{MPI_FLOAT, MPI_INT, MPI_FLOAT_INT},
                                            {MPI_DOUBLE, MPI_INT, MPI_DOUBLE_INT},
                                            {MPI_LONG, MPI_INT, MPI_LONG_INT},
                                            {MPI_INT, MPI_INT, MPI_2INT},
                                            {MPI_SHORT, MPI_INT, MPI_SHORT_INT},
                                            {MPI_LONG_DOUBLE, MPI_INT, MPI_LONG_DOUBLE_INT},
                                            {MPI_REAL, MPI_REAL, MPI_2REAL},
                                            {MPI_INTEGER, MPI_INTEGER, MPI_2INTEGER},
                                            {MPI_DOUBLE_PRECISION, MPI_DOUBLE_PRECISION, MPI_2DOUBLE_PRECISION}};
    mv_datatype *type;
    if (!mv_check_type(call, "value_type", value_type, &type) ||
        !mv_check_type(call, "index_type", index_type, &type) || !mv_check_pointer(call, "pair_type", pair_type))
        return call->error;
    *pair_type = MPI_DATATYPE_NULL;
    for (size_t i = 0; i < MV_COUNT_OF(pairs); i++)
        if (pairs[i][0] == value_type && pairs[i][1] == index_type)
            *pair_type = pairs[i][2];
    return MPI_SUCCESS;
}
