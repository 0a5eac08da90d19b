/* Several executables in one process, each linked as if it were alone.
 *
 * One is the process's own. The dynamic linker has loaded the others as if they were libraries, and has bound every
 * symbol in one scope. That is put right here: each reference is looked up again in the scope of each executable whose
 * code it is part of. Where they disagree, as on which `stdout` the C library means, the word in the global offset
 * table changes at a switch. Copy relocations are made when a copy starts, and the thread-local variables of all
 * executables lie in one place, just below the thread pointer, where their code expects them. */
#ifndef MV_LINKING_H
#define MV_LINKING_H

#include "host/images.h"

/* An executable with its libraries. */
typedef struct mv_linkage mv_linkage;

/* `scope` has the images in the order in which symbols are looked up, so first the executable. */
mv_linkage *mv_linkage_new(mv_image_list scope);
/* Once, when all have been made. `room` is the image that reserves the place of the thread-local variables. Returns
 * what stands in the way, or NULL. */
const char *mv_link_all(const mv_image *room);
/* For an executable that has been loaded while copies run. Its libraries are constructed by host/loader/libraries.h if
 * they are late too. NULL if something stands in the way, which `obstacle` then says. */
mv_linkage *mv_link_late(mv_image_list scope, const char **obstacle);
/* That of the process's own executable, if it had none before the first late one came. */
extern mv_linkage *mv_home_linkage;
/* After either: for one executable the word at `slot` has that value. For the others it stays as it is now. */
void mv_linkage_bind(mv_linkage *linkage, void *slot, const void *value);
/* Before any is made: each executable has a value of its own in the word at `slot`, which it may change. */
void mv_link_apart(void *slot);
/* The first function of that name in the libraries that follow the image at `address` in the scope; or NULL. */
void *mv_linkage_next(const mv_linkage *linkage, const void *address, const char *name);
/* Goes through them, from and to NULL. */
mv_linkage *mv_linkage_after(const mv_linkage *linkage);
const mv_image *mv_linkage_executable(const mv_linkage *linkage);

/* For a job of one executable: binds the calls that the dynamic linker would bind in each copy, at their first use.
 * Unlike LD_BIND_NOW, it lets those pass that nothing defines. */
void mv_bind_calls(void);

/* A copy's globals have been put in place. */
void mv_linkage_enter(mv_linkage *linkage, bool has_started);
/* For a new thread of the running copy, whose thread pointer will be that. */
void mv_linkage_start_thread(char *pointer);

#endif
