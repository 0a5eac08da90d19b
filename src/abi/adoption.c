#include "abi/adoption.h"

#include "abi/recognition.h"
#include "abi/stand_in.h"
#include "api/shells.h"
#include "host/bindings.h"
#include "host/elf_symbols.h"
#include "host/linking.h"
#include "host/stand_ins.h"
#include "mpi_model/finding.h"
#include "mpi_model/world.h"

#include <string.h>

static mv_stand_in *adopted;

void mpiverse_adopt(mv_stand_in *stand_in) {
    if (stand_in->shells) {
        memcpy(stand_in->shells, mv_shells, sizeof mv_shells);
        memcpy(stand_in->routes, mv_shells, sizeof mv_shells);
    }
    if (stand_in->dialect && stand_in->dialect->header.is_fortran && mv_recognised_interface() == MV_OPEN_MPI) {
        MPI_F_STATUS_IGNORE = (MPI_Fint *)stand_in->dialect->marks[MV_MARK_STATUS_IGNORE];
        MPI_F_STATUSES_IGNORE = (MPI_Fint *)stand_in->dialect->marks[MV_MARK_STATUSES_IGNORE];
        MPI_F08_STATUS_IGNORE = (MPI_F08_status *)MPI_F_STATUS_IGNORE;
        MPI_F08_STATUSES_IGNORE = (MPI_F08_status *)MPI_F_STATUSES_IGNORE;
    }
    stand_in->next = adopted;
    adopted = stand_in;
}

void mpiverse_refuse(const char *name) {
    if (!mv_self)
        mv_die("%s was called outside the ranks", name);
    mv_finding *finding =
        mv_finding_new(MV_UNSUPPORTED, "mpiverse does not model %s, a function of the MPI library's own", name);
    mv_finding_at(finding, mv_self->id, "calls it", &(mv_origin){.site = MV_SITE_IN_PROGRAM()});
    mv_finding_halt(finding);
}

static void route_in_one_program(const char *name, mv_code **route) {
    int count;
    for (const mv_image *image = mv_images(&count) + 1; count > 1; count--, image++) {
        void *found = image->own ? mv_symbol_in(image, name) : NULL;
        if (found) {
            *route = (mv_code *)found;
            return;
        }
    }
}

static void route_in_each_program(const char *name, mv_code **route) {
    for (mv_linkage *each = NULL; (each = mv_linkage_after(each));) {
        const void *next = &adopted;
        while (next && !mv_is_own_code(next))
            next = mv_linkage_next(each, next, name);
        if (next)
            mv_linkage_bind(each, route, next);
    }
}

void mv_route_to_profilers(void) {
    int count, own = 0;
    const mv_image *images = mv_images(&count);
    for (int i = 0; i < count; i++)
        own += images[i].own;
    for (const mv_stand_in *each = adopted; own > 1 && each; each = each->next) {
        mv_code **route = each->routes;
        for (const char *name = each->names; *name; name += strlen(name) + 1, route++)
            (mv_linkage_after(NULL) ? route_in_each_program : route_in_one_program)(name, route);
    }
}
