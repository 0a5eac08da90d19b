#include "checker/coordinator/workers.h"

#include "checker/coordinator/sockets.h"
#include "launch/dwarf/answers.h"
#include "launch/launch.h"
#include "launch/reaper.h"
#include "support/diagnostics.h"
#include "support/files.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SECONDS_TO_LEAVE = 6, LOOKS_A_SECOND = 10 };

typedef struct worker {
    GPid reaper; /* 0 if it is not running */
    int socket;
    GString *unread;
    size_t parsed;
    bool is_busy;
    char *problem;
} worker;

struct mv_workers {
    const mv_subject *subject;
    GString *job;
    struct stat *programs;
    bool have_started;
    gint64 next_look;
    int count;
    worker *all;
    struct pollfd *polled;
};

mv_workers *mv_workers_new(const mv_subject *subject, GString *job, int count) {
    mv_workers *workers = g_new(mv_workers, 1);
    *workers = (mv_workers){subject, job, .count = count, .all = g_new0(worker, count),
                            .polled = g_new(struct pollfd, count + 1)};
    workers->programs = g_new0(struct stat, subject->sections->len);
    for (guint i = 0; i < subject->sections->len; i++)
        stat(mv_section_at(subject->sections, i)->path, &workers->programs[i]);
    return workers;
}

static void require_same_programs(const mv_workers *workers) {
    for (guint i = 0; i < workers->subject->sections->len; i++) {
        const char *path = mv_section_at(workers->subject->sections, i)->path;
        struct stat now;
        const struct stat *then = &workers->programs[i];
        if (stat(path, &now) != 0 || now.st_ino != then->st_ino || now.st_mtime != then->st_mtime ||
            now.st_size != then->st_size)
            mv_refuse("%s has changed during the search", path);
    }
}

static void start(const mv_workers *workers, worker *one) {
    const mv_subject *subject = workers->subject;
    mv_launch_order order = {workers->job, subject->sections, .checks = true, .directory = subject->directory};
    int ends[2];
    require_same_programs(workers);
    mv_socket_pair(ends, "a worker");
    if (subject->input)
        order.input = mv_memory_file(g_bytes_get_data(subject->input, NULL), g_bytes_get_size(subject->input));
    *one = (worker){.reaper = mv_launch_start(&order, ends[1]), .socket = ends[0], .unread = g_string_new(NULL)};
    close(ends[1]);
    if (order.input)
        close(order.input);
}

/* If it has died, that shows when its replies are read. */
void mv_workers_order(mv_workers *workers, int index, const char *order, size_t length) {
    worker *one = &workers->all[index];
    if (!one->reaper)
        start(workers, one);
    one->is_busy = true;
    mv_send_all(one->socket, order, length);
}

/* True if the replies are whole. */
static bool parse(mv_workers *workers, worker *one) {
    const char *cursor = one->unread->str + one->parsed;
    for (mv_field field; mv_wire_next(&cursor, one->unread->str + one->unread->len, &field);) {
        if (mv_answer_question(&field, workers->subject->directory)) {
            g_string_erase(one->unread, (gssize)one->parsed, cursor - field.key);
            cursor = one->unread->str + one->parsed;
            continue;
        }
        one->parsed = (size_t)(cursor - one->unread->str);
        workers->have_started |= mv_field_is(&field, "started");
        if (mv_field_is(&field, "bad-input") && !one->problem)
            one->problem = g_strdup(field.value);
        if (mv_field_is(&field, "yield"))
            return true;
    }
    return false;
}

static void bury(mv_workers *workers, int index, mv_answer_handler *handler, void *context) {
    worker *one = &workers->all[index], was = *one;
    g_autoptr(GBytes) last_words = g_string_free_to_bytes(was.unread);
    mv_answer answer = {.last_words = last_words};
    while (waitpid(was.reaper, &answer.wait_status, 0) < 0 && errno == EINTR)
        continue;
    close(was.socket);
    *one = (worker){0};
    if (!was.problem && !workers->have_started && !WIFSIGNALED(answer.wait_status))
        was.problem = mv_why_not_loaded(workers->subject->sections);
    answer.problem = was.problem;
    if (was.is_busy && handler)
        handler(context, index, &answer);
    g_free(was.problem);
}

static void listen_to(mv_workers *workers, int index, mv_answer_handler *handler, void *context) {
    worker *one = &workers->all[index];
    char block[1 << 16];
    ssize_t got = read(one->socket, block, sizeof block);
    if (got == 0 || (got < 0 && errno != EINTR)) {
        bury(workers, index, handler, context);
        return;
    }
    g_string_append_len(one->unread, block, MAX(got, 0));
    if (!parse(workers, one))
        return;
    g_autoptr(GBytes) replies = g_string_free_to_bytes(one->unread);
    one->unread = g_string_new(NULL);
    one->parsed = 0;
    one->is_busy = false;
    if (handler)
        handler(context, index, &(mv_answer){.replies = replies});
}

bool mv_workers_wait(mv_workers *workers, double seconds, int other, mv_answer_handler *handler, void *context) {
    struct pollfd *polled = workers->polled;
    int count = workers->count; /* poll takes no more entries than a process may have descriptors */
    while (count > 0 && !workers->all[count - 1].reaper)
        count--;
    for (int i = 0; i < count; i++)
        polled[i] = (struct pollfd){.fd = workers->all[i].reaper ? workers->all[i].socket : -1, .events = POLLIN};
    polled[count] = (struct pollfd){.fd = other, .events = POLLIN};
    if (poll(polled, (nfds_t)count + 1, (int)(1000 * MIN(seconds, 1.0 / LOOKS_A_SECOND)) + 1) < 0)
        return false;
    bool looks = g_get_monotonic_time() > workers->next_look;
    if (looks)
        workers->next_look = g_get_monotonic_time() + G_USEC_PER_SEC / LOOKS_A_SECOND;
    for (int i = 0; i < count; i++) {
        if (polled[i].revents)
            listen_to(workers, i, handler, context);
        else if (looks && polled[i].fd >= 0 && mv_reaper_has_exited(workers->all[i].reaper))
            shutdown(polled[i].fd, SHUT_RD); /* a process that the program has forked may hold it for longer */
    }
    return polled[count].revents != 0;
}

void mv_workers_interrupt(mv_workers *workers) {
    for (const worker *one = workers->all; one < workers->all + workers->count; one++)
        if (one->is_busy)
            kill(one->reaper, SIGINT);
}

void mv_workers_free(mv_workers *workers) {
    gint64 deadline = g_get_monotonic_time() + (gint64)SECONDS_TO_LEAVE * G_USEC_PER_SEC;
    for (const worker *one = workers->all; one < workers->all + workers->count; one++)
        if (one->reaper)
            shutdown(one->socket, SHUT_WR);
    mv_workers_interrupt(workers);
    for (const worker *one = workers->all; one < workers->all + workers->count; one++) {
        while (one->reaper) {
            if (g_get_monotonic_time() > deadline)
                kill(one->reaper, SIGKILL);
            mv_workers_wait(workers, SECONDS_TO_LEAVE, -1, NULL, NULL);
        }
    }
    g_free(workers->programs);
    g_free(workers->all);
    g_free(workers->polled);
    g_free(workers);
}
