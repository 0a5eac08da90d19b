#include "api/headers.h"

#include "base/kernel.h"
#include "host/images.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define UPSTREAM "libmpi.so.12"
#define MPICH(release, major, minor)                                                                           \
    {                                                                                                          \
        "MPICH " release, major, minor, .handle_bytes = sizeof(int), MPI_BSEND_OVERHEAD, MPI_MAX_ERROR_STRING, \
                                        MPI_MAX_OBJECT_NAME, MPI_MAX_INFO_KEY, MPI_MAX_INFO_VAL                \
    }

/* By the number that follows the soname in the name of the library's file. */
enum { OWN = 2 };
static const mv_header releases[] = {
    [1] = MPICH("3", 3, 1), [OWN] = MPICH("4.0", 4, 0), MPICH("4.1", 4, 0),
    MPICH("4.2", 4, 1),     MPICH("4.3", 4, 1),         MPICH("5.0", 5, 0),
};

const mv_header *mv_header_of(const mv_call *call) {
    return call->translation ? call->translation->header : &releases[OWN];
}

/* 0 if none of the folders has the real library. `origin` is the path of the file that lists them. */
static long release_in(const char *folders, const char *origin) {
    static char path[PATH_MAX], file[PATH_MAX];
    for (const char *folder = folders; folder; folder = strchr(folder, ':') ? strchr(folder, ':') + 1 : NULL) {
        int length = (int)strcspn(folder, ":"), skipped = strncmp(folder, "$ORIGIN", 7) == 0 ? 7 : 0;
        int origin_length = skipped && strrchr(origin, '/') ? (int)(strrchr(origin, '/') - origin) : 0;
        snprintf(path, sizeof path, "%.*s%.*s/" UPSTREAM, origin_length, origin, length - skipped, folder + skipped);
        long got = MV_KERNEL(readlink, path, file, sizeof file - 1);
        file[MV_MAX(got, 0)] = '\0';
        if (strstr(file, UPSTREAM "."))
            return strtol(strstr(file, UPSTREAM ".") + sizeof UPSTREAM, NULL, 10);
    }
    return 0;
}

static long release_behind(const mv_image *image) {
    static char executable[PATH_MAX];
    const char *names = mv_dynamic_address(image, DT_STRTAB);
    bool is_upstream = false;
    for (const ElfW(Dyn) *entry = image->dynamic; entry->d_tag != DT_NULL; entry++)
        is_upstream |= entry->d_tag == DT_NEEDED && (strcmp(names + entry->d_un.d_val, UPSTREAM) == 0 ||
                                                     strcmp(names + entry->d_un.d_val, "libmpifort.so.12") == 0);
    if (!is_upstream)
        return 0;
    MV_KERNEL(readlink, "/proc/self/exe", executable, sizeof executable - 1);
    size_t list = mv_dynamic_value(image, DT_RUNPATH) ?: mv_dynamic_value(image, DT_RPATH);
    long release = list ? release_in(names + list, *image->path ? image->path : executable) : 0;
    return release ? release : release_in(getenv("LD_LIBRARY_PATH"), "");
}

const mv_header *mv_exact_header_of(const mv_call *call) {
    const mv_image *image = call->translation ? NULL : mv_image_at(call->origin.site);
    long release = image ? release_behind(image) : 0;
    return release > 0 ? &releases[MV_MIN((size_t)release, MV_COUNT_OF(releases) - 1)] : mv_header_of(call);
}
