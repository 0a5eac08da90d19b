/* What all JSON files that the launcher writes share. */
#ifndef MV_JSON_OUTPUT_H
#define MV_JSON_OUTPUT_H

#include <jansson.h>

/* Any bytes: those that are not UTF-8 become U+FFFD. NULL becomes null. */
json_t *mv_json_text(const char *text);
/* These two take the value over, and refuse on failure. Reals get `digits` significant digits. */
void mv_write_json(const char *what, const char *path, json_t *root, int digits);
void mv_write_json_report(const char *path, json_t *report);

#endif
