/* A table that fits the terminal: columns for which there is no room go into further blocks below. */
#ifndef MV_TABLE_H
#define MV_TABLE_H

#include <glib.h>
#include <stdio.h>

/* Numbers stand to the right, and words to the left. A joined column is in the block of the one before it. */
enum { MV_NUMBERS = 0, MV_WORDS = 1, MV_JOINED = 2 };

typedef struct mv_table {
    guint key_columns; /* the first ones, which each block repeats */
    GArray *kinds;     /* of int, for each column */
    GPtrArray *cells;  /* line by line, from the headings on */
} mv_table;

mv_table mv_table_new(guint key_columns);
void mv_table_clear(mv_table *table);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(mv_table, mv_table_clear)

/* All columns come before the first cell, which is taken over. */
void mv_table_add_column(mv_table *table, const char *heading, int kind);
void mv_table_add(mv_table *table, char *cell);
void mv_table_print(FILE *out, const mv_table *table);

#endif
