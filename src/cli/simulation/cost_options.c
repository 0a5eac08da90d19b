#include "cli/simulation/cost_options.h"

#include "launch/job.h"
#include "support/diagnostics.h"
#include "support/spelling.h"
#include "support/units.h"

#include <string.h>

#define LONGEST_COST 1e6

typedef struct piece {
    gint64 above;
    double fixed, per_byte;
} piece;

static double seconds_of(const char *where, const char *text) {
    double seconds = mv_quantity_of(where, MV_TIME, text);
    if (seconds > LONGEST_COST)
        mv_refuse("%s: '%s' is more than %.0f seconds", where, text, LONGEST_COST);
    return seconds;
}

/* A line that was fitted to measurements may have a negative one. */
static double coefficient_of(const char *where, const char *text) {
    return text[0] == '-' ? -seconds_of(where, text + 1) : seconds_of(where, text);
}

/* SMPI ignores any numbers after the third, and its own default has five. */
static piece piece_of(const char *where, const char *text) {
    g_auto(GStrv) parts = g_strsplit(text, ":", -1);
    piece read = {0};
    if (g_strv_length(parts) < 3 || !mv_whole_number(parts[0], 0, G_MAXINT64, &read.above))
        mv_refuse("%s takes BYTES:SECONDS:SECONDS_A_BYTE, or several with ';' between them, not '%s'", where, text);
    read.fixed = coefficient_of(where, parts[1]);
    read.per_byte = coefficient_of(where, parts[2]);
    return read;
}

static int by_size(const void *a, const void *b) {
    return (((const piece *)a)->above > ((const piece *)b)->above) -
           (((const piece *)a)->above < ((const piece *)b)->above);
}

static void add_pieces(GString *job, const char *field, const char *where, const char *value) {
    g_auto(GStrv) texts = g_strsplit(value, ";", -1);
    g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(piece));
    bool is_free = true;
    for (char **text = texts; *text; text++) {
        if (!*g_strstrip(*text))
            continue;
        piece read = piece_of(where, *text);
        is_free &= read.fixed == 0 && read.per_byte == 0;
        g_array_append_val(pieces, read);
    }
    g_array_sort(pieces, by_size);
    for (guint i = 0; !is_free && i < pieces->len; i++) {
        const piece *each = &g_array_index(pieces, piece, i);
        mv_job_add(job, field, "%ld %a %a", each->above, each->fixed, each->per_byte);
    }
}

bool mv_honour_cost_option(GString *job, const mv_cfg *setting) {
    static const struct {
        const char *key, *field;
        bool is_piecewise;
    } options[] = {
        {"smpi/os", "send-overhead", true},
        {"smpi/ois", "isend-overhead", true},
        {"smpi/or", "receive-overhead", true},
        {"smpi/test", "test-cost", false},
        {"smpi/iprobe", "iprobe-cost", false},
        {"mpiverse/copy-cost", "copy-cost", false},
        {"mpiverse/waitall-fast", "waitall-fast", false},
        {"mpiverse/waitall-null", "waitall-null", false},
        {"mpiverse/waitall-statuses", "waitall-statuses", false},
        {"mpiverse/waitall-allocation", "waitall-allocation", false},
        {"mpiverse/completion-cost", "completion-cost", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        if (strcmp(setting->key, options[i].key) != 0)
            continue;
        if (options[i].is_piecewise)
            add_pieces(job, options[i].field, setting->where, setting->value);
        else
            mv_job_add(job, options[i].field, "%a", seconds_of(setting->where, setting->value));
        return true;
    }
    return false;
}
