/* Making and freeing windows, and the memory of dynamic ones. */
#ifndef MV_LIFETIME_H
#define MV_LIFETIME_H

#include "rma/window.h"

/* Collective. `memory.base` counts only for MPI_WIN_FLAVOR_CREATE. NULL, with the error in `call`, if it fails. */
mv_window *mv_window_new(mv_call *call, mv_comm *parent, int flavor, mv_region memory, MPI_Aint unit,
                         const mv_info *hints);
/* The running rank gives the window these as well. They may be NULL. */
void mv_window_take_hints(const mv_window *window, const mv_info *hints);
/* These return error codes. The first is collective. */
int mv_window_free(mv_call *call, mv_window *window);
int mv_window_attach(mv_call *call, mv_window *window, mv_region memory);
int mv_window_detach(mv_call *call, mv_window *window, const void *base);

#endif
