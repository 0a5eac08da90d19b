#include "checker/explore/again.h"

#include "host/host.h"

static bool must_run_again;

void mv_again_begin(void) {
    must_run_again = false;
}

void mv_run_again(void) {
    must_run_again = true;
    mv_host_halt();
}

bool mv_must_run_again(void) {
    return must_run_again;
}
