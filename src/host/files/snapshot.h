/* Going back to an earlier state of the files: the layer, and every copy's descriptors with their offsets. Meanwhile no
 * copy may be running, or hold a lock. A common file only gets its bytes back, so it must be open as it was. */
#ifndef MV_FILES_SNAPSHOT_H
#define MV_FILES_SNAPSHOT_H

typedef struct mv_files_snapshot mv_files_snapshot;

/* It costs as much as the layer holds, and lasts until the execution ends. */
mv_files_snapshot *mv_files_save(int copies);
/* Any number of times, and in any order. */
void mv_files_restore(const mv_files_snapshot *snapshot);

#endif
