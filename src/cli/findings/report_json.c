#include "cli/findings/report_json.h"

#include "support/json_output.h"

static json_t *entries_json(const GArray *entries) {
    json_t *list = json_array();
    for (guint i = 0; i < entries->len; i++) {
        const mv_shown_entry *entry = &g_array_index(entries, mv_shown_entry, i);
        json_array_append_new(
            list, json_pack("{ss? ss ss?}", "status", entry->status, "handle", entry->handle, "call", entry->call));
    }
    return list;
}

static json_t *inside_json(const mv_source_place *place) {
    return json_pack("{so so so so}", "module", mv_json_text(place->module), "file", mv_json_text(place->file), "line",
                     place->file ? json_integer(place->line) : json_null(), "function", mv_json_text(place->function));
}

static json_t *location_json(const mv_shown_location *location) {
    const mv_source_place *place = &location->place;
    g_autofree char *text = g_strconcat(location->state, location->call_text ? " " : "", location->call_text, NULL);
    json_t *descent = location->is_spawned
                          ? json_pack("{si si}", "by", location->spawned_by, "world_rank", location->world_rank)
                          : NULL;
    return json_pack("{si so* so so so so so so so* so* so*}", "rank", location->rank, "thread",
                     location->thread ? json_integer(location->thread - 1) : NULL, "call", mv_json_text(location->call),
                     "file", mv_json_text(place->file), "line", place->file ? json_integer(place->line) : json_null(),
                     "function", mv_json_text(place->function), "text", mv_json_text(text), "remark",
                     mv_json_text(location->remark), "entries",
                     location->entries ? entries_json(location->entries) : NULL, "inside",
                     location->inside.module ? inside_json(&location->inside) : NULL, "spawned", descent);
}

static json_t *locations_json(const GPtrArray *locations) {
    json_t *list = json_array();
    for (guint i = 0; i < locations->len; i++)
        json_array_append_new(list, location_json(locations->pdata[i]));
    return list;
}

static json_t *profiles_json(GHashTable *reached, const char *answer) {
    json_t *list = reached ? json_array() : NULL;
    for (const char *const *profile = mv_profiles; reached && *profile; profile++)
        if (g_strcmp0(g_hash_table_lookup(reached, *profile), answer) == 0)
            json_array_append_new(list, json_string(*profile));
    return list;
}

static json_t *finding_json(const mv_shown_finding *finding) {
    json_t *notes = json_array();
    for (guint i = 0; i < finding->notes->len; i++)
        json_array_append_new(notes, mv_json_text(finding->notes->pdata[i]));
    return json_pack("{ss ss so so so so so so so* so* ss*}", "kind", finding->kind, "severity",
                     finding->is_error ? "error" : "warning", "message", mv_json_text(finding->message), "schedule",
                     mv_json_text(finding->schedule), "locations", locations_json(finding->locations), "choices",
                     locations_json(finding->steps), "notes", notes, "statuses", locations_json(finding->statuses),
                     "profiles", profiles_json(finding->reached, "yes"), "profiles_undecided",
                     profiles_json(finding->reached, "unknown"), "suppression", finding->suppression);
}

json_t *mv_json_findings(const mv_findings *findings) {
    json_t *list = json_array();
    for (guint i = 0; i < findings->all->len; i++)
        json_array_append_new(list, finding_json(findings->all->pdata[i]));
    return list;
}
