#include "checker/coordinator/branching.h"

#include "wire/wire.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { MOST_MULTIPLIERS = 5, USUAL_COLUMNS = 80 };

/* From "MPI_Waitany 24 2176782e3". */
static mv_multiplier multiplier_from(const char *text) {
    g_auto(GStrv) words = g_strsplit_set(strchr(text, ' ') ? strchr(text, ' ') + 1 : "", " e", -1);
    g_autofree char *call = g_strndup(text, strcspn(text, " "));
    if (g_strv_length(words) != 3)
        return (mv_multiplier){0};
    return (mv_multiplier){.call = g_intern_string(call),
                           .choices = (int)strtol(words[0], NULL, 10),
                           .log10_factor =
                               log10((double)MAX(strtol(words[1], NULL, 10), 1)) + (double)strtol(words[2], NULL, 10)};
}

/* A compiler may make several calls of one line. */
static void add(GArray *all, mv_multiplier next) {
    for (guint i = 0; i < all->len; i++) {
        mv_multiplier *known = &g_array_index(all, mv_multiplier, i);
        if (known->call == next.call && known->place.path == next.place.path && known->place.line == next.place.line &&
            (next.place.file || (next.place.function && known->place.function == next.place.function))) {
            known->choices += next.choices;
            known->log10_factor += next.log10_factor;
            return;
        }
    }
    g_array_append_val(all, next);
}

static int largest_first(const void *a, const void *b) {
    double x = ((const mv_multiplier *)a)->log10_factor, y = ((const mv_multiplier *)b)->log10_factor;
    return (x < y) - (x > y);
}

/* The search is depth-first, so it is done with everything below the first branch of that node. */
static int first_node_to_move(const mv_position *next) {
    for (int node = 0; next && node < next->depth; node++)
        if (next->nodes[node].taken > 0)
            return node;
    return G_MAXINT;
}

mv_branching mv_branching_of(const mv_progress *progress) {
    mv_branching found = {.multipliers = g_array_new(FALSE, FALSE, sizeof(mv_multiplier))};
    mv_multiplier coming = {0};
    int moved = first_node_to_move(progress->next);
    const char *cursor = progress->journal->str, *module = NULL;
    for (mv_field field; mv_wire_next(&cursor, progress->journal->str + progress->journal->len, &field);) {
        if (mv_field_is(&field, "branching-choices")) /* anew, if the search has started over */
            found = (mv_branching){g_array_set_size(found.multipliers, 0), .choices = mv_field_integer(&field)};
        else if (mv_field_is(&field, "branching-node"))
            found.settled += mv_field_integer(&field) > moved;
        else if (mv_field_is(&field, "multiplier"))
            coming = multiplier_from(field.value);
        else if (mv_field_is(&field, "module"))
            module = field.value;
        if (mv_field_is(&field, "multiplier-at") && module && coming.call) {
            coming.place = mv_source_at(module, (uint64_t)mv_field_integer(&field));
            add(found.multipliers, coming);
        }
    }
    g_array_sort(found.multipliers, largest_first);
    g_array_set_size(found.multipliers, MIN(found.multipliers->len, MOST_MULTIPLIERS));
    return found;
}

char *mv_factor_text(const mv_multiplier *multiplier) {
    double logarithm = multiplier->log10_factor, exponent = floor(logarithm + log10(10 / 9.95));
    if (logarithm < 5)
        return g_strdup_printf("%.0f", pow(10, logarithm));
    return g_strdup_printf("%.1fe%.0f", pow(10, logarithm - exponent), exponent);
}

static void add_if_room(GString *line, const char *text) {
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    if (line->len + strlen(text) < (window.ws_col ? window.ws_col : USUAL_COLUMNS))
        g_string_append(line, text);
}

void mv_branching_add_to_line(GString *line, const mv_progress *progress) {
    mv_branching branching = mv_branching_of(progress);
    g_autofree char *settled = g_strdup_printf("; last %ld/%ld choices done", branching.settled, branching.choices);
    for (guint i = 0; i < MIN(branching.multipliers->len, 2); i++) {
        const mv_multiplier *each = &g_array_index(branching.multipliers, mv_multiplier, i);
        g_autofree char *name = mv_source_name(&each->place), *base = g_path_get_basename(name);
        g_autofree char *factor = mv_factor_text(each), *text = g_strdup_printf("; %s x%s", base, factor);
        add_if_room(line, text);
        if (i == 0 && branching.settled > 0)
            add_if_room(line, settled);
    }
    g_array_unref(branching.multipliers);
    add_if_room(line, "; Ctrl-C gives the report so far");
}
