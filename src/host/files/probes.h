/* What a copy learns of a file without reading it. The calls are in their general form, and files are private. */
#ifndef MV_FILE_PROBES_H
#define MV_FILE_PROBES_H

#include "base/kernel.h"

#include <stdbool.h>

/* For a call that only looks at a name. True if that is a folder which the copy is not to see yet. */
bool mv_probe_comes_early(const mv_system_call *call);
/* For a `stat` that has succeeded. */
void mv_note_status(const mv_system_call *call);
/* After any call that has succeeded. The layer tells of those that name a path. */
void mv_note_change_of_status(const mv_system_call *call);

#endif
