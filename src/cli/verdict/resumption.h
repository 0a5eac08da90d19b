/* The checkpoints of one check: the one that --resume names, and those that the search leaves. */
#ifndef MV_RESUMPTION_H
#define MV_RESUMPTION_H

#include "checker/coordinator/checkpoint_file.h"
#include "checker/coordinator/checkpoint_slot.h"
#include "cli/flags/options.h"

typedef struct mv_resumption {
    const mv_options *options;
    mv_subject *subject;
    char **resumed;         /* the lines of the file; NULL for a new search */
    mv_slot slot;           /* its path is NULL if no checkpoint is wanted */
    GMappedFile **programs; /* for each section */
    int error;              /* of the latest attempt to write */
    bool has_warned;
} mv_resumption;

/* Reads the subject, and the flags that shape the search into `options`. */
char **mv_resume(mv_options *options, mv_subject *subject);
/* Refuses a program that has changed, and flags that say otherwise. `given` is the options as they were before. */
void mv_require_resumable(const mv_options *given, const mv_options *resumed, const mv_subject *subject);
/* `name` is that of the file, less its extension, unless the options have one. */
mv_resumption mv_resumption_new(const mv_options *options, mv_subject *subject, char **resumed, const char *name);
/* Of the search as it was when this command began. */
mv_progress *mv_resumption_progress(const mv_resumption *resumption);
/* Gives the subject the digests of the programs as they were at the start. A short search is spared that. */
void mv_resumption_take_digests(const mv_resumption *resumption);
/* For mv_search_order.save. The search is worth more than its checkpoint, so a failure is only a warning. */
void mv_resumption_save(void *resumption, const mv_progress *progress);
/* After the search: the checkpoint from which it can go on, or NULL. */
const char *mv_resumption_path(mv_resumption *resumption, bool can_go_on);
/* Removes the checkpoint that the search has made, unless that is the file that it has resumed, and puts an earlier
 * one back. */
void mv_resumption_discard(const mv_resumption *resumption);

#endif
