#include "cli/verdict/report_suppressions.h"

#include "launch/suppressions.h"
#include "support/json_output.h"

enum { UNUSED_SHOWN = 5 };

void mv_print_suppressions(FILE *out, bool is_certified) {
    const GPtrArray *rules = mv_suppressions();
    guint unused = 0;
    for (guint i = 0; rules && i < rules->len; i++) {
        const mv_suppression *rule = rules->pdata[i];
        guint count = rule->findings.all->len;
        if (count > 0)
            fprintf(out, "  suppressed %u finding%s: %s\n", count, count == 1 ? "" : "s", rule->text);
        else if (!is_certified && unused++ < UNUSED_SHOWN)
            fprintf(out, "  unused suppression: %s\n", rule->text);
    }
    if (unused > UNUSED_SHOWN)
        fprintf(out, "  %u suppressions are unused in all; --json lists them\n", unused);
}

json_t *mv_json_suppressions(void) {
    const GPtrArray *rules = mv_suppressions();
    json_t *list = rules ? json_array() : NULL;
    for (guint i = 0; rules && i < rules->len; i++) {
        const mv_suppression *rule = rules->pdata[i];
        json_array_append_new(
            list, json_pack("{so si}", "rule", mv_json_text(rule->text), "findings", (int)rule->findings.all->len));
    }
    return list;
}
