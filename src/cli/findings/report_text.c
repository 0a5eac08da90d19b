#include "cli/findings/report_text.h"

#include "support/spelling.h"

#include <string.h>
#include <unistd.h>

/* Past this many locations, the ranks that are in one call at one place share a line. */
enum { SHOWN_IN_FULL = 24, MOST_CALLERS = 6, LONGEST_EXCERPT = 200 };

typedef struct printer {
    FILE *out;
    GHashTable *quoted; /* the source lines that have been shown */
    bool lacks_lines;
} printer;

static void print_excerpt(printer *to, const mv_shown_location *location) {
    const char *source = mv_source_line(&location->place);
    if (!source || strlen(source) > LONGEST_EXCERPT || !g_hash_table_add(to->quoted, (void *)source))
        return;
    g_autofree char *line = g_utf8_make_valid(source, -1);
    for (char *c = line; *c; c++)
        *c = g_ascii_iscntrl(*c) ? ' ' : *c;
    const char *call = location->call ? strcasestr(line, location->call) : NULL;
    fprintf(to->out, "%5d | %s\n", location->place.line, line);
    if (call) {
        g_autofree char *marks = g_strnfill(strlen(location->call), location->aside ? '-' : '^');
        fprintf(to->out, "      | %*s%s\n", (int)g_utf8_strlen(line, call - line), "", marks);
    }
}

static void print_callers(const printer *to, const GArray *callers) {
    for (guint i = 0; i < MIN(callers->len, MOST_CALLERS); i++) {
        const mv_source_place *caller = &g_array_index(callers, mv_source_place, i);
        g_autofree char *name = mv_source_name(caller);
        if (i == 0 || caller->line != caller[-1].line || caller->function != caller[-1].function)
            fprintf(to->out, "      called from %s\n", name);
    }
}

static void print_location(printer *to, const mv_shown_location *location) {
    g_autofree char *place = mv_source_name(&location->place), *text = mv_location_text(location);
    fprintf(to->out, "  --> %s%s%s\n", place ? place : "", place ? ": " : "", text);
    print_excerpt(to, location);
    g_autofree char *inside = mv_source_name(&location->inside);
    if (inside)
        fprintf(to->out, "      inside %s\n", inside);
    print_callers(to, location->callers);
    to->lacks_lines |= mv_source_lacks_line(&location->place);
}

static bool is_alike(const mv_shown_location *a, const mv_shown_location *b) {
    return a->place.file == b->place.file && a->place.line == b->place.line && a->place.function == b->place.function &&
           g_strcmp0(a->call, b->call) == 0 && g_strcmp0(a->state, b->state) == 0;
}

/* Takes the locations that are like `first` out of the list, and names their ranks. */
static void print_alike(const printer *to, const mv_shown_location *first, GPtrArray *rest) {
    enum { MOST_RANGES = 8 };
    g_autoptr(GString) ranks = g_string_new(NULL);
    int count = 0, ranges = 0, last = first->rank, start = -1;
    guint kept = 0;
    for (guint i = 0; i <= rest->len; i++) {
        const mv_shown_location *other = i < rest->len ? rest->pdata[i] : NULL;
        if (other && !is_alike(first, other)) {
            rest->pdata[kept++] = rest->pdata[i];
            continue;
        }
        if (other && other->rank == last)
            continue;
        if (start >= 0 && (!other || other->rank != last + 1)) {
            if (ranges++ < MOST_RANGES)
                g_string_append_printf(ranks, start == last ? "%s%d" : "%s%d-%d", ranks->len ? ", " : "", start, last);
            start = -1;
        }
        if (other) {
            start = start < 0 ? other->rank : start;
            last = other->rank;
            count++;
        }
    }
    g_ptr_array_set_size(rest, (gint)kept);
    if (count > 0)
        fprintf(to->out, "      and likewise %d more: %s%s\n", count, ranks->str, ranges > MOST_RANGES ? ", ..." : "");
}

static void print_locations(printer *to, GPtrArray *locations) {
    g_autoptr(GPtrArray) rest = g_ptr_array_copy(locations, NULL, NULL);
    while (rest->len > 0) {
        const mv_shown_location *location = g_ptr_array_remove_index(rest, 0);
        print_location(to, location);
        if (locations->len > SHOWN_IN_FULL)
            print_alike(to, location, rest);
    }
}

/* Neighbours that are alike share a line. */
static void print_statuses(printer *to, const mv_shown_location *location) {
    const mv_shown_entry *entries = (const mv_shown_entry *)location->entries->data;
    print_location(to, location);
    for (guint first = 0, last = 0; first < location->entries->len; first = ++last) {
        while (last + 1 < location->entries->len && memcmp(&entries[first], &entries[last + 1], sizeof *entries) == 0)
            last++;
        g_autofree char *range =
            first == last ? g_strdup_printf("[%u]", first) : g_strdup_printf("[%u-%u]", first, last);
        fprintf(to->out, "        %-9s %-29s handle %s%s%s\n", range,
                entries[first].status ? entries[first].status : "no status", entries[first].handle,
                entries[first].call ? ", from " : "", entries[first].call ? entries[first].call : "");
    }
}

void mv_print_finding(FILE *out, const mv_shown_finding *finding) {
    g_autoptr(GHashTable) quoted = g_hash_table_new(NULL, NULL);
    printer to = {.out = out, .quoted = quoted};
    bool in_colour = isatty(fileno(out)) && !g_getenv("NO_COLOR") && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    fprintf(out, "%s%s[%s]%s: %s\n",
            !in_colour          ? ""
            : finding->is_error ? "\033[1;31m"
                                : "\033[1;33m",
            finding->is_error ? "error" : "warning", finding->kind, in_colour ? "\033[0m" : "", finding->message);
    print_locations(&to, finding->locations);
    for (guint i = 0; i < finding->statuses->len; i++)
        print_statuses(&to, finding->statuses->pdata[i]);
    if (finding->steps->len > 0)
        fputs("   = the choices that led here:\n", out);
    for (guint i = 0; i < finding->steps->len; i++)
        print_location(&to, finding->steps->pdata[i]);
    for (guint i = 0; i < finding->notes->len; i++)
        fprintf(out, "   = %s\n", (const char *)finding->notes->pdata[i]);

    if (to.lacks_lines)
        fprintf(out, "   = help: build the program with -g to see source lines\n");
    if (finding->suppression)
        fprintf(out, "   = line for --suppressions: %s\n", finding->suppression);
    if (finding->schedule && !finding->is_replayed) {
        g_autofree char *quoted_path = mv_shell_word(finding->schedule);
        fprintf(out, "   = replay: mpiverse replay %s%s\n", finding->schedule[0] == '-' ? "-- " : "", quoted_path);
    }
}
