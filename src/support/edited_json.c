#include "support/edited_json.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

/* Of the quoted string that starts here; 1 for any other character. */
static size_t length_of_token(const char *text) {
    size_t length = 1;
    if (*text != '"')
        return 1;
    while (text[length] && text[length] != '"')
        length += text[length] == '\\' && text[length + 1] ? 2 : 1;
    return length + (text[length] != '\0');
}

static size_t length_of_comment(const char *text) {
    if (text[0] == '#' || (text[0] == '/' && text[1] == '/'))
        return strcspn(text, "\n");
    if (text[0] != '/' || text[1] != '*')
        return 0;
    const char *end = strstr(text + 2, "*/");
    return end ? (size_t)(end - text) + 2 : strlen(text);
}

void mv_json_relax(char *text) {
    for (char *comma = NULL; *text; text += length_of_token(text)) {
        for (size_t i = length_of_comment(text); i > 0; i--)
            text[i - 1] = text[i - 1] == '\n' ? '\n' : ' ';
        if (comma && (*text == '}' || *text == ']'))
            *comma = ' ';
        if (!g_ascii_isspace(*text))
            comma = *text == ',' ? text : NULL;
    }
}

/* Of the first object or list from `text` on: the member `name`, or the item `index`. NULL if there is none. */
static const char *child_of(const char *text, const char *name, long index) {
    g_autofree char *quoted = g_strconcat("\"", name, "\"", NULL);
    long depth = 0, item = -1;
    for (gboolean starts = FALSE; *text; text += length_of_token(text)) {
        if (g_ascii_isspace(*text))
            continue;
        if (starts && (*name ? strncmp(text, quoted, strlen(quoted)) == 0 : ++item == index))
            return text;
        depth += (*text == '{' || *text == '[') - (*text == '}' || *text == ']');
        if (depth <= 0 && strchr("}],", *text))
            return NULL;
        starts = depth == 1 && strchr("{[,", *text);
    }
    return NULL;
}

int mv_json_line_of(const char *text, const char *member) {
    g_auto(GStrv) steps = g_strsplit_set(member, ".[", -1);
    const char *found = text + strspn(text, " \t\n");
    for (char **step = steps; *step; step++) {
        gboolean is_index = g_str_has_suffix(*step, "]");
        const char *child = child_of(found, is_index ? "" : *step, is_index ? strtol(*step, NULL, 10) : 0);
        if (!child)
            break;
        found = child;
    }
    int line = 1;
    for (; text < found; text++)
        line += *text == '\n';
    return line;
}
