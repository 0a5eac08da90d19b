/* What tells one check from the others of a test suite, in reports and in the names of files. */
#ifndef MV_CHECK_NAME_H
#define MV_CHECK_NAME_H

#include "cli/search/schedule_file.h"

typedef struct mv_check_name {
    char *title; /* for people: "-np 3 collect --fast" */
    char *tag;   /* for files: "collect-np3-" and a hash of all that decides the verdict */
    guint ranks;
} mv_check_name;

mv_check_name mv_check_name_of(const mv_subject *subject, const mv_options *options);

#endif
