/* The arguments that a datatype was made from, as MPI_Type_get_contents gives them back. */
#ifndef MV_RECIPE_H
#define MV_RECIPE_H

#include "base/alloc.h"
#include "mpi_model/counts.h"
#include "mpi_model/datatype.h"

/* The arrays of numbers that the call fills. */
typedef enum mv_shelf { MV_INTEGERS, MV_ADDRESSES, MV_LARGE_COUNTS, MV_SHELVES } mv_shelf;

typedef struct mv_recipe {
    int references;
    int combiner;
    MV_ARRAY(MPI_Count) numbers[MV_SHELVES];
    MV_ARRAY(mv_datatype *) types;
} mv_recipe;

/* Gives the type an empty recipe. */
mv_recipe *mv_recipe_begin(mv_datatype *type, int combiner);
void mv_recipe_add_numbers(mv_recipe *recipe, mv_shelf shelf, mv_counts numbers, MPI_Count count);
void mv_recipe_add_type(mv_recipe *recipe, mv_datatype *type);
/* `recipe` may be NULL. */
void mv_recipe_release(mv_recipe *recipe);

#endif
