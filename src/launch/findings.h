/* Findings as the launcher holds them: put together from the library's replies, with their places in the source. */
#ifndef MV_FINDINGS_H
#define MV_FINDINGS_H

#include "launch/source.h"
#include "wire/wire.h"

#include <glib.h>

/* One request of a call that has returned MPI_ERR_IN_STATUS. */
typedef struct mv_shown_entry {
    const char *handle, *status, *call; /* interned; the last two may be NULL */
} mv_shown_entry;

/* How much a place tells the program's author, from least to most. */
typedef enum mv_standing { MV_IN_SYSTEM, MV_AT_SYSTEM_LINE, MV_IN_PROGRAM, MV_AT_PROGRAM_LINE } mv_standing;

typedef struct mv_shown_location {
    int rank;
    int thread; /* 1 + its number; 0 if the rank has had no others so far */
    bool is_spawned;
    int spawned_by, world_rank; /* the root of that call, and its rank in its own MPI_COMM_WORLD */
    char *state, *call, *call_text, *remark;
    bool aside;
    mv_source_place place;
    mv_standing standing;   /* of the place */
    mv_source_place inside; /* the system header or library that the place has called; without a module if none */
    GArray *callers;        /* of mv_source_place */
    GArray *entries;        /* of mv_shown_entry; NULL unless it is among a finding's statuses */
} mv_shown_location;

typedef struct mv_shown_finding {
    char *kind, *message;
    bool is_error;
    int exit_status;
    GPtrArray *locations;
    GPtrArray *statuses; /* locations: the latest call of its ranks that returned MPI_ERR_IN_STATUS */
    GPtrArray *notes;    /* "note: ..." */
    /* From the checker. */
    GPtrArray *steps;   /* locations that tell the choices behind it */
    GPtrArray *choices; /* the lines of its schedule */
    char *identity, *schedule;
    char *suppression; /* the line that would set it aside; or NULL */
    bool tentative, is_replayed;
    GHashTable *reached; /* from the name of a profile to "yes", "no" or "unknown"; NULL if that was not asked */
} mv_shown_finding;

typedef struct mv_findings {
    GPtrArray *all;
    mv_shown_location *location; /* that fields are being added to */
    const char *module;
} mv_findings;

/* The values of --profile, ending in NULL. */
extern const char *const mv_profiles[];

mv_findings mv_findings_new(void);
mv_shown_finding *mv_findings_add(mv_findings *findings, const char *kind, const char *message);
void mv_findings_warn(mv_findings *findings, const char *kind, const char *message);
/* False if the field is no part of a finding. */
bool mv_findings_hear(mv_findings *findings, const mv_field *field);
/* Whether it says that part of the program's behaviour is unknown. */
bool mv_finding_voids_verdict(const mv_shown_finding *finding);
/* "rank 0 is blocked in MPI_Recv(...)", and its remark. */
char *mv_location_text(const mv_shown_location *at);
/* `again` is the same finding from another execution, which may know more of the callers. */
void mv_finding_take_better_places(mv_shown_finding *finding, const mv_shown_finding *again);
/* Drops each finding that has the kind, the severity and the places of an earlier one, on whatever ranks. In the
 * others, a place in the program goes before one that is only known within the system. */
void mv_findings_merge(mv_findings *findings);

#endif
