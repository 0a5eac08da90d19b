/* Programs with threads, right and wrong, for two ranks. The argument names one. */
#undef NDEBUG
#include <assert.h>
#include <errno.h>
#include <mpi.h>
#include <mpiverse.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

typedef void task(int id);

static int rank, peer;
static pthread_mutex_t locks[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static MPI_Request request;
static int box;

typedef struct start {
    task *run;
    int id;
} start;

static void *begin(void *how) {
    ((start *)how)->run(((start *)how)->id);
    return NULL;
}

static void in_two(task *run) {
    pthread_t threads[2];
    start starts[2] = {{run, 0}, {run, 1}};
    for (int i = 0; i < 2; i++)
        assert(pthread_create(&threads[i], NULL, begin, &starts[i]) == 0);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL); /* joins */
}

static void exchange(int tag) {
    int got = -1;
    MPI_Sendrecv(&tag, 1, MPI_INT, peer, tag, &got, 1, MPI_INT, peer, tag, WORLD, MPI_STATUS_IGNORE); /* exchanges */
    assert(got == tag);
}

static _Thread_local int mine = 7;
static pthread_key_t key;
static int destroyed, made;

static void destroy(void *value) {
    destroyed += value == &mine;
}

static void make_key(void) {
    made++;
    pthread_key_create(&key, destroy);
}

static void own_state(int id) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static pthread_t selves[2];
    int is_main;
    pthread_once(&once, make_key);
    assert(mine == 7 && !pthread_getspecific(key) && made == 1);
    mine = id;
    pthread_setspecific(key, &mine);
    selves[id] = pthread_self();
    errno = 100 + id;
    sched_yield();
    assert(errno == 100 + id);
    exchange(id);
    MPI_Is_thread_main(&is_main);
    assert(mine == id && pthread_getspecific(key) == &mine && !is_main && !pthread_equal(selves[0], selves[1]));
    pthread_exit(NULL);
}

static void identities(void) {
    in_two(own_state);
    assert(mine == 7 && destroyed == 2);
}

static pthread_barrier_t barrier;

