/* The calls go straight to the kernel, so that none counts as the program's. */
#include "host/footprint.h"

#include "base/kernel.h"
#include "host/files/dispatch.h"
#include "host/folding.h"
#include "host/heaps.h"
#include "host/pages.h"
#include "host/process.h"

#include <fcntl.h>
#include <stdlib.h>

enum { ROOM = 256 };

size_t mv_resident_bytes(void) {
    char text[ROOM] = "", *rest = text;
    long descriptor = MV_KERNEL(open, "/proc/self/statm", O_RDONLY | O_CLOEXEC);
    MV_KERNEL(read, descriptor, text, ROOM - 1);
    MV_KERNEL(close, descriptor);
    strtoul(rest, &rest, 10);
    size_t resident = strtoul(rest, &rest, 10), shared = strtoul(rest, &rest, 10);
    return (resident - MV_MIN(shared, resident)) * MV_PAGE;
}

mv_footprint mv_host_footprint(void) {
    static size_t before;
    mv_footprint now = {mv_resident_bytes(), mv_printed_bytes() - before};
    before += now.printed;
    return now;
}

size_t mv_host_data_bytes(void) {
    size_t globals = 0;
    int count;
    const mv_image *images = mv_images(&count);
    for (const mv_image *image = images; image < images + count; image++)
        for (int i = 0; image->own && i < image->data_count; i++)
            globals += image->data[i].bytes;
    return globals * (size_t)mv_process_count() + mv_heaps_bytes(-1) + mv_folded_bytes();
}
