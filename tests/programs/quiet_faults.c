/* Faults that leave no trace in a usual execution. With the argument "wrong" a scenario has its fault, and otherwise it
 * is mended. */
#include "tests/programs/scenario.h"

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static bool is_wrong;
static volatile long sink;

static void share(void *data, int count, MPI_Datatype type) {
    MPI_Bcast(data, count, type, 0, WORLD);
}

static void in_a_thread(void *(*task)(void *)) {
    pthread_t thread;
    pthread_create(&thread, NULL, task, NULL);
    pthread_join(thread, NULL);
}

/* Sizes and types. */

static _Thread_local int own_counts[4], own_spare[4];
static _Thread_local double *own_values;

static void overruns_thread_local(void) {
    MPI_Bcast(own_counts, 4 + is_wrong, MPI_INT, 0, WORLD);
    MPI_Bcast(own_spare, 4, MPI_INT, 0, WORLD);
}

static void *share_own_counts(void *unused) {
    MPI_Bcast(own_counts, 4, is_wrong ? MPI_FLOAT : MPI_INT, 0, WORLD);
    return unused;
}

static void mistypes_thread_local(void) {
    in_a_thread(share_own_counts);
}

static void mistypes_behind_thread_local(void) {
    own_values = calloc(4, sizeof *own_values);
    MPI_Bcast(own_values, 4, is_wrong ? MPI_LONG : MPI_DOUBLE, 0, WORLD);
    free(own_values);
}

APART static char *map(char *at, size_t bytes) {
    char *start = mmap(at, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), -1, 0);
    assert(start != MAP_FAILED);
    return start;
}

static void overruns_mapping(void) {
    enum { PAGE = 4096 };
    char *above = map(NULL, 4UL * PAGE), *pieces = map(NULL, 3UL * PAGE);
    mprotect(pieces, PAGE, PROT_READ | PROT_WRITE);
    map(pieces + PAGE, PAGE);
    share(pieces, 3 * PAGE + is_wrong, MPI_BYTE);
    share(above, 4 * PAGE, MPI_BYTE);
}

static void fills_last_page(void) {
    share(map(NULL, 100), 100 + is_wrong, MPI_BYTE);
}

enum { PARTS = 1000 };

static void share_parts(void *base, const MPI_Aint *places, int last_length) {
    int lengths[PARTS];
    MPI_Datatype parts;
    for (int i = 0; i < PARTS; i++)
        lengths[i] = i < PARTS - 1 ? 1 : last_length;
    MPI_Type_create_hindexed(PARTS, lengths, places, MPI_INT, &parts);
    MPI_Type_commit(&parts);
    MPI_Bcast(base, 1, parts, 0, WORLD);
    MPI_Type_free(&parts);
}

static void overruns_late_part(void) {
    MPI_Aint places[PARTS];
    for (int i = 0; i < PARTS; i++)
        MPI_Get_address(calloc(1, sizeof(int)), &places[i]);
    share_parts(MPI_BOTTOM, places, 1 + is_wrong);
}

static void mistypes_late_part(void) {
    static struct {
        int number;
        float weight;
    } cells[PARTS];
    MPI_Aint places[PARTS];
    for (int i = 0; i < PARTS; i++)
        places[i] = i * (MPI_Aint)sizeof *cells;
    share_parts(cells, places, 1 + is_wrong);
}

/* Buffers in flight. */

