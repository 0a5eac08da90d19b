#include "sim/disks.h"

#include "base/hash.h"
#include "io/file.h"
#include "sim/activities.h"
#include "sim/platform.h"
#include "sim/work.h"

#include <string.h>

/* A rank that waits for a file to change must let time pass, in growing steps. */
#define SECONDS_OF_A_REPEAT 1e-8
#define LONGEST_PAUSE 1e-4
enum { FREE_REPEATS = 256 };

/* One of an access's two parts, which go on side by side: the disk's work, and the flow to or from its host. */
typedef struct part {
    mv_activity activity;
    mv_operation *operation;
    const mv_disk *disk;
    int host;
    bool writes, is_flow;
    double bytes;
} part;

static struct {
    mv_map chosen; /* by path and host */
    MV_ARRAY(part *) waiting;
} disks;

/* The disk with the longest mount point above the file fits best, and among equals the host's own. */
static size_t fit_of(const mv_disk *disk, const char *path, int host) {
    size_t length = disk->mount ? strlen(disk->mount) : 0;
    while (length > 0 && disk->mount[length - 1] == '/')
        length--;
    bool holds_file = length == 0 || (strncmp(path, disk->mount, length) == 0 && path[length] == '/');
    return 2 * (holds_file ? length + 1 : 0) + (disk->host == host);
}

static const mv_disk *disk_for(const char *path, int host) {
    int count;
    const mv_disk *all = mv_platform_disks(&count);
    if (count == 0)
        return NULL;
    uint64_t key = mv_hash_bytes((uint64_t)host, path, strlen(path));
    const mv_disk *best = mv_map_get(&disks.chosen, key);
    if (best)
        return best;
    best = all;
    for (const mv_disk *each = all + 1; each < all + count; each++)
        best = fit_of(each, path, host) > fit_of(best, path, host) ? each : best;
    mv_map_put(&disks.chosen, key, (void *)best);
    return best;
}

static void part_finished(mv_activity *activity) {
    part *ended = MV_CONTAINER(activity, part, activity);
    mv_activity_ended();
    mv_operation_release(ended->operation);
    mv_free(ended);
}

static void carry(mv_operation *operation, const mv_file *file, bool writes, MPI_Count bytes) {
    int host = mv_world.setup.host_of[mv_self->id];
    const mv_disk *disk = disk_for(file->path, host);
    for (int is_flow = 0; disk && is_flow <= (disk->host != host); is_flow++) {
        part next = {{.finished = part_finished}, operation, disk, host, writes, is_flow, (double)bytes};
        MV_PUSH(disks.waiting, mv_copy(&next, sizeof next));
        operation->holds++;
    }
}

void mv_disks_start_transfers(double now) {
    for (int i = 0; i < disks.waiting.count; i++) {
        part *next = disks.waiting.items[i];
        int far = next->disk->host;
        mv_haul haul = mv_plain_haul(next->writes ? next->host : far, next->writes ? far : next->host, next->bytes);
        if (next->is_flow)
            mv_activity_start_flow(now, &haul, &next->activity);
        else
            mv_activity_start_disk_work(now, next->disk, next->writes, next->bytes, &next->activity);
    }
    disks.waiting.count = 0;
}

static void give_way(long repeats) {
    if (repeats > FREE_REPEATS)
        mv_work_sleep(MV_MIN(SECONDS_OF_A_REPEAT * (double)repeats, LONGEST_PAUSE));
}

const mv_io_protocol mv_io_on_disks = {.collectives_wait = true, .give_way = give_way, .carry = carry};
