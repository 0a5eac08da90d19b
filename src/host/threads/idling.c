#include "host/threads/idling.h"

enum { STEPS_A_TURN = 16 };

void mv_thread_idle(mv_idleness idleness) {
    if (!mv_has_threads())
        return;
    if (idleness != MV_IS_BUSY && idleness != MV_YIELDS)
        mv_thread_heed_cancel();
    mv_the_thread_client->idle(idleness);
}

void mv_thread_step(void) {
    if (mv_has_threads() && ++mv_thread_self()->steps % STEPS_A_TURN == 0)
        mv_the_thread_client->idle(MV_IS_BUSY);
}

bool mv_thread_is_to_cancel(void) {
    int state;
    if (!mv_has_threads() || !mv_thread_self()->is_cancelled)
        return false;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    pthread_setcancelstate(state, NULL);
    return state == PTHREAD_CANCEL_ENABLE;
}

void mv_thread_heed_cancel(void) {
    if (!mv_thread_is_to_cancel())
        return;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    pthread_exit(PTHREAD_CANCELED);
}
