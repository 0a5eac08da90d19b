#include "launch/findings.h"

#include "wire/scripts.h"

#include <string.h>

const char *const mv_profiles[] = {"standard", "mpich", "openmpi", NULL};

mv_findings mv_findings_new(void) {
    return (mv_findings){.all = g_ptr_array_new()};
}

mv_shown_finding *mv_findings_add(mv_findings *findings, const char *kind, const char *message) {
    mv_shown_finding *finding = g_new(mv_shown_finding, 1);
    *finding = (mv_shown_finding){.kind = g_strdup(kind),
                                  .message = g_strdup(message),
                                  .is_error = true,
                                  .locations = g_ptr_array_new(),
                                  .statuses = g_ptr_array_new(),
                                  .notes = g_ptr_array_new(),
                                  .steps = g_ptr_array_new(),
                                  .choices = g_ptr_array_new()};
    g_ptr_array_add(findings->all, finding);
    findings->location = NULL;
    return finding;
}

void mv_findings_warn(mv_findings *findings, const char *kind, const char *message) {
    mv_findings_add(findings, kind, message)->is_error = false;
}

/* gfortran makes a `main` that calls the Fortran program, and a test runner or `python -m` calls a script. */
static bool is_beneath_program(const mv_shown_location *location, const mv_source_place *frame) {
    if (frame->address >= MV_SCRIPT_LINE)
        return location->standing == MV_AT_PROGRAM_LINE && mv_source_is_of_system(frame);
    const GArray *callers = location->callers;
    const mv_source_place *callee =
        callers->len ? &g_array_index(callers, mv_source_place, callers->len - 1) : &location->place;
    return g_strcmp0(frame->function, "main") == 0 && g_strcmp0(callee->function, "MAIN__") == 0;
}

static mv_standing standing_of(const mv_source_place *place) {
    if (mv_source_is_of_system(place))
        return place->file ? MV_AT_SYSTEM_LINE : MV_IN_SYSTEM;
    return place->file ? MV_AT_PROGRAM_LINE : MV_IN_PROGRAM;
}

static void add_innermost(mv_shown_location *location, mv_source_place frame) {
    mv_source_place named = location->place; /* by the program itself, as an assertion does */
    bool is_in_header = named.file && mv_source_is_of_system(&named);
    location->place = frame;
    location->standing = standing_of(&frame);
    if (!named.line || (frame.file && frame.line == named.line && !is_in_header))
        return;
    named = (mv_source_place){frame.module, frame.function, named.file, named.path, named.line, frame.address};
    if (is_in_header && location->standing == MV_AT_PROGRAM_LINE) { /* it was inlined */
        location->inside = named;
        return;
    }
    location->place = named;
    if (mv_source_is_of_system(&named) || mv_source_line(&named))
        location->standing = standing_of(&named);
}

/* A library whose source is not at hand is somebody else's, wherever it is installed. */
static bool is_better(const mv_shown_location *location, const mv_source_place *frame) {
    if (standing_of(frame) != MV_AT_PROGRAM_LINE || location->standing != MV_AT_PROGRAM_LINE)
        return standing_of(frame) > location->standing;
    return frame->module != location->place.module && !mv_source_line(&location->place) && mv_source_line(frame);
}

/* It passes the script's call on to MPI, as the library for Fortran does a program's. */
static bool is_binding_of(const mv_source_place *callee, const mv_source_place *frame) {
    return frame->address >= MV_SCRIPT_LINE && callee->address < MV_SCRIPT_LINE && strstr(callee->module, "/mpi4py/");
}

/* The place is the innermost frame of the highest standing. */
static void add_frame(mv_shown_location *location, mv_source_place frame, bool is_shown) {
    mv_source_place *place = &location->place;
    if (!place->module) {
        add_innermost(location, frame);
    } else if (frame.address == MV_SCRIPT_LINE) {
        *place = frame;
        location->standing = MV_IN_SYSTEM;
    } else if (is_better(location, &frame)) {
        if (!location->inside.module && !is_binding_of(place, &frame))
            location->inside = *place;
        location->standing = standing_of(&frame);
        *place = frame;
        g_array_set_size(location->callers, 0);
    } else if (is_shown && (frame.file || (!place->file && frame.function)) && !is_beneath_program(location, &frame)) {
        g_array_append_val(location->callers, frame);
    }
}

