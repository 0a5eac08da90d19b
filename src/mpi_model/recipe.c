#include "mpi_model/recipe.h"

mv_recipe *mv_recipe_begin(mv_datatype *type, int combiner) {
    return type->recipe = mv_copy(&(mv_recipe){.references = 1, .combiner = combiner}, sizeof(mv_recipe));
}

void mv_recipe_add_numbers(mv_recipe *recipe, mv_shelf shelf, mv_counts numbers, MPI_Count count) {
    for (MPI_Count i = 0; i < count; i++)
        MV_PUSH(recipe->numbers[shelf], mv_count_at(numbers, i));
}

void mv_recipe_add_type(mv_recipe *recipe, mv_datatype *type) {
    mv_object_retain(&type->object);
    MV_PUSH(recipe->types, type);
}
