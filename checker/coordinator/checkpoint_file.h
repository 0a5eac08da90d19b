/* Checkpoint files: everything that it takes to go on with a search, as text in GLib's key-file syntax. */
#ifndef MV_CHECKPOINT_FILE_H
#define MV_CHECKPOINT_FILE_H

#include "checker/coordinator/progress.h"
#include "checker/coordinator/subject.h"

/* The newest. A release that changes what a position means, by the order or the number of a node's branches or by its
 * signature, needs a new one. Older ones still open: where their position no longer fits, the search starts again. */
#define MV_CHECKPOINT_FORMAT 2

typedef struct mv_checkpoint {
    mv_subject subject;
    bool keep_going, outcomes;
    long failed_transfers, failed_ranks, seed;
    const char *label, *schedules, *most_memory, *most_output; /* may be NULL */
    mv_progress *progress;
    const char *suppressions; /* their rules, a line each; or NULL */
} mv_checkpoint;

/* The subject needs its digests, and the progress a position. Executions with random schedules are left out, but for
 * their findings. */
GString *mv_checkpoint_text(const mv_checkpoint *checkpoint);
/* Adds the checksum of what the text holds. */
void mv_checkpoint_seal(GString *text);
/* By its looks; it may be damaged. */
bool mv_is_checkpoint(const char *path);
/* The program may have been rebuilt between them. */
bool mv_checkpoints_are_of_one_search(const char *path, const char *other);
/* `lines` are without their ends. What is wrong with them is refused, in the name of `path`. */
mv_checkpoint mv_checkpoint_parse(const char *path, char **lines);

#endif
