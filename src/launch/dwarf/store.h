/* The launcher's side of the catalogue's memory; see wire/catalogue.h. */
#ifndef MV_DWARF_STORE_H
#define MV_DWARF_STORE_H

#include "wire/catalogue.h"

#include <glib.h>
#include <stdbool.h>

/* For the programs that are launched, which inherit it. */
int mv_store_descriptor(void);
/* Equal bytes are stored once, so records must have no padding. */
mv_ref mv_store(const void *bytes, size_t length);
/* 0 for NULL. */
mv_ref mv_store_text(const char *text);
mv_refs mv_store_array(GArray *array);
const void *mv_stored(mv_ref ref);
bool mv_store_has_answer(uint64_t key);
/* Wakes those who wait for it. */
void mv_store_answer(uint64_t key, mv_ref answer);

#endif
