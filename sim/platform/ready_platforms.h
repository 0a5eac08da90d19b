/* The platforms that come with mpiverse. */
#ifndef MV_READY_PLATFORMS_H
#define MV_READY_PLATFORMS_H

/* The file that -platform means: the one of that path, or else a ready one of that name. A bare name that is neither is
 * refused, with a list of them. */
const char *mv_platform_path(const char *given);

#endif
