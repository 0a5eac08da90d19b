/* Which descriptors belong to mpiverse. host/host.h has mv_keep_descriptor. */
#ifndef MV_LIBC_DESCRIPTORS_H
#define MV_LIBC_DESCRIPTORS_H

#include <stdbool.h>

/* True for those that a copy cannot close. */
bool mv_is_kept_descriptor(int descriptor);
/* Keeps one until the next mv_descriptors_reset, or lets go of it. */
void mv_note_kept_descriptor(int descriptor, bool is_kept);
void mv_descriptors_reset(void);
/* One that a reset leaves open: to close or replace it spoils the reset. */
void mv_note_spare_descriptor(int descriptor);
/* The running copy is about to close or replace it. */
void mv_note_loss_of_descriptor(int descriptor);

#endif