static bool hear_entry(GArray *entries, const mv_field *field) {
    if (mv_field_is(field, "entry"))
        g_array_append_vals(entries, &(mv_shown_entry){.handle = g_intern_string(field->value)}, 1);
    else if (mv_field_is(field, "entry-status"))
        g_array_index(entries, mv_shown_entry, entries->len - 1).status = g_intern_string(field->value);
    else if (mv_field_is(field, "entry-call"))
        g_array_index(entries, mv_shown_entry, entries->len - 1).call = g_intern_string(field->value);
    else
        return false;
    return true;
}

/* An aside that has a file is a declaration, whose path is absolute. */
static void name_file(mv_shown_location *location, const char *path) {
    location->place.path = path;
    location->place.file = location->aside ? mv_source_short_path(path) : path;
}

static bool hear_location(mv_findings *findings, mv_shown_location *location, const mv_field *field) {
    if (mv_field_is(field, "state"))
        location->state = g_strdup(field->value);
    else if (mv_field_is(field, "thread"))
        location->thread = (int)mv_field_integer(field);
    else if (mv_field_is(field, "call"))
        location->call = g_strdup(field->value);
    else if (mv_field_is(field, "call-text"))
        location->call_text = g_strdup(field->value);
    else if (mv_field_is(field, "spawned-by"))
        location->is_spawned = (location->spawned_by = (int)mv_field_integer(field)) >= 0;
    else if (mv_field_is(field, "world-rank"))
        location->world_rank = (int)mv_field_integer(field);
    else if (mv_field_is(field, "remark"))
        location->remark = g_strdup(field->value);
    else if (mv_field_is(field, "aside"))
        location->aside = true;
    else if (mv_field_is(field, "file"))
        name_file(location, g_intern_string(field->value));
    else if (mv_field_is(field, "line"))
        location->place.line = (int)mv_field_integer(field);
    else if (mv_field_is(field, "frame") || mv_field_is(field, "caller"))
        add_frame(location, mv_source_at(findings->module, (uint64_t)mv_field_integer(field)),
                  mv_field_is(field, "frame"));
    else
        return location->entries && hear_entry(location->entries, field);
    return true;
}

static void begin_location(mv_findings *findings, GPtrArray *list, const mv_field *field) {
    findings->location = g_new0(mv_shown_location, 1);
    findings->location->rank = (int)mv_field_integer(field);
    findings->location->callers = g_array_new(FALSE, FALSE, sizeof(mv_source_place));
    if (mv_field_is(field, "statuses"))
        findings->location->entries = g_array_new(FALSE, FALSE, sizeof(mv_shown_entry));
    g_ptr_array_add(list, findings->location);
}

bool mv_findings_hear(mv_findings *findings, const mv_field *field) {
    if (mv_field_is(field, "finding"))
        return mv_findings_add(findings, field->value, NULL) != NULL;
    if (mv_field_is(field, "module"))
        return (findings->module = g_intern_string(field->value)) != NULL;
    if (findings->all->len == 0)
        return false;
    mv_shown_finding *finding = findings->all->pdata[findings->all->len - 1];
    if (mv_field_is(field, "severity"))
        finding->is_error = strcmp(field->value, "error") == 0;
    else if (mv_field_is(field, "message"))
        finding->message = g_strdup(field->value);
    else if (mv_field_is(field, "exit-status"))
        finding->exit_status = (int)mv_field_integer(field);
    else if (mv_field_is(field, "note") || mv_field_is(field, "help"))
        g_ptr_array_add(finding->notes, g_strconcat(field->key, ": ", field->value, NULL));
    else if (mv_field_is(field, "location"))
        begin_location(findings, finding->locations, field);
    else if (mv_field_is(field, "statuses"))
        begin_location(findings, finding->statuses, field);
    else if (mv_field_is(field, "step"))
        begin_location(findings, finding->steps, field);
    else if (mv_field_is(field, "choice"))
        g_ptr_array_add(finding->choices, g_strdup(field->value));
    else if (mv_field_is(field, "identity"))
        finding->identity = g_strdup(field->value);
    else if (mv_field_is(field, "tentative"))
        finding->tentative = true;
    else
        return findings->location && hear_location(findings, findings->location, field);
    return true;
}

