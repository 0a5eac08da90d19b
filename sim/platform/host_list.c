#include "sim/platform/host_list.h"

#include "support/input_limits.h"
#include "support/spelling.h"

#include <string.h>

enum { MOST_BRACKETS = 8 };

typedef struct pattern {
    char *texts[MOST_BRACKETS + 1]; /* before each bracket, and after the last */
    GArray *ranges[MOST_BRACKETS];
    int brackets;
} pattern;

static void clear_pattern(pattern *parts) {
    for (int i = 0; i <= parts->brackets; i++)
        g_free(parts->texts[i]);
    for (int i = 0; i < parts->brackets; i++)
        g_array_unref(parts->ranges[i]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(pattern, clear_pattern)

size_t mv_host_item_length(const char *list) {
    bool is_inside = false;
    size_t length = 0;
    for (; list[length] && (list[length] != ',' || is_inside); length++)
        is_inside = list[length] == '[' || (is_inside && list[length] != ']');
    return length;
}

double mv_ranges_add(GArray *ranges, const char *text) {
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    double count = 0;
    for (char **item = items; *item; item++) {
        g_auto(GStrv) ends = g_strsplit(*item, "-", 2);
        mv_range each = {0};
        if (!ends[0] || !mv_whole_number(ends[0], 0, G_MAXINT, &each.first) ||
            !mv_whole_number(ends[ends[1] != NULL], each.first, G_MAXINT, &each.last))
            return 0;
        each.digits = (int)strlen(ends[0]);
        count += (double)(each.last - each.first + 1);
        g_array_append_val(ranges, each);
    }
    return count;
}

static void add_names(const pattern *parts, int bracket, GString *name, GPtrArray *names) {
    gsize length = g_string_append(name, parts->texts[bracket])->len;
    if (bracket == parts->brackets) {
        g_ptr_array_add(names, g_strdup(name->str));
        return;
    }
    for (guint i = 0; i < parts->ranges[bracket]->len; i++) {
        mv_range each = g_array_index(parts->ranges[bracket], mv_range, i);
        for (long number = each.first; number <= each.last; number++) {
            g_string_append_printf(g_string_truncate(name, length), "%0*ld", each.digits, number);
            add_names(parts, bracket + 1, name, names);
        }
    }
}

const char *mv_host_item_expand(const char *item, long room, GPtrArray *names) {
    static const char malformed[] = "is not a list of hosts like node[01-04,07]";
    g_auto(pattern) parts = {0};
    double count = 1;
    size_t name_length = 0;
    for (;;) {
        size_t length = strcspn(item, "[]");
        parts.texts[parts.brackets] = g_strndup(item, length);
        name_length += length;
        if (!item[length])
            break;
        const char *inside = item + length + 1, *end = strchr(inside, ']');
        if (item[length] == ']' || !end || parts.brackets == MOST_BRACKETS)
            return malformed;
        g_autofree char *ranges = g_strndup(inside, (gsize)(end - inside));
        GArray *added = parts.ranges[parts.brackets++] = g_array_new(FALSE, FALSE, sizeof(mv_range));
        count *= mv_ranges_add(added, ranges);
        int digits = 0;
        for (guint i = 0; i < added->len; i++)
            digits = MAX(digits, g_array_index(added, mv_range, i).digits);
        name_length += (size_t)digits;
        item = end + 1;
    }
    if (count == 0)
        return malformed;
    if (name_length > MV_LONGEST_NAME)
        return "is longer than the limit for the name of a host";
    if (count > (double)room)
        return "makes more hosts than the limit of 2,000,000";
    G_STATIC_ASSERT(MV_MOST_HOSTS == 2000000);
    g_autoptr(GString) name = g_string_new(NULL);
    add_names(&parts, 0, name, names);
    return NULL;
}
