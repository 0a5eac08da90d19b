#include "host/forking.h"

#include "base/children.h"
#include "base/kernel.h"
#include "host/files/descriptors.h"
#include "host/files/files.h"
#include "host/files/locks.h"
#include "host/files/snapshot.h"
#include "host/folding.h"
#include "host/large_globals.h"
#include "host/mappings.h"
#include "host/process.h"
#include "host/reset.h"
#include "host/signals.h"
#include "host/watch.h"

#include <fcntl.h>
#include <sys/prctl.h>

static struct {
    mv_files_snapshot *files;
    long input_offset;
    bool has_forked, had_held_layer;
} kept;

static bool can_be_rewound(const mv_open_file *file) {
    struct stat status;
    if (MV_KERNEL(fstat, file->parked, &status) != 0)
        return false;
    bool is_read_only = (MV_KERNEL(fcntl, file->parked, F_GETFL) & O_ACCMODE) == O_RDONLY;
    return S_ISDIR(status.st_mode) || S_ISCHR(status.st_mode) ||
           (S_ISREG(status.st_mode) && (file->path || is_read_only));
}

bool mv_host_can_be_kept(void) {
    for (const mv_link *each = mv_open_files.first; each; each = each->next)
        if (!can_be_rewound(MV_CONTAINER(each, mv_open_file, among_all)))
            return false;
    return !mv_is_sharing() && mv_folded_bytes() == 0 && !mv_any_lock_is_held() && !mv_has_child(P_ALL, 0) &&
           !mv_signals_have_timer();
}

void mv_host_keep(void) {
    kept = (typeof(kept)){mv_files_save(mv_process_count()), MV_KERNEL(lseek, STDIN_FILENO, 0, SEEK_CUR),
                          .had_held_layer = mv_files_hold_layer(mv_layer.is_made)};
}

/* The C library's fork would run the handlers that the copies have registered. */
pid_t mv_host_fork(void) {
    pid_t child = (pid_t)MV_KERNEL(fork, 0);
    if (child != 0) {
        kept.has_forked = true;
        return child;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    mv_copies.pid = MV_KERNEL(getpid, 0);
    mv_watch_start_timer();
    mv_large_globals_recount();
    if (mv_layer.is_made)
        mv_forbid_reset();
    if (kept.has_forked) {
        mv_files_restore(kept.files);
        MV_KERNEL(lseek, STDIN_FILENO, kept.input_offset, SEEK_SET);
    }
    return 0;
}

void mv_host_let_go(void) {
    mv_files_hold_layer(kept.had_held_layer);
    mv_files_end(false);
}
