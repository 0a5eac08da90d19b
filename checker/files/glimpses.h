/* Uses of files that are no races, but whose results depend on who comes first: of a name whose mode, owner or times
 * another rank sets; a question about locks; and what a command does that is trusted to cope with what it finds.
 * Where nothing orders two such, the ranks take turns in other orders; see turns.h. */
#ifndef MV_FILES_GLIMPSES_H
#define MV_FILES_GLIMPSES_H

#include "checker/files/places.h"
#include "host/layer/layer.h"

/* At the start of an execution, and at its end. */
void mv_glimpses_begin(void);
void mv_glimpses_end(void);
/* For every use. */
void mv_glimpse_of_use(const mv_file_place *place, const mv_file_use *use);
/* A rank takes or releases a lock, or else asks about one. */
void mv_glimpse_of_locks(const mv_file_place *place, bool changes);

#endif
