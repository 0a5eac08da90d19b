/* What tells one check from the others of a test suite, in reports and in the names of files. */
#ifndef MV_CHECK_NAME_H
#define MV_CHECK_NAME_H

#include "checker/coordinator/schedule_file.h"
#include "cli/flags/options.h"

typedef struct mv_check_name {
    char *title;  /* for people: "-np 3 collect --fast" */
    char *tag;    /* for files: "collect-np3-" and a hash of all that decides the verdict */
    char *report; /* the tag, and unless it is that already, a hash of the command line alone */
    guint ranks;
} mv_check_name;

mv_check_name mv_check_name_of(const mv_subject *subject, const mv_options *options);
/* Whether a file's name is that of a report of this command line, with any stdin and hosts. The subject needs neither.
 */
bool mv_is_report_of_command(const char *file, const mv_subject *subject, const mv_options *options);

#endif
