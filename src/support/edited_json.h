/* What Jansson does not do for JSON that people edit. */
#ifndef MV_EDITED_JSON_H
#define MV_EDITED_JSON_H

/* Blanks out comments, and commas before a closing bracket. */
void mv_json_relax(char *text);
/* The line of a member such as "network[2].latency" in valid JSON, or else of the nearest thing that would hold it. */
int mv_json_line_of(const char *text, const char *member);

#endif
