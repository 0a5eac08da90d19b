#include "mpi_model/meeting.h"

#include "base/alloc.h"

mv_meeting *mv_meeting_enter(mv_comm *comm, uint32_t position, uint32_t round) {
    mv_context *context = comm->context;
    mv_meeting *meeting = mv_map_get(&context->meetings, mv_pair_key((int)position, (int)round));
    if (!meeting) {
        meeting = mv_alloc_zeroed(sizeof *meeting + (size_t)context->member_count * sizeof(bool));
        meeting->context = context;
        meeting->position = position;
        meeting->round = round;
        meeting->present = (bool *)(meeting + 1);
        context->references++;
        mv_map_put(&context->meetings, mv_pair_key((int)position, (int)round), meeting);
    }
    meeting->present[mv_comm_member(comm)] = true;
    meeting->entered++;
    return meeting;
}

void mv_meeting_leave(mv_meeting *meeting) {
    mv_context *context = meeting->context;
    if (++meeting->left < context->member_count)
        return;
    mv_map_remove(&context->meetings, mv_pair_key((int)meeting->position, (int)meeting->round));
    mv_free(meeting->agreement);
    mv_free(meeting->shared);
    mv_free(meeting);
    mv_context_release(context);
}
