#include "runtime/file_locks.h"

#include "host/host.h"

void mv_enter_lock_call(mv_call *call, const mv_file_lock *lock) {
    mv_ending trace = {0};
    mv_ending_trace(&trace);
    *call = (mv_call){
        .origin = {lock->is_of_flock ? MV_FN_FLOCK : MV_FN_FCNTL, (uint16_t)mv_self->thread, .site = trace.frames[0]},
        .rank = mv_self,
        .outer = mv_self->call};
    mv_self->call = call;
}

void mv_leave_lock_call(const mv_call *call) {
    mv_self->call = call->outer;
}

mv_operation mv_wait_for_lock(void) {
    return (mv_operation){.kind = MV_LOCAL,
                          .rank = mv_self,
                          .origin = &mv_self->call->origin,
                          .holds = 1,
                          .blocking = true,
                          .purpose = "for the lock of a file, which another rank holds"};
}
