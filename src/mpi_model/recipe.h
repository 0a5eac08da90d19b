/* Writes down the arguments that a datatype is made from. */
#ifndef MV_RECIPE_H
#define MV_RECIPE_H

#include "mpi_model/counts.h"
#include "mpi_model/datatype.h"

/* Gives the type an empty recipe. */
mv_recipe *mv_recipe_begin(mv_datatype *type, int combiner);
void mv_recipe_add_numbers(mv_recipe *recipe, mv_shelf shelf, mv_counts numbers, MPI_Count count);
void mv_recipe_add_type(mv_recipe *recipe, mv_datatype *type);

#endif
