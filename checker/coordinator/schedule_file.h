/* Schedule files: everything that it takes to repeat one execution, as text in GLib's key-file syntax. */
#ifndef MV_SCHEDULE_FILE_H
#define MV_SCHEDULE_FILE_H

#include "checker/coordinator/subject.h"

/* The newest. */
#define MV_SCHEDULE_FORMAT 5

typedef struct mv_schedule {
    mv_subject subject;
    char *kind, *identity; /* of the finding that it leads to */
    GPtrArray *choices;    /* lines as wire/choices.h has them */
} mv_schedule;

/* Whether the file is what the same check has left before, perhaps for an earlier build of the program. */
bool mv_schedule_supersedes(const mv_schedule *schedule, const char *path);
/* Returns 0 or an errno. */
int mv_schedule_write(const char *path, const mv_schedule *schedule);
mv_schedule mv_schedule_read(const char *path);

#endif
