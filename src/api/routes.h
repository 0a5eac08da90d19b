/* Where the MPI_ names lead. This library is preloaded, so its names hide those of a profiling library that the
 * program is linked with; each is therefore a jump, to its PMPI_ twin or to such a library. */
#ifndef MV_ROUTES_H
#define MV_ROUTES_H

typedef struct mv_route {
    const char *name;
    void (**target)(void);
} mv_route;

extern const mv_route mv_routes[];

void mv_route_to_profilers(void);

#define MV_ROUTED_ENTRY(name)                                                               \
    __attribute__((used)) void (*route_##name)(void) = (void (*)(void))P##name;             \
    __asm__(".pushsection .text\n.weak " #name "\n.type " #name ", @function\n" #name ":\n" \
            "    jmp *route_" #name "(%rip)\n"                                              \
            ".size " #name ", . - " #name "\n.popsection\n");

#endif
