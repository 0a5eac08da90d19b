/* Lines of scripts. Each gets an address at which no code can lie, so that it can stand among return addresses. */
#ifndef MV_SCRIPT_PLACES_H
#define MV_SCRIPT_PLACES_H

#include <stdbool.h>

typedef struct mv_script_place {
    const char *file;
    int line;
} mv_script_place;

/* The address is the same in every process, and is known until this one ends. NULL if there is no more room. */
const void *mv_script_address(const char *file, int line);
/* NULL for any other address. */
const mv_script_place *mv_script_place_at(const void *address);

#endif
