/* The rules of --suppressions, which hold for every launch of a command, and what they have set aside. */
#ifndef MV_SUPPRESSIONS_H
#define MV_SUPPRESSIONS_H

#include "launch/findings.h"

typedef struct mv_suppression {
    char *text;   /* its words, with one space between them */
    char **words; /* the kind, and then the conditions */
    mv_findings findings;
} mv_suppression;

/* These two replace the rules, and refuse a bad line. */
void mv_suppressions_read(const char *path);
void mv_suppressions_take(const char *path, const char *text);
/* NULL if none were asked for. */
const GPtrArray *mv_suppressions(void);
/* A line for each rule; or NULL likewise. */
const char *mv_suppressions_text(void);
void mv_job_add_suppressions(GString *job);

/* The number of the first rule for a finding's kind and its one location, which come as replies; or 0. */
unsigned mv_suppression_for(const char *fields, size_t length);
/* Moves the last finding to the rule that the field names. False for a field of another kind. */
bool mv_suppressions_hear(mv_findings *findings, const mv_field *field);
/* Of distinct findings, under all rules. */
long mv_suppressed_count(void);
/* The narrowest line that would suppress it; NULL if none can. */
char *mv_suppression_line(const mv_shown_finding *finding);

#endif