bool mv_finding_voids_verdict(const mv_shown_finding *finding) {
    return strcmp(finding->kind, "unsupported") == 0 || strcmp(finding->kind, "nondeterminism") == 0;
}

char *mv_location_text(const mv_shown_location *at) {
    g_autofree char *thread = at->thread ? g_strdup_printf("thread %d of ", at->thread - 1) : g_strdup("");
    g_autofree char *descent =
        at->is_spawned ? g_strdup_printf(" (child %d of rank %d)", at->world_rank, at->spawned_by) : g_strdup("");
    return g_strdup_printf("%srank %d%s %s%s%s%s%s", thread, at->rank, descent, at->state, at->call_text ? " " : "",
                           at->call_text ? at->call_text : "", at->remark ? ": " : "", at->remark ? at->remark : "");
}

static void take_better_places(GPtrArray *locations, const GPtrArray *again) {
    for (guint i = 0; i < MIN(locations->len, again->len); i++) {
        mv_shown_location *at = locations->pdata[i];
        const mv_shown_location *other = again->pdata[i];
        if (other->rank == at->rank && !at->inside.module && other->inside.module &&
            other->inside.module == at->place.module && other->inside.address == at->place.address) {
            at->place = other->place;
            at->standing = other->standing;
            at->inside = other->inside;
        }
    }
}

void mv_finding_take_better_places(mv_shown_finding *finding, const mv_shown_finding *again) {
    take_better_places(finding->locations, again->locations);
    take_better_places(finding->statuses, again->statuses);
    take_better_places(finding->steps, again->steps);
}

/* Of a block of the heap, only the line that has called malloc or free is known. */
static void lead_with_program(GPtrArray *locations) {
    const mv_shown_location *first = locations->len ? locations->pdata[0] : NULL;
    for (guint i = 1; first && first->place.module && first->standing < MV_IN_PROGRAM && i < locations->len; i++) {
        const mv_shown_location *at = locations->pdata[i];
        if (!at->aside && at->standing == MV_AT_PROGRAM_LINE) {
            g_ptr_array_insert(locations, 0, g_ptr_array_steal_index(locations, i));
            return;
        }
    }
}

static char *identity_of(const mv_shown_finding *finding) {
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    guint sum = 0;
    for (guint i = 0; i < finding->locations->len; i++) {
        const mv_shown_location *at = finding->locations->pdata[i];
        char *place = g_strdup_printf("%s:%d:%s:%s", at->place.file ? at->place.file : "", at->place.line,
                                      at->place.function ? at->place.function : "", at->call ? at->call : "");
        guint hash = g_str_hash(place) + (at->place.file ? 0 : (guint)at->place.address);
        if (at->aside)
            g_free(place);
        else if (g_hash_table_add(places, place))
            sum += hash * hash + hash;
    }
    return g_strdup_printf("%s %d %u", finding->kind, finding->is_error, sum);
}

void mv_findings_merge(mv_findings *findings) {
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    guint kept = 0;
    for (guint i = 0; i < findings->all->len; i++)
        if (g_hash_table_add(seen, identity_of(findings->all->pdata[i])))
            findings->all->pdata[kept++] = findings->all->pdata[i];
    g_ptr_array_set_size(findings->all, (gint)kept);
    for (guint i = 0; i < kept; i++)
        lead_with_program(((mv_shown_finding *)findings->all->pdata[i])->locations);
}
