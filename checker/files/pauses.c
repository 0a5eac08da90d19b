#include "checker/files/pauses.h"

#include "checker/explore/choices.h"
#include "host/files/files.h"
#include "host/host.h"

typedef MV_ARRAY(int) rank_list;

static rank_list retrying, finalized;

void mv_file_pauses_begin(void) {
    retrying = finalized = (rank_list){0};
}

/* Every rank goes to the back of the queue once, which leaves their order as it is. */
void mv_pause_in_init(void) {
    if (!mv_watches_files || mv_host_is_visiting())
        return;
    mv_make_runnable(mv_self->id);
    mv_host_yield();
}

static void pause_in(rank_list *list) {
    if (mv_host_is_visiting())
        return;
    MV_PUSH(*list, mv_self->id);
    mv_host_yield();
}

static bool resume(rank_list *list) {
    int count = list->count;
    for (int i = 0; i < count; i++)
        mv_make_runnable(list->items[i]);
    list->count = 0;
    return count > 0;
}

void mv_pause_in_finalize(void) {
    if (finalized.count + 1 == mv_world.setup.size)
        resume(&finalized);
    else
        pause_in(&finalized);
}

void mv_pause_to_retry(long failures) {
    if (failures > 1 && (failures & (failures - 1)) == 0)
        pause_in(&retrying);
}

bool mv_resume_retries(void) {
    return resume(&retrying);
}

bool mv_resume_finalized(void) {
    return resume(&finalized);
}
