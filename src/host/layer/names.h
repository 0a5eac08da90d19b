/* The calls that add, move and remove names, and what they have in common with the other calls on paths. */
#ifndef MV_LAYER_NAMES_H
#define MV_LAYER_NAMES_H

#include "host/layer/lookup.h"

/* A path, and the open folder that it is relative to. */
typedef struct mv_path {
    int folder;
    const char *text;
} mv_path;

/* mv_look_up_path, which also tells the client of a name that is missing on the way, and of an input. To MV_CREATION it
 * makes no difference whether the last name is there. */
long mv_resolve(mv_path path, bool follows, mv_file_use_kind kind, mv_found *found);
/* Likewise for what must exist, and is told as that `kind` of use. */
long mv_find(mv_path path, bool follows, mv_file_use_kind kind, mv_found *found);
void mv_tell_of_name(mv_file_use_kind kind, const mv_found *found);

/* For a name that is missing: fails if it may not be added, and otherwise writes its place in the tree to `room`. */
long mv_make_way(const mv_found *found, char *room);
/* Something new lies in that place now. Fills in found->status. */
void mv_note_creation(mv_found *found, const char *place, unsigned marks);
/* Where to open a folder so that its path tells what the program calls it. */
const char *mv_place_of_folder(const mv_found *found, char *room);

/* A file, a folder or a FIFO, as the mode says. */
long mv_create_node(mv_path path, mode_t mode);
long mv_create_symlink(const char *target, mv_path path);
long mv_link_file(mv_path source, mv_path target, bool follows);
long mv_rename(mv_path source, mv_path target, unsigned flags);
long mv_remove_name(mv_path path, bool is_folder);

#endif
