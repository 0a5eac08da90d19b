#include "cli/verdict/report_branching.h"

#include "support/json_output.h"

#include <math.h>

void mv_print_branching(FILE *out, const mv_branching *branching, bool is_clean) {
    if (is_clean && branching->settled > 0)
        fprintf(out, "  proved so far: no error however the last %ld of the first execution's %ld choices go\n",
                branching->settled, branching->choices);
    if (branching->multipliers->len > 0)
        fputs("  what multiplies the search most:\n", out);
    for (guint i = 0; i < branching->multipliers->len; i++) {
        const mv_multiplier *each = &g_array_index(branching->multipliers, mv_multiplier, i);
        g_autofree char *name = mv_source_name(&each->place), *factor = mv_factor_text(each);
        fprintf(out, "    %s: %s, by about %s in %ld choice%s\n", name, each->call, factor, each->choices,
                each->choices == 1 ? "" : "s");
    }
}

void mv_add_branching_json(json_t *report, const mv_branching *branching, bool is_clean) {
    json_t *list = json_array();
    for (guint i = 0; i < branching->multipliers->len; i++) {
        const mv_multiplier *each = &g_array_index(branching->multipliers, mv_multiplier, i);
        const mv_source_place *place = &each->place;
        json_array_append_new(list,
                              json_pack("{ss so so so sI sf}", "call", each->call, "file", mv_json_text(place->file),
                                        "line", place->file ? json_integer(place->line) : json_null(), "function",
                                        mv_json_text(place->function), "choices", (json_int_t)each->choices,
                                        "log10_factor", round(1000 * each->log10_factor) / 1000));
    }
    json_object_set_new(report, "multipliers", list);
    json_object_set_new(report, "choices", json_integer(branching->choices));
    json_object_set_new(report, "last_choices_proved", json_integer(is_clean ? branching->settled : 0));
}
