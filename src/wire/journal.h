/* What an execution has done to the user's files, as the private layer leaves it for the launcher.
 *
 * A layer is a folder. MV_TREE mirrors the file system from its root, and holds what is new. MV_COPIES holds the
 * contents of the user's files that were changed. MV_JOURNAL lists the changes in order, and names contents by their
 * inodes, which stay the same when a file is renamed. */
#ifndef MV_WIRE_JOURNAL_H
#define MV_WIRE_JOURNAL_H

#include <stdint.h>

#define MV_TREE "/tree"
#define MV_COPIES "/copies"
#define MV_JOURNAL "/journal"
/* All layers of a check lie in one temporary folder, whose name starts so. */
#define MV_LAYERS_PREFIX "mpiverse-files-"
/* There, the layer that is applied if the program is verified. */
#define MV_KEPT_LAYER "/kept"

typedef enum mv_change_kind {
    MV_COPIED,  /* the user's file or folder at the path has a copy with that inode; it had that size */
    MV_CREATED, /* a file, a folder or a FIFO, as the mode says */
    MV_MARKED,  /* no path */
    MV_SYMLINKED,
    MV_LINKED,
    MV_RENAMED,
    MV_UNLINKED,
    MV_FOLDER_REMOVED,
} mv_change_kind;

/* What has been done to an inode, besides appending. */
enum { MV_OVERWRITTEN = 1, MV_MODE_SET = 2, MV_OWNER_SET = 4, MV_TIMES_SET = 8 };

/* Two texts follow, each with its NUL: the path, and what a link or a renaming takes as its source. */
typedef struct mv_change {
    uint32_t kind, marks, mode, text_bytes;
    uint64_t inode;
    int64_t size;
} mv_change;

#endif
