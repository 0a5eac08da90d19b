/* Carries messages between the launchers of `mpiverse check --distributed`, over a real MPI. Its argument is a socket
 * to its launcher; see wire/frames.h. When the launcher of rank 0 hangs up, all relays do; a launcher hears of
 * another's hanging up by an empty frame.
 *
 * No call here waits for another rank, which may have gone silent; and none spins, as MPI's blocking calls do. */
#include "wire/frames.h"

#include <errno.h>
#include <mpi.h>
#include <poll.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum { TAG_MESSAGE, TAG_END, TAG_PRESENT = 28022 /* which another program is unlikely to use */ };
enum { SECONDS_TO_ANSWER = 5, STATUS_REFUSED = 2 };
enum { SHORTEST_NAP_MICROSECONDS = 50, LONGEST_NAP_MICROSECONDS = 2000 };

typedef struct letter {
    struct letter *next;
    MPI_Request request;
    size_t written; /* of an incoming one, to the launcher */
    mv_frame frame;
    char bytes[];
} letter;

static int launcher;
static letter *outgoing, *incoming;
static int farewells; /* that have come; each is its sender's last message */

static letter *append(letter **list, mv_frame frame) {
    while (*list)
        list = &(*list)->next;
    letter *added = *list = malloc(sizeof *added + (size_t)frame.length);
    if (!added) {
        fputs("mpiverse: the relay is out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    *added = (letter){.request = MPI_REQUEST_NULL, .frame = frame};
    return added;
}

static void discard(letter **place) {
    letter *old = *place;
    *place = old->next;
    free(old);
}

/* A transfer that has failed counts as done, and as empty. */
static bool is_done(letter *one) {
    int done = 0;
    if (MPI_Test(&one->request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS)
        return done;
    one->request = MPI_REQUEST_NULL;
    one->frame.length = 0;
    return true;
}

static bool read_all(void *bytes, size_t length) {
    for (size_t done = 0; done < length;) {
        ssize_t got = read(launcher, (char *)bytes + done, length - done);
        if (got == 0 || (got < 0 && errno != EINTR))
            return false;
        done += got > 0 ? (size_t)got : 0;
    }
    return true;
}

static void post(letter *one, int tag) {
    MPI_Isend(one->bytes, one->frame.length, MPI_BYTE, one->frame.peer, tag, MPI_COMM_WORLD, &one->request);
}

/* False if the launcher has hung up. */
static bool take_from_launcher(void) {
    mv_frame frame;
    if (!read_all(&frame, sizeof frame))
        return false;
    letter *one = append(&outgoing, frame);
    if (!read_all(one->bytes, (size_t)frame.length))
        return false;
    post(one, TAG_MESSAGE);
    return true;
}

static bool take_from_peers(void) {
    int found = 0, length = 0;
    MPI_Status status;
    if (MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, &status) != MPI_SUCCESS || !found)
        return false;
    MPI_Get_count(&status, MPI_BYTE, &length);
    letter *one = append(&incoming, (mv_frame){status.MPI_SOURCE, length});
    MPI_Irecv(one->bytes, length, MPI_BYTE, status.MPI_SOURCE, status.MPI_TAG, MPI_COMM_WORLD, &one->request);
    farewells += status.MPI_TAG == TAG_END;
    return true;
}

/* Writes as much as the socket takes. Returns whether more is ready to be written. */
static bool give_to_launcher(void) {
    static letter *current;
    for (;;) {
        for (letter **place = &incoming; !current && *place; place = &(*place)->next) {
            if (is_done(*place)) {
                current = *place;
                *place = current->next;
                break;
            }
        }
        if (!current)
            return false;
        size_t whole = sizeof current->frame + (size_t)current->frame.length;
        const char *start = (const char *)current + offsetof(letter, frame);
        ssize_t written =
            send(launcher, start + current->written, whole - current->written, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (written < 0 && (errno == EAGAIN || errno == EINTR))
            return true;
        current->written = written < 0 ? whole : current->written + (size_t)written;
        if (current->written == whole) {
            free(current);
            current = NULL;
        }
    }
}

static void finish_sends(void) {
    for (letter **place = &outgoing; *place;) {
        if (is_done(*place))
            discard(place);
        else
            place = &(*place)->next;
    }
}

/* Naps grow while nothing happens. Returns the launcher's socket's events. */
static int nap(bool has_news, short events) {
    static long microseconds;
    microseconds = has_news ? 0 : microseconds + microseconds / 16 + SHORTEST_NAP_MICROSECONDS;
    microseconds = microseconds < LONGEST_NAP_MICROSECONDS ? microseconds : LONGEST_NAP_MICROSECONDS;
    struct pollfd socket = {.fd = launcher, .events = events};
    return ppoll(&socket, 1, &(struct timespec){0, 1000 * microseconds}, NULL) > 0 ? socket.revents : 0;
}

static void hang_up(const mv_greeting *self) {
    close(launcher);
    launcher = -1;
    for (int rank = 0; rank < self->size; rank++)
        if ((rank == 0) != (self->rank == 0))
            post(append(&outgoing, (mv_frame){rank, 0}), TAG_END);
}

/* MPI_Init has waited for all ranks, so the relays among them answer at once. Returns one that does not, or 0. */
static int call_roll(const mv_greeting *self) {
    if (self->rank > 0)
        post(append(&outgoing, (mv_frame){0, 0}), TAG_PRESENT);
    for (int rank = 1; self->rank == 0 && rank < self->size; rank++) {
        int found = 0;
        double start = MPI_Wtime();
        while (MPI_Iprobe(rank, TAG_PRESENT, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE) == MPI_SUCCESS && !found &&
               MPI_Wtime() - start < SECONDS_TO_ANSWER)
            usleep(SHORTEST_NAP_MICROSECONDS);
        if (!found)
            return rank;
        MPI_Recv(NULL, 0, MPI_BYTE, rank, TAG_PRESENT, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    return 0;
}

int main(int argc, char **argv) {
    mv_greeting self;
    if (argc != 2) {
        fputs("mpiverse: `mpiverse check --distributed` starts this program\n", stderr);
        return EXIT_FAILURE;
    }
    launcher = (int)strtol(argv[1], NULL, 10);
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_rank(MPI_COMM_WORLD, &self.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &self.size);
    self.absent = call_roll(&self);
    send(launcher, &self, sizeof self, MSG_NOSIGNAL);
    if (self.absent && !read_all(&(char){0}, 1)) /* the launcher has said why, and hung up */
        MPI_Abort(MPI_COMM_WORLD, STATUS_REFUSED);
    for (bool has_news = true;
         launcher >= 0 || outgoing || incoming || farewells < (self.rank == 0 ? self.size - 1 : 1);) {
        has_news |= take_from_peers();
        finish_sends();
        int events = nap(has_news, give_to_launcher() ? POLLIN | POLLOUT : POLLIN);
        has_news = events != 0;
        if (launcher >= 0 && ((self.rank > 0 && farewells > 0) || (events & ~POLLOUT && !take_from_launcher())))
            hang_up(&self);
    }
    MPI_Finalize();
    return EXIT_SUCCESS;
}
