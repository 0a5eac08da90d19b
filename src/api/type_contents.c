/* Taking a datatype apart again. */
#include "api/datatypes.h"
#include "mpi_model/recipe.h"

/* The arrays of MPI_Type_get_contents: the shelves of a recipe, and then its types. */
enum { TYPES = MV_SHELVES, LISTS };

static const char *const list_names[LISTS] = {"integers", "addresses", "large_counts", "datatypes"};

static MPI_Count length_of(const mv_recipe *recipe, int list) {
    return !recipe ? 0 : list == TYPES ? recipe->types.count : recipe->numbers[list].count;
}

static bool check_decodable(mv_call *call, MPI_Datatype datatype, bool takes_large, const mv_recipe **recipe) {
    mv_datatype *type;
    if (!mv_check_type(call, "datatype", datatype, &type))
        return false;
    *recipe = type->recipe;
    return takes_large || length_of(*recipe, MV_LARGE_COUNTS) == 0 ||
           MV_REJECT(call, MPI_ERR_TYPE, "datatype comes from a large-count constructor; use %s_c",
                     mv_origin_name(&call->origin));
}

static int get_envelope(mv_call *call, MPI_Datatype datatype, bool large, void *const lengths[LISTS], int *combiner) {
    static const char *const names[LISTS] = {"num_integers", "num_addresses", "num_large_counts", "num_datatypes"};
    const mv_recipe *recipe;
    if (!check_decodable(call, datatype, large, &recipe) || !mv_check_pointer(call, "combiner", combiner))
        return call->error;
    for (int list = 0; list < LISTS; list++) {
        if (list == MV_LARGE_COUNTS && !large)
            continue;
        if (!mv_check_pointer(call, names[list], lengths[list]))
            return call->error;
        mv_count_store((mv_count_out){lengths[list], large}, length_of(recipe, list));
    }
    *combiner = recipe ? recipe->combiner : MPI_COMBINER_NAMED;
    return MPI_SUCCESS;
}

int mv_api_type_get_envelope(mv_call *call, MPI_Datatype datatype, int *num_integers, int *num_addresses,
                             int *num_datatypes, int *combiner) {
    return get_envelope(call, datatype, false, (void *[]){num_integers, num_addresses, NULL, num_datatypes}, combiner);
}

int mv_api_type_get_envelope_c(mv_call *call, MPI_Datatype datatype, MPI_Count *num_integers, MPI_Count *num_addresses,
                               MPI_Count *num_large_counts, MPI_Count *num_datatypes, int *combiner) {
    return get_envelope(call, datatype, true, (void *[]){num_integers, num_addresses, num_large_counts, num_datatypes},
                        combiner);
}

MPI_Datatype mv_hand_back_type(mv_call *call, mv_datatype *type) {
    if (type->object.references == 0)
        return type->object.handle;
    mv_datatype *twin = mv_datatype_new_alike(type);
    twin->recipe = type->recipe;
    twin->recipe->references++;
    return mv_publish(call, MV_KIND_DATATYPE, &twin->object);
}

static int get_contents(mv_call *call, MPI_Datatype datatype, bool large, const MPI_Count rooms[LISTS],
                        void *const arrays[LISTS]) {
    const mv_recipe *recipe;
    if (!check_decodable(call, datatype, large, &recipe))
        return call->error;
    if (!recipe)
        return mv_fail(call, MPI_ERR_TYPE, "datatype is a named type, which has no contents");
    for (int list = 0; list < LISTS; list++) {
        if (rooms[list] < length_of(recipe, list))
            return mv_fail(call, MPI_ERR_ARG, "max_%s is %ld, and the datatype has %ld", list_names[list], rooms[list],
                           length_of(recipe, list));
        if (!arrays[list] && length_of(recipe, list) > 0)
            return mv_fail(call, MPI_ERR_ARG, "array_of_%s is NULL", list_names[list]);
    }
    for (int i = 0; i < length_of(recipe, MV_INTEGERS); i++)
        ((int *)arrays[MV_INTEGERS])[i] = (int)recipe->numbers[MV_INTEGERS].items[i];
    for (int shelf = MV_ADDRESSES; shelf < MV_SHELVES; shelf++)
        for (int i = 0; i < length_of(recipe, shelf); i++)
            ((MPI_Count *)arrays[shelf])[i] = recipe->numbers[shelf].items[i];
    for (int i = 0; i < recipe->types.count; i++)
        ((MPI_Datatype *)arrays[TYPES])[i] = mv_hand_back_type(call, recipe->types.items[i]);
    return MPI_SUCCESS;
}

int mv_api_type_get_contents(mv_call *call, MPI_Datatype datatype, int max_integers, int max_addresses,
                             int max_datatypes, int integers[], MPI_Aint addresses[], MPI_Datatype datatypes[]) {
    return get_contents(call, datatype, false, (MPI_Count[]){max_integers, max_addresses, 0, max_datatypes},
                        (void *[]){integers, addresses, NULL, datatypes});
}

int mv_api_type_get_contents_c(mv_call *call, MPI_Datatype datatype, MPI_Count max_integers, MPI_Count max_addresses,
                               MPI_Count max_large_counts, MPI_Count max_datatypes, int integers[],
                               MPI_Aint addresses[], MPI_Count large_counts[], MPI_Datatype datatypes[]) {
    return get_contents(call, datatype, true,
                        (MPI_Count[]){max_integers, max_addresses, max_large_counts, max_datatypes},
                        (void *[]){integers, addresses, large_counts, datatypes});
}
