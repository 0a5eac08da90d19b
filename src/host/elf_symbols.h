/* Looks symbols up in images that are loaded, by the rules of the dynamic linker. */
#ifndef MV_ELF_SYMBOLS_H
#define MV_ELF_SYMBOLS_H

#include "host/images.h"

typedef struct mv_reference {
    const char *name, *version; /* the latter may be NULL */
    bool is_call;               /* which the stub in an executable does not satisfy */
} mv_reference;

/* All NULL if there is none. */
typedef struct mv_definition {
    const mv_image *image;
    const ElfW(Sym) * symbol;
} mv_definition;

const ElfW(Sym) * mv_symbol_of(const mv_image *image, size_t index);
mv_reference mv_reference_of(const mv_image *image, const ElfW(Rela) * relocation);
/* The first in those images. */
mv_definition mv_look_up(const mv_reference *reference, mv_image_list scope);
/* The address of a plain function or variable that the image itself defines; or NULL. */
void *mv_symbol_in(const mv_image *image, const char *name);
/* Whether those bytes are in the names of its dynamic symbols and needed libraries. */
bool mv_image_mentions(const mv_image *image, const char *text, size_t bytes);

typedef bool mv_relocation_test(const mv_image *image, const ElfW(Rela) * relocation, const void *context);
/* Among those that name a symbol. */
bool mv_any_relocation(const mv_image *image, mv_relocation_test *holds, const void *context);

#endif