static void leaves_block(void) {
    int got;
    MPI_Request request;
    MPI_Send_init(&size, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &request);
    MPI_Request_free(&request);
    if (is_wrong) {
        int inner[64] = {1};
        MPI_Isend(inner, 1, MPI_INT, rank, 0, WORLD, &request);
    } else {
        int kept[64] = {2};
        MPI_Irecv(kept, 1, MPI_INT, MPI_PROC_NULL, 1, WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Issend(&size, 1, MPI_INT, rank, 0, WORLD, &request);
    }
    MPI_Recv(&got, 1, MPI_INT, rank, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void puts_from_block(void) {
    static int cell;
    MPI_Win window;
    MPI_Win_create(&cell, sizeof cell, 1, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_fence(0, window);
    if (rank == 0) {
        int inner = 1;
        MPI_Put(&inner, 1, MPI_INT, 1, 0, 1, MPI_INT, window);
    }
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
}

static void prints_in_late_step(void) {
    for (int step = 0, halo; step < 50; step++) {
        MPI_Request request;
        MPI_Irecv(&halo, 1, MPI_INT, (rank + 1) % size, 0, WORLD, &request);
        MPI_Send(&step, 1, MPI_INT, (rank + size - 1) % size, 0, WORLD);
        if (step == 40 && is_wrong)
            printf("%d\n", 2 * halo);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        if (step == 40)
            printf("%d\n", 2 * halo);
    }
}

static void prints_in_one_order(void) {
    int values[2], first;
    MPI_Request requests[2];
    if (rank > 0) {
        MPI_Send(&rank, 1, MPI_INT, 0, 0, WORLD);
        return;
    }
    for (int i = 0; i < 2; i++)
        MPI_Irecv(&values[i], 1, MPI_INT, 1 + i, 0, WORLD, &requests[i]);
    MPI_Waitany(2, requests, &first, MPI_STATUS_IGNORE);
    sink = values[is_wrong ? 0 : first];
    MPI_Wait(&requests[1 - first], MPI_STATUS_IGNORE);
    sink = 0;
}

APART static void add_to(int *values, int amount) {
    for (int i = 0; i < 8; i++)
        values[i] += amount;
}

/* The mended one stores what is there. */
static void undoes_store(void) {
    static int values[8], got[8];
    for (int step = 0; step < 5; step++) {
        MPI_Request request;
        MPI_Isend(values, 8, MPI_INT, (rank + 1) % size, 0, WORLD, &request);
        add_to(values, is_wrong && step == 4);
        add_to(values, -(is_wrong && step == 4));
        MPI_Recv(got, 8, MPI_INT, (rank + size - 1) % size, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

/* Windows. */

static int cells[2];

/* Rank 1's first cell is being put to meanwhile. */
static void during_put(void (*task)(void)) {
    MPI_Win window;
    MPI_Win_create(cells, sizeof cells, sizeof *cells, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_fence(0, window);
    if (rank == 0)
        MPI_Put(&size, 1, MPI_INT, 1, 0, 1, MPI_INT, window);
    task();
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
}

static void read_cell(int unused) {
    (void)unused;
    sink = cells[!is_wrong];
}

static int on_deletion(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)value, (void)state;
    MPI_Barrier(MPI_COMM_SELF);
    read_cell(0);
    return MPI_SUCCESS;
}

static void delete_attribute(void) {
    int key;
    MPI_Comm own;
    MPI_Comm_dup(MPI_COMM_SELF, &own);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_deletion, &key, NULL);
    MPI_Comm_set_attr(own, key, NULL);
    MPI_Comm_free(&own);
    MPI_Comm_free_keyval(&key);
}

static void add_cell(void *in, void *inout, int *count, MPI_Datatype *type) {
    (void)count, (void)type;
    *(int *)inout += *(int *)in + cells[!is_wrong];
}

static void reduce(void) {
    int sum;
    MPI_Op op;
    MPI_Op_create(add_cell, 1, &op);
    MPI_Reduce(&rank, &sum, 1, MPI_INT, op, 1, WORLD);
    MPI_Op_free(&op);
}

static void take_signal(void) {
    signal(SIGUSR1, read_cell);
    raise(SIGUSR1);
}

static void write_parts(void) {
    struct iovec parts[] = {{"cell", 4}, {&cells[!is_wrong], sizeof *cells}};
    sink = writev(STDOUT_FILENO, parts, 2);
}

static void loads_in_callback(void) {
    during_put(delete_attribute);
}

static void loads_in_op(void) {
    during_put(reduce);
}

static void loads_in_handler(void) {
    during_put(take_signal);
}

static void loads_in_writev(void) {
    during_put(write_parts);
}

static void write_note(const char *text) {
    FILE *file = fopen("note", "w");
    fputs(text, file);
    fclose(file);
}

/* An answer from rank 2 shows that it has made the window. */
static void takes_epoch_for_barrier(void) {
    int got;
    MPI_Win window;
    if (rank == 2)
        write_note("ready");
    MPI_Win_create(cells, sizeof cells, sizeof *cells, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_lock_all(0, window);
    MPI_Get(&got, 1, MPI_INT, is_wrong ? 1 : 2, 0, 1, MPI_INT, window);
    MPI_Win_unlock_all(window);
    assert(rank > 0 || access("note", R_OK) == 0);
    MPI_Win_free(&window);
}

/* Rank 0 expects rank 2's message before it makes the window. */
static void overtakes_creation(void) {
    int from = 2;
    MPI_Win window;
    if (rank == 0)
        MPI_Recv(&from, 1, MPI_INT, is_wrong ? MPI_ANY_SOURCE : 2, 0, WORLD, MPI_STATUS_IGNORE);
    assert(from == 2);
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 2)
        MPI_Isend(&rank, 1, MPI_INT, 0, 0, WORLD, &request);
    MPI_Win_create(cells, sizeof cells, sizeof *cells, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, window);
    MPI_Win_unlock(rank, window);
    if (rank == 1)
        MPI_Send(&rank, 1, MPI_INT, 0, 0, WORLD);
    if (rank == 0)
        MPI_Recv(&from, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_free(&window);
}

/* Threads. */

static pthread_mutex_t locks[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static sem_t finished;
static int result;

static void *compute(void *unused) {
    pthread_mutex_lock(locks);
    result = 42;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(locks);
    sem_post(&finished);
    return unused;
}

static pthread_t start(void *(*task)(void *), void *argument) {
    pthread_t thread;
    pthread_create(&thread, NULL, task, argument);
    return thread;
}

static void waits_once(void) {
    pthread_t worker = start(compute, NULL);
    pthread_mutex_lock(locks);
    for (bool may_wait = true; !result && may_wait; may_wait = !is_wrong)
        pthread_cond_wait(&changed, locks);
    assert(result == 42);
    pthread_mutex_unlock(locks);
    pthread_join(worker, NULL);
}

static int wait_for_result(int seconds) {
    struct timespec end;
    clock_gettime(CLOCK_REALTIME, &end);
    end.tv_sec += seconds;
    return sem_timedwait(&finished, &end);
}

static void ignores_timeout(void) {
    sem_init(&finished, 0, 0);
    pthread_t worker = start(compute, NULL);
    for (int tries = 0; wait_for_result(1) != 0 && !is_wrong; tries++)
        assert(tries < 60);
    assert(result == 42);
    pthread_join(worker, NULL);
}

static void has_watchdog(void) {
    sem_init(&finished, 0, 0);
    pthread_t worker = start(compute, NULL);
    assert(wait_for_result(60) == 0);
    pthread_join(worker, NULL);
}

static void *take_both(void *first) {
    pthread_mutex_t *second = first == locks ? locks + 1 : locks;
    pthread_mutex_lock(first);
    pthread_mutex_lock(second);
    pthread_mutex_unlock(second);
    pthread_mutex_unlock(first);
    return NULL;
}

static void crosses_locks(void) {
    pthread_t one = start(take_both, locks), other = start(take_both, locks + is_wrong);
    pthread_join(one, NULL);
    pthread_join(other, NULL);
}

static void *count_up(void *unused) {
    pthread_mutex_lock(locks);
    int seen = result;
    if (is_wrong) {
        pthread_mutex_unlock(locks);
        pthread_mutex_lock(locks);
    }
    result = seen + 1;
    pthread_mutex_unlock(locks);
    return unused;
}

static void splits_section(void) {
    pthread_t one = start(count_up, NULL), other = start(count_up, NULL);
    pthread_join(one, NULL);
    pthread_join(other, NULL);
    assert(result == 2);
}

/* Addresses. The mended ones only print them. */

static void follow(uintptr_t address, const int *own) {
    sink = is_wrong ? *(const int *)address : *own + (long)address;
    MPI_Barrier(WORLD);
}

static void sends_address_as_double(void) {
    int *own = calloc(4, sizeof *own);
    double address = (double)(uintptr_t)own;
    share(&address, 1, MPI_DOUBLE);
    follow((uintptr_t)address, own);
    free(own);
}

static void sends_address_in_halves(void) {
    int own = 1;
    uint32_t high = (uint32_t)((uintptr_t)&own >> 32), low = (uint32_t)(uintptr_t)&own;
    share(&high, 1, MPI_UINT32_T);
    share(&low, 1, MPI_UINT32_T);
    follow((uintptr_t)high << 32 | low, &own);
}

static void writes_address_as_text(void) {
    int own = 1;
    char text[32];
    snprintf(text, sizeof text, "at %p", (void *)&own);
    if (rank == 0)
        write_note(text);
    MPI_Barrier(WORLD);
    FILE *file = fopen("note", "r");
    assert(fgets(text, sizeof text, file));
    fclose(file);
    follow(strtoul(text + 3, NULL, 16), &own);
}

static void writes_address(void) {
    int *own = (int *)map(NULL, 64), *read_back, file = open("note", O_RDWR | O_CREAT, 0600);
    assert(rank > 0 || write(file, (void *)&own, sizeof own) == sizeof own);
    MPI_Barrier(WORLD);
    assert(pread(file, (void *)&read_back, sizeof read_back, 0) == sizeof read_back);
    follow((uintptr_t)read_back, own);
}

/* Files. In the usual order, the last rank is the first to leave a barrier. */

static void order_unless_wrong(void) {
    if (!is_wrong)
        MPI_Barrier(WORLD);
}

static void changes_mode(void) {
    if (rank == 0)
        write_note("exit");
    MPI_Barrier(WORLD);
    if (rank == size - 1)
        chmod("note", 0700);
    order_unless_wrong();
    assert(access("note", X_OK) == 0);
}

static void asks_for_holder(void) {
    struct flock lock = {.l_type = F_WRLCK};
    int file = open("note", O_RDWR | O_CREAT, 0600);
    MPI_Barrier(WORLD);
    assert(rank > 0 || (fcntl(file, F_GETLK, &lock) == 0 && lock.l_type == F_UNLCK));
    order_unless_wrong();
    if (rank == size - 1)
        fcntl(file, F_SETLKW, &lock);
    MPI_Barrier(WORLD);
}

static void lets_command_look(void) {
    MPI_Barrier(WORLD);
    if (rank == size - 1)
        write_note("ready");
    order_unless_wrong();
    assert(rank != 1 || system("test -e note") == 0);
}

/* Unset memory. */

typedef struct options {
    char name[3];
    int is_enabled;
} options;

APART static options *new_options(void) {
    options *made = malloc(sizeof *made);
    strcpy(made->name, "on");
    if (!is_wrong)
        made->is_enabled = true;
    return made;
}

static void trusts_unset_flag(void) {
    static const volatile options *own;
    own = new_options();
    MPI_Barrier(WORLD);
    if (own->is_enabled)
        sink = 1;
    MPI_Barrier(WORLD);
    assert(sink == 1);
}

static void reduces_unset_flag(void) {
    static int all;
    MPI_Allreduce(&new_options()->is_enabled, &all, 1, MPI_INT, MPI_LAND, WORLD);
    assert(all);
}

int main(int argc, char **argv) {
    static const scenario list[] = {SCENARIO(overruns_thread_local),
                                    SCENARIO(mistypes_thread_local),
                                    SCENARIO(mistypes_behind_thread_local),
                                    SCENARIO(overruns_mapping),
                                    SCENARIO(fills_last_page),
                                    SCENARIO(overruns_late_part),
                                    SCENARIO(mistypes_late_part),
                                    SCENARIO(leaves_block),
                                    SCENARIO(puts_from_block),
                                    SCENARIO(prints_in_late_step),
                                    SCENARIO(prints_in_one_order),
                                    SCENARIO(undoes_store),
                                    SCENARIO(loads_in_callback),
                                    SCENARIO(loads_in_op),
                                    SCENARIO(loads_in_handler),
                                    SCENARIO(loads_in_writev),
                                    SCENARIO(takes_epoch_for_barrier),
                                    SCENARIO(overtakes_creation),
                                    SCENARIO(waits_once),
                                    SCENARIO(ignores_timeout),
                                    SCENARIO(has_watchdog),
                                    SCENARIO(crosses_locks),
                                    SCENARIO(splits_section),
                                    SCENARIO(sends_address_as_double),
                                    SCENARIO(sends_address_in_halves),
                                    SCENARIO(writes_address_as_text),
                                    SCENARIO(writes_address),
                                    SCENARIO(changes_mode),
                                    SCENARIO(asks_for_holder),
                                    SCENARIO(lets_command_look),
                                    SCENARIO(trusts_unset_flag),
                                    SCENARIO(reduces_unset_flag),
                                    {0}};
    int level, found = 0;
    is_wrong = argc > 2;
    MPI_Init_thread(&argc, &argv, strstr(argv[1], "thread_local") ? MPI_THREAD_SERIALIZED : MPI_THREAD_FUNNELED,
                    &level);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    arguments = argv + 2;
    while (list[found].name && strcmp(argv[1], list[found].name) != 0)
        found++;
    assert(list[found].run);
    list[found].run();
    return MPI_Finalize();
}
