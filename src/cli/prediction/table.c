#include "cli/prediction/table.h"

#include <sys/ioctl.h>

enum { GAP = 2, USUAL_WIDTH = 100 };

mv_table mv_table_new(guint key_columns) {
    return (mv_table){key_columns, g_array_new(FALSE, FALSE, sizeof(int)), g_ptr_array_new_with_free_func(g_free)};
}

void mv_table_clear(mv_table *table) {
    g_array_unref(table->kinds);
    g_ptr_array_unref(table->cells);
}

void mv_table_add_column(mv_table *table, const char *heading, int kind) {
    g_array_append_val(table->kinds, kind);
    mv_table_add(table, g_strdup(heading));
}

void mv_table_add(mv_table *table, char *cell) {
    g_ptr_array_add(table->cells, cell);
}

static long room_in(FILE *out) {
    struct winsize terminal = {0};
    return ioctl(fileno(out), TIOCGWINSZ, &terminal) == 0 && terminal.ws_col > 0 ? terminal.ws_col : USUAL_WIDTH;
}

/* A block takes at least one column besides the keys, with those that are joined to it. */
static guint end_of_block(const mv_table *table, const long *widths, guint first, long room) {
    long used = -GAP;
    guint end = first;
    for (guint column = 0; column < table->key_columns; column++)
        used += GAP + widths[column];
    for (guint next = first + 1; next <= table->kinds->len; next++) {
        used += GAP + widths[next - 1];
        if (next < table->kinds->len && g_array_index(table->kinds, int, next) & MV_JOINED)
            continue;
        if (used > room && end > first)
            break;
        end = next;
    }
    return end;
}

static void print_block(FILE *out, const mv_table *table, const long *widths, guint first, guint end) {
    g_autoptr(GString) line = g_string_new(NULL);
    for (guint start = 0; start < table->cells->len; start += table->kinds->len) {
        g_string_truncate(line, 0);
        for (guint column = 0; column < end; column = column + 1 == table->key_columns ? first : column + 1) {
            const char *cell = table->cells->pdata[start + column];
            int padding = (int)(widths[column] - g_utf8_strlen(cell, -1));
            int before = g_array_index(table->kinds, int, column) & MV_WORDS ? 0 : padding;
            g_string_append_printf(line, "%*s%s%*s", before, "", cell, padding - before + GAP, "");
        }
        fprintf(out, "%s\n", g_strchomp(line->str));
    }
}

void mv_table_print(FILE *out, const mv_table *table) {
    guint columns = table->kinds->len;
    long *widths = g_new0(long, columns);
    for (guint i = 0; i < table->cells->len; i++)
        widths[i % columns] = MAX(widths[i % columns], g_utf8_strlen(table->cells->pdata[i], -1));
    for (guint first = table->key_columns; first < columns;) {
        guint end = end_of_block(table, widths, first, room_in(out));
        print_block(out, table, widths, first, end);
        fputs(end < columns ? "\n" : "", out);
        first = end;
    }
    g_free(widths);
}