/* Each hands the buffer over to the other in another way. */
static void hand_over(int id) {
    static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
    static volatile int is_posted;
    if (id == 0) {
        MPI_Irecv(&box, 1, MPI_INT, peer, 0, WORLD, &request);
        pthread_mutex_lock(&locks[0]);
        is_posted = 1;
        pthread_cond_signal(&condition);
        pthread_mutex_unlock(&locks[0]);
        MPI_Send(&rank, 1, MPI_INT, peer, 0, WORLD);
    } else {
        pthread_mutex_lock(&locks[0]);
        while (!is_posted)
            pthread_cond_wait(&condition, &locks[0]);
        pthread_mutex_unlock(&locks[0]);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    pthread_barrier_wait(&barrier);
    assert(box == peer);
}

static void handover(void) {
    pthread_barrier_init(&barrier, NULL, 2);
    in_two(hand_over);
}

static void count_quietly(int id) {
    static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
    for (int i = 0; i < 50; i++) {
        pthread_rwlock_wrlock(&lock);
        box += id + 1;
        sched_yield();
        pthread_rwlock_unlock(&lock);
    }
}

static void quiet(void) {
    in_two(count_quietly);
    assert(box == 150);
    exchange(0);
}

static int c11_worker(void *mutex) {
    exchange(1);
    mtx_lock(mutex);
    box++;
    mtx_unlock(mutex);
    return 5;
}

static void c11(void) {
    thrd_t thread;
    mtx_t mutex;
    int result;
    mtx_init(&mutex, mtx_plain);
    thrd_create(&thread, c11_worker, &mutex);
    exchange(0);
    thrd_join(thread, &result);
    assert(result == 5 && box == 1);
}

static void wait_for_flag(int id) {
    static atomic_int flag;
    if (id == 1) {
        exchange(0);
        flag = 1;
    }
    while (!flag)
        continue;
    exchange(1 + id);
}

static void serve_until_stopped(int id) {
    static atomic_int stop;
    int has_come, got;
    if (id == 1) {
        MPI_Ssend(&rank, 1, MPI_INT, peer, 0, WORLD);
        MPI_Barrier(WORLD);
        stop = 1;
    }
    while (!stop) {
        MPI_Iprobe(peer, 0, WORLD, &has_come, MPI_STATUS_IGNORE);
        if (has_come)
            MPI_Recv(&got, 1, MPI_INT, peer, 0, WORLD, MPI_STATUS_IGNORE);
    }
}

static void *sleep_for_ever(void *unused) {
    for (;;)
        sleep(1);
    return unused;
}

static void cancelled(void) {
    pthread_t thread;
    void *result;
    pthread_create(&thread, NULL, sleep_for_ever, NULL);
    exchange(0);
    pthread_cancel(thread);
    pthread_join(thread, &result);
    assert(result == PTHREAD_CANCELED);
    pthread_create(&thread, NULL, sleep_for_ever, NULL);
    pthread_detach(thread);
}

static int query(void *state, MPI_Status *status) {
    return state && status;
}

static int do_nothing(void *state) {
    return state != NULL;
}

static int cancel_nothing(void *state, int is_complete) {
    return state && is_complete;
}

static void wait_or_complete(int id) {
    static MPI_Request copy;
    if (id == 0) {
        MPI_Grequest_start(query, do_nothing, cancel_nothing, NULL, &request);
        copy = request;
    }
    pthread_barrier_wait(&barrier);
    id == 0 ? MPI_Wait(&request, MPI_STATUS_IGNORE) : MPI_Grequest_complete(copy);
}

static void generalized(void) {
    pthread_barrier_init(&barrier, NULL, 2);
    in_two(wait_or_complete);
}

static void look(int id) {
    for (int is_done = id < 0; !is_done;)
        MPI_Request_get_status(request, &is_done, MPI_STATUS_IGNORE);
}

static void both_look(void) {
    if (rank == 1) {
        MPI_Send(&rank, 1, MPI_INT, 0, 0, WORLD);
        return;
    }
    MPI_Irecv(&box, 1, MPI_INT, 1, 0, WORLD, &request);
    in_two(look);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static MPI_Win window;

static void put_and_flush(int id) {
    int got = -1;
    MPI_Put(&id, 1, MPI_INT, peer, id, 1, MPI_INT, window);
    MPI_Win_flush(peer, window);
    MPI_Get(&got, 1, MPI_INT, peer, id, 1, MPI_INT, window);
    MPI_Win_flush(peer, window);
    assert(got == id);
}

static void both_flush(void) {
    int *memory;
    MPI_Win_allocate(2 * sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &memory, &window);
    MPI_Win_lock_all(0, window);
    if (rank == 0)
        in_two(put_and_flush);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

static MPI_Comm endpoints[2];

static void as_endpoint(int id) {
    int me, got, sum, is_done = 0;
    MPI_Request requests[2];
    MPI_Comm_rank(endpoints[id], &me);
    MPI_Irecv(&got, 1, MPI_INT, (me + 3) % 4, 0, endpoints[id], &requests[0]);
    MPI_Isend(&me, 1, MPI_INT, (me + 1) % 4, 0, endpoints[id], &requests[1]);
    while (!is_done)
        MPI_Testall(2, requests, &is_done, MPI_STATUSES_IGNORE);
    MPI_Allreduce(&got, &sum, 1, MPI_INT, MPI_SUM, endpoints[id]);
    assert(sum == 6);
    MPI_Comm_free(&endpoints[id]);
}

static void with_endpoints(void) {
    MPIX_Comm_create_endpoints(WORLD, 2, MPI_INFO_NULL, endpoints);
    in_two(as_endpoint);
}

static void exchange_under_lock(int id) {
    pthread_mutex_lock(&locks[0]); /* takes the big lock */
    exchange(id);
    pthread_mutex_unlock(&locks[0]);
}

static void ask_under_lock(int id) {
    pthread_mutex_lock(&locks[0]);
    MPI_Comm_size(WORLD, &id);
    pthread_mutex_unlock(&locks[0]);
}

static void lock_both(int id) {
    pthread_mutex_lock(&locks[id]);
    pthread_mutex_lock(&locks[1 - id]); /* takes the second lock */
    MPI_Send(&id, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    pthread_mutex_unlock(&locks[1 - id]);
    pthread_mutex_unlock(&locks[id]);
}

static void reduce(int id) {
    MPI_Allreduce(MPI_IN_PLACE, &id, 1, MPI_INT, MPI_SUM, WORLD); /* reduces */
}

static void assume_order(int id) {
    int got;
    if (rank == 0)
        MPI_Send(&id, 1, MPI_INT, 1, 0, WORLD);
    for (int i = 0; rank == 1 && id == 0 && i < 2; i++) {
        MPI_Recv(&got, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        assert(got == i); /* assumes an order */
    }
}

static void probe_and_receive(int id) {
    int data[2] = {0}, count;
    MPI_Status status;
    if (rank == 1) {
        MPI_Send(data, 1 + id, MPI_INT, 0, 0, WORLD);
        return;
    }
    MPI_Probe(1, 0, WORLD, &status);
    MPI_Get_count(&status, MPI_INT, &count);
    MPI_Recv(data, count, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE); /* receives what it has probed */
}

static void complete(int id) {
    MPI_Request copy = request;
    MPI_Wait(&copy, MPI_STATUS_IGNORE);
    (void)id;
}

static void both_wait(void) {
    MPI_Irecv(&box, 1, MPI_INT, peer, 0, WORLD, &request);
    in_two(complete);
}

static void unjoined(void) {
    static start how = {exchange, 0};
    pthread_t thread;
    pthread_create(&thread, NULL, begin, &how);
}

static void overflow(int depth) {
    volatile char frame[1000] = {0};
    if (depth >= 0)
        overflow(depth + 1);
    frame[0] = frame[1];
}

static void compute(int id) {
    mpiverse_compute(1e9 + id);
}

static void nap(int id) {
    struct timespec now, began;
    clock_gettime(CLOCK_MONOTONIC, &began);
    usleep(1000 * (unsigned)(1 + id));
    clock_gettime(CLOCK_MONOTONIC, &now);
    assert(now.tv_sec > began.tv_sec || now.tv_nsec - began.tv_nsec >= 1000000);
}

static const struct {
    const char *name;
    int level;
    task *each;
    void (*whole)(void);
} scenarios[] = {
    {"identities", MPI_THREAD_MULTIPLE, NULL, identities},
    {"handover", MPI_THREAD_MULTIPLE, NULL, handover},
    {"quiet", MPI_THREAD_FUNNELED, NULL, quiet},
    {"quiet_single", MPI_THREAD_SINGLE, NULL, quiet},
    {"c11", MPI_THREAD_MULTIPLE, NULL, c11},
    {"flag", MPI_THREAD_MULTIPLE, wait_for_flag, NULL},
    {"progress", MPI_THREAD_MULTIPLE, serve_until_stopped, NULL},
    {"cancelled", MPI_THREAD_FUNNELED, NULL, cancelled},
    {"generalized", MPI_THREAD_MULTIPLE, NULL, generalized},
    {"both_look", MPI_THREAD_MULTIPLE, NULL, both_look},
    {"both_flush", MPI_THREAD_MULTIPLE, NULL, both_flush},
    {"endpoints", MPI_THREAD_MULTIPLE, NULL, with_endpoints},
    {"serialized", MPI_THREAD_SERIALIZED, ask_under_lock, NULL},
    {"sleep", MPI_THREAD_FUNNELED, nap, NULL},
    {"compute", MPI_THREAD_FUNNELED, compute, NULL},
    {"not_funneled", MPI_THREAD_FUNNELED, exchange, NULL},
    {"not_serialized", MPI_THREAD_SERIALIZED, exchange, NULL},
    {"big_lock", MPI_THREAD_SERIALIZED, exchange_under_lock, NULL},
    {"lock_order", MPI_THREAD_MULTIPLE, lock_both, NULL},
    {"one_communicator", MPI_THREAD_MULTIPLE, reduce, NULL},
    {"assumed_order", MPI_THREAD_MULTIPLE, assume_order, NULL},
    {"stolen_probe", MPI_THREAD_MULTIPLE, probe_and_receive, NULL},
    {"both_wait", MPI_THREAD_MULTIPLE, NULL, both_wait},
    {"unjoined", MPI_THREAD_MULTIPLE, NULL, unjoined},
    {"overflow", MPI_THREAD_FUNNELED, overflow, NULL},
};

int main(int argc, char **argv) {
    int which = 0, provided;
    while (strcmp(scenarios[which].name, argv[1]) != 0)
        which++;
    MPI_Init_thread(&argc, &argv, scenarios[which].level, &provided);
    assert(provided == scenarios[which].level);
    MPI_Comm_rank(WORLD, &rank);
    peer = 1 - rank;
    scenarios[which].each ? in_two(scenarios[which].each) : scenarios[which].whole();
    MPI_Finalize();
}
