#include "launch/supervision.h"

#include "launch/reaper.h"
#include "support/diagnostics.h"
#include "support/signals.h"

#include <poll.h>
#include <signal.h>
#include <unistd.h>

enum { GRACE_SECONDS = 3, STEP_MILLISECONDS = 20, MOST_OUTPUT = 16 << 20 };

static void prepare_child(void *reaping) {
    mv_fork_under_reaper(reaping);
}

/* Waits a step for more. */
static bool read_more(struct pollfd *from, GString *output) {
    char block[1 << 16];
    if (poll(from, 1, STEP_MILLISECONDS) <= 0)
        return false;
    ssize_t got = read(from->fd, block, sizeof block);
    if (got <= 0)
        from->fd = -1;
    else if (output->len < MOST_OUTPUT)
        g_string_append_len(output, block, got);
    return got > 0;
}

mv_supervised mv_supervise(char **command, double seconds, const char *last_words, void (*clean_up)(void)) {
    mv_supervised result = {.output = g_string_new(NULL)};
    /* With no terminal, a prompt for a password fails instead of waiting. A launcher needs time to stop its ranks on
     * other hosts. */
    mv_reaping reaping = {getpid(), SIGTERM, GRACE_SECONDS, .apart = true, .clean_up = clean_up};
    g_autoptr(GError) error = NULL;
    GPid child = 0;
    int output = -1;
    if (!g_spawn_async_with_pipes(NULL, command, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, prepare_child,
                                  &reaping, &child, NULL, &output, NULL, &error))
        mv_refuse("cannot start %s: %s", command[0], error->message);
    mv_catch_interruptions(child, false);
    struct pollfd from = {.fd = output, .events = POLLIN};
    for (double deadline = mv_monotonic_seconds() + seconds; !mv_interruption() && !result.timed_out;) {
        bool had_exited = mv_reaper_has_exited(child), has_news = read_more(&from, result.output);
        if (had_exited && !has_news)
            break;
        if (has_news && last_words && g_regex_match_simple(last_words, result.output->str, G_REGEX_RAW, 0))
            deadline = MIN(deadline, mv_monotonic_seconds() + GRACE_SECONDS);
        result.timed_out = mv_monotonic_seconds() > deadline;
    }
    if (result.timed_out)
        kill(child, SIGTERM);
    result.wait_status = mv_await_reaper();
    close(output);
    result.interruption = mv_interruption();
    return result;
}
