/* The stand-ins that have been loaded. */
#ifndef MV_ADOPTION_H
#define MV_ADOPTION_H

/* A stand-in may have been preloaded, and then its names hide those of a profiling library that the program is linked
 * with. This makes them lead there. */
void mv_route_to_profilers(void);

#endif
