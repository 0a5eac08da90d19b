/* The layer's part of a snapshot.
 *
 * A file stays the inode that it is, so that descriptors and mappings remain valid: the snapshot has a link to it,
 * which the program can see in st_nlink, and a copy of its bytes. Folders are made anew. */
#ifndef MV_SAVED_LAYER_H
#define MV_SAVED_LAYER_H

typedef struct mv_saved_layer mv_saved_layer;

mv_saved_layer *mv_save_layer(void);
/* The descriptor must stay open. */
void mv_save_unnamed_file(mv_saved_layer *saved, int descriptor);
void mv_restore_layer(const mv_saved_layer *saved);

#endif
