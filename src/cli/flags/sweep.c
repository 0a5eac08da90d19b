#include "cli/flags/sweep.h"

#include "support/diagnostics.h"
#include "support/spelling.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

#define LARGEST_SIZE (1L << 40)

typedef struct kind {
    const char *flag, *example;
    bool has_units;
    long least, most;
} kind;

/* As for dd and ls: K and KiB are 1024 bytes, and kB is 1000. 0 if it is no unit of bytes. */
static double factor_of(const char *unit) {
    static const char prefixes[] = "kmgt";
    g_autofree char *lower = g_ascii_strdown(unit, -1);
    const char *prefix = *lower ? strchr(prefixes, *lower) : NULL, *rest = lower + (prefix != NULL);
    double power = prefix ? (double)(prefix - prefixes + 1) : 0;
    if (prefix && (!*rest || mv_is_among(rest, "i ib ibyte ibytes")))
        return pow(1024, power);
    return !*rest || mv_is_among(rest, "b byte bytes") ? pow(1000, power) : 0;
}

static long number_in(const kind *of, char *text) {
    char *unit;
    double value = g_ascii_strtod(g_strstrip(text), &unit);
    int digits = (int)(unit - text);
    unit += strspn(unit, " ");
    if (!g_ascii_isdigit(*text) || (*unit && (!of->has_units || !g_ascii_isalpha(*unit) || strpbrk(unit, "-:"))))
        mv_refuse("%s takes numbers with commas between them and ranges with two dots, like %s; '%s' is none", of->flag,
                  of->example, text);
    if (*text == '0' && g_ascii_isdigit(text[1]))
        mv_refuse("%s: '%s' starts with 0; commas separate values, so write 1024 and not 1,024", of->flag, text);
    if (mv_is_among(unit, "Kb Mb Gb Tb"))
        mv_warn("%s: '%s' is taken for bytes, as %.*s%cB; for bits, give an eighth of that", of->flag, text, digits,
                text, *unit == 'K' ? 'k' : *unit);
    double factor = factor_of(unit);
    if (factor == 0)
        mv_refuse("%s: '%s' has no unit of bytes; use B, KiB, MiB or GiB, or kB, MB or GB", of->flag, text);
    value *= factor;
    if (value < (double)of->least || value > (double)of->most)
        mv_refuse("%s: '%s' is not between %ld and %ld", of->flag, text, of->least, of->most);
    if (factor == 1 && value != floor(value))
        mv_refuse("%s: '%s' is not a whole number", of->flag, text);
    return lround(value);
}

static void add_item(GArray *values, const kind *of, const char *item) {
    g_auto(GStrv) ends = g_strsplit(*item ? item : " ", "..", 2);
    long value = number_in(of, ends[0]), last = ends[1] ? number_in(of, ends[1]) : value;
    if (last < value)
        mv_refuse("%s: the range '%s' ends before it starts", of->flag, item);
    for (; value < last; value = MAX(2 * value, 1))
        g_array_append_val(values, value);
    g_array_append_val(values, last);
}

static int ascending(const void *a, const void *b) {
    return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b);
}

GArray *mv_sweep_in_order(GArray *values) {
    g_array_sort(values, ascending);
    for (guint i = values->len; i-- > 1;)
        if (g_array_index(values, long, i) == g_array_index(values, long, i - 1))
            g_array_remove_index(values, i);
    return values;
}

static GArray *sweep_of(const kind *of, const char *text) {
    GArray *values = g_array_new(FALSE, FALSE, sizeof(long));
    g_autofree char *plain = mv_plain(text);
    g_autoptr(GString) list = g_string_new(g_strdelimit(plain, ";\n", ','));
    g_string_replace(list, "\u2026", "..", 0);
    g_string_replace(list, "...", "..", 0);
    if (g_str_has_suffix(list->str, ","))
        g_string_truncate(list, list->len - 1);
    g_auto(GStrv) items = g_strsplit(list->len ? list->str : " ", ",", -1);
    for (char **item = items; *item; item++)
        add_item(values, of, *item);
    return mv_sweep_in_order(values);
}

GArray *mv_sweep_of_sizes(const char *flag, const char *text) {
    return sweep_of(&(kind){flag, "8,1KiB,1MiB or 8..16MiB", true, 0, LARGEST_SIZE}, text);
}

GArray *mv_sweep_of_counts(const char *flag, const char *text, long most) {
    return sweep_of(&(kind){flag, "4,6,8 or 2..64", false, 1, most}, text);
}
