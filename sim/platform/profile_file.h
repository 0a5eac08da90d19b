/* SimGrid's profiles, which say how a host or a link changes in time. They have nothing to do with --profile. */
#ifndef MV_PROFILE_FILE_H
#define MV_PROFILE_FILE_H

#include <glib.h>
#include <stdbool.h>

typedef enum mv_profile_kind { MV_OF_STATE, MV_OF_SPEED, MV_OF_BANDWIDTH, MV_OF_LATENCY } mv_profile_kind;

typedef struct mv_profile_event {
    double time, value;
} mv_profile_event;

typedef struct mv_time_profile {
    GArray *events;
    double period;         /* 0 if it does not repeat */
    GString *simgrid_text; /* all of it, as SimGrid reads it */
} mv_time_profile;

/* `lines` start at line `first_line` of `path`. `periodicity` is that of their <trace>, or empty. */
mv_time_profile *mv_time_profile_parse(mv_profile_kind kind, const char *path, long first_line, char **lines,
                                       const char *periodicity);
void mv_time_profile_free(mv_time_profile *profile);

#endif
