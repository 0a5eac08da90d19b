/* The call sites that the library has named, by their numbers. */
#ifndef MV_SITE_LIST_H
#define MV_SITE_LIST_H

#include "launch/source.h"
#include "wire/wire.h"

#include <glib.h>

typedef struct mv_site {
    const char *call; /* interned */
    mv_source_place place;
} mv_site;

/* Adds to an array of pointers to mv_site. False if the field is about something else. */
bool mv_sites_hear(GPtrArray *sites, const mv_field *field, const char *module);

#endif
