#include "checker/worker/status.h"

#include "host/host.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

void mv_die_like(int status) {
    if (WIFSIGNALED(status)) {
        prctl(PR_SET_DUMPABLE, 0);
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        signal(WTERMSIG(status), SIG_DFL);
        raise(WTERMSIG(status));
    }
    mv_host_quit(WEXITSTATUS(status));
}
