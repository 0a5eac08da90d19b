/* Each argument is a rank, whose threads are parted by slashes; the first thread only starts and joins them. A step is
 * a letter and two characters, a peer and a tag, either of which may be * in a receive or a probe.
 *
 *   s send   S send synchronously   r receive   p probe   m matched probe and receive
 *   l u lock and unlock   t try the lock, and unlock it   c count under the lock
 *   g post the semaphore   w wait for it
 *
 * A rank prints what each thread has got. */
#undef NDEBUG
#include <assert.h>
#include <mpi.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>

enum { MOST_THREADS = 4 };

typedef struct worker {
    pthread_t thread;
    const char *steps;
    int name;
    char log[256];
} worker;

static pthread_mutex_t locks[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static int counts[2];
static sem_t semaphore;

/* -1 if the step gets nothing. */
static int communicate(char letter, int peer, int tag, int value) {
    MPI_Status status;
    MPI_Message message;
    switch (letter) {
    case 's':
        MPI_Send(&value, 1, MPI_INT, peer, tag, MPI_COMM_WORLD);
        return -1;
    case 'S':
        MPI_Ssend(&value, 1, MPI_INT, peer, tag, MPI_COMM_WORLD);
        return -1;
    case 'r':
        MPI_Recv(&value, 1, MPI_INT, peer, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        return value;
    case 'p':
        MPI_Probe(peer, tag, MPI_COMM_WORLD, &status);
        return 10 * status.MPI_SOURCE + status.MPI_TAG;
    default:
        MPI_Mprobe(peer, tag, MPI_COMM_WORLD, &message, &status);
        MPI_Mrecv(&value, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
        return value;
    }
}

static int synchronise(char letter, int which) {
    int got = -1;
    if (letter == 'l' || letter == 'c')
        pthread_mutex_lock(&locks[which]);
    if (letter == 'c')
        got = counts[which]++;
    if (letter == 't')
        got = pthread_mutex_trylock(&locks[which]) == 0;
    if (letter == 'u' || letter == 'c' || (letter == 't' && got))
        pthread_mutex_unlock(&locks[which]);
    if (letter == 'g')
        sem_post(&semaphore);
    if (letter == 'w')
        sem_wait(&semaphore);
    return got;
}

static void *work(void *argument) {
    worker *self = argument;
    int size;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (const char *step = self->steps; *step; step += 3) {
        int peer = step[1] == '*' ? MPI_ANY_SOURCE : step[1] - '0', tag = step[2] == '*' ? MPI_ANY_TAG : step[2] - '0';
        int got = strchr("sSrpm", *step) ? communicate(*step, peer, tag, self->name + (int)(step - self->steps) / 3)
                                         : synchronise(*step, peer);
        if (got >= 0)
            snprintf(self->log + strlen(self->log), sizeof self->log - strlen(self->log), " %d", got);
    }
    return NULL;
}

int main(int argc, char **argv) {
    worker workers[MOST_THREADS] = {0};
    int rank, provided, count = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    assert(provided == MPI_THREAD_MULTIPLE && rank + 1 < argc);
    sem_init(&semaphore, 0, 0);
    for (char *rest = argv[rank + 1]; rest && count < MOST_THREADS; count++) {
        workers[count].steps = strsep(&rest, "/");
        workers[count].name = 1000 * (rank + 1) + 100 * count;
        pthread_create(&workers[count].thread, NULL, work, &workers[count]);
    }
    for (int i = 0; i < count; i++) {
        pthread_join(workers[i].thread, NULL);
        printf("%s/", workers[i].log);
    }
    MPI_Finalize();
    return 0;
}
