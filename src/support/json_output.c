#include "support/json_output.h"

#include "support/writing.h"

#include <glib.h>
#include <string.h>

json_t *mv_json_text(const char *text) {
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_string(valid) : json_null();
}

void mv_write_json(const char *what, const char *path, json_t *root, int digits) {
    char *dumped = json_dumps(root, JSON_INDENT(2) | JSON_REAL_PRECISION(digits));
    g_autofree char *text = g_strconcat(dumped, "\n", NULL);
    mv_write_file(what, path, text, strlen(text));
    free(dumped);
    json_decref(root);
}

void mv_write_json_report(const char *path, json_t *report) {
    mv_write_json("report", path, report, 15);
}
