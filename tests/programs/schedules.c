/* Programs whose fate depends on the schedule, or that real libraries would let pass. Tests find the lines by their
 * comments. Unless a scenario says otherwise it needs three ranks. */
#include "tests/programs/outside.h"
#include "tests/programs/scenario.h"

#include <locale.h>
#include <time.h>
#include <unistd.h>

static int value, other;
static MPI_Request request;

static int from_anyone(void) {
    MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
    return value;
}

static void send_rank_to(int peer) {
    MPI_Send(&rank, 1, MPI_INT, peer, 0, WORLD);
}

/* At rank 0, who has come first; elsewhere 0. Any number of ranks. */
static int race(void) {
    int first = rank == 0 && size > 1 ? from_anyone() : 0;
    for (int left = size - 2; rank == 0 && left > 0; left--)
        from_anyone();
    if (rank > 0)
        send_rank_to(0);
    return first;
}

static void prints_winner(void) {
    int first = race();
    if (rank == 0)
        printf("%d was first\n", first);
}

static void asserts_winner(void) {
    printf("rank %d starts\n", rank);
    assert(race() != size - 1); /* asserts_winner */
}

static void crashes(void) {
    if (race() == 2)
        *(volatile int *)arguments[0] = 1; /* crashes */
}

static void overruns(void) {
    volatile char *block = malloc(2);
    block[race()] = 1; /* overruns */
    free((void *)block);
}

static void exits(void) {
    if (race() == 2)
        exit(3); /* exits */
}

static void waits_for_sleeper(void) {
    double start = MPI_Wtime();
    MPI_Barrier(WORLD);
    sleep(rank == 1 ? 5 : 0);
    MPI_Barrier(WORLD);
    assert(MPI_Wtime() - start >= 5);
}

static void ring_of_sends(void) {
    MPI_Send(&rank, 1, MPI_INT, (rank + 1) % size, 0, WORLD); /* ring_of_sends */
    from_anyone();
}

static void bcast_then_send(void) {
    if (rank == 1)
        from_anyone();
    MPI_Bcast(&other, 1, MPI_INT, 0, WORLD); /* bcast_then_send */
    if (rank == 0)
        send_rank_to(1);
}

static void spins_on_send(void) {
    MPI_Isend(&rank, 1, MPI_INT, (rank + 1) % size, 0, WORLD, &request);
    for (int done = 0; !done;)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE); /* spins_on_send */
    from_anyone();
}

static void counts_in_vain(void) {
    for (int found = rank; !found; other++)
        MPI_Iprobe(1, 0, WORLD, &found, MPI_STATUS_IGNORE); /* counts_in_vain */
}

/* Its only state is in the generator, and it outlasts the cap on polls. */
static void gives_up_and_waits(void) {
    int done = 0;
    MPI_Irecv(&value, 1, MPI_INT, (rank + size - 1) % size, 0, WORLD, &request);
    while (!done && rand() % 5000 != 0)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    send_rank_to((rank + 1) % size);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Only the first test, which is outside the loop, leads to the failure. */
static void counts_on_a_miss(void) {
    int done;
    MPI_Irecv(&value, 1, MPI_INT, (rank + size - 1) % size, 0, WORLD, &request);
    send_rank_to((rank + 1) % size);
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    other = done;
    while (!done)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    assert(!other); /* counts_on_a_miss */
}

static void tests_before_loop(void) {
    for (int round = 0, done = 0; round < 10; round++) {
        MPI_Irecv(&value, 1, MPI_INT, (rank + size - 1) % size, 0, WORLD, &request);
        send_rank_to((rank + 1) % size);
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        while (!done)
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
}

static void probes_again(void) {
    int found = 0;
    MPI_Isend(&rank, 1, MPI_INT, (rank + 1) % size, 0, WORLD, &request);
    MPI_Probe((rank + size - 1) % size, 0, WORLD, MPI_STATUS_IGNORE);
    for (int sightings = 0; sightings < 20; sightings += found)
        MPI_Iprobe((rank + size - 1) % size, 0, WORLD, &found, MPI_STATUS_IGNORE);
    from_anyone();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void takes_what_it_did_not_probe(void) {
    MPI_Request send = MPI_REQUEST_NULL, barrier = MPI_REQUEST_NULL;
    if (rank != 1)
        MPI_Issend(&rank, 1, MPI_INT, 1, 0, WORLD, &send);
    for (int stage = 0, flag; stage < 2; stage += flag) {
        MPI_Status status = {.MPI_SOURCE = 0};
        MPI_Iprobe(MPI_ANY_SOURCE, 0, WORLD, &flag, MPI_STATUS_IGNORE);
        if (flag)
            MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &status);
        assert(status.MPI_SOURCE >= 0);
        MPI_Test(stage ? &barrier : &send, &flag, MPI_STATUS_IGNORE);
        if (flag && stage == 0)
            MPI_Ibarrier(WORLD, &barrier);
    }
}

static void frees_receive(void) {
    MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &request); /* frees_receive */
    MPI_Request_free(&request);
}

static void gathers_onto_itself(void) {
    int all[3] = {0};
    MPI_Allgather(&all[rank] + (rank ? -1 : 1), 1, MPI_INT, all, 1, MPI_INT, WORLD); /* gathers_onto_itself */
}

static void times_out(void) {
    int found = rank;
    for (time_t start = time(NULL); !found && time(NULL) < start + 600; usleep(10))
        MPI_Iprobe(1, 0, WORLD, &found, MPI_STATUS_IGNORE);
    assert(found); /* times_out */
    if (rank < 2)
        rank ? send_rank_to(0) : (void)from_anyone();
}

/* With a failure among twelve requests, it forgets that the last may still be pending. */
static void forgets_pending(void) {
    enum { MANY = 12 };
    int values[MANY] = {0};
    MPI_Request requests[MANY];
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int i = 0; i < MANY && rank < 2; i++) {
        if (rank == 0)
            MPI_Irecv(&values[i], 1, MPI_INT, 1, i, WORLD, &requests[i]); /* forgets_pending */
        else
            MPI_Send(values, i == 0 ? 2 : 1, MPI_INT, 0, i, WORLD);
    }
    if (rank == 0) {
        MPI_Waitall(MANY, requests, MPI_STATUSES_IGNORE);
        MPI_Waitall(MANY - 1, requests, MPI_STATUSES_IGNORE);
    }
}

static void wrong_type(void) {
    if (rank == 1)
        MPI_Send(&(float){0}, 1, MPI_FLOAT, 0, 0, WORLD); /* wrong_type */
    if (rank == 0)
        from_anyone();
}

static void wrong_root(void) {
    MPI_Bcast(&value, 1, MPI_INT, rank / 2, WORLD); /* wrong_root */
}

static void wrong_op(void) {
    MPI_Allreduce(&value, &other, 1, MPI_INT, rank ? MPI_SUM : MPI_MAX, WORLD); /* wrong_op */
}

static void wrong_form(void) {
    if (rank == 0)
        MPI_Ibarrier(WORLD, &request);
    else
        MPI_Barrier(WORLD); /* wrong_form */
    if (rank == 0)
        MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void wrong_share(void) {
    int all[6];
    MPI_Gatherv(&value, 1, MPI_INT, all, (int[]){1, 1, 2}, (int[]){0, 2, 4}, MPI_INT, 0, WORLD); /* wrong_share */
}

static void changes_send_buffer(void) {
    MPI_Isend(&other, 1, MPI_INT, rank, 0, WORLD, &request); /* changes_send_buffer */
    other++;
    from_anyone();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void changes_collective_buffer(void) {
    MPI_Iallreduce(&rank, &value, 1, MPI_INT, MPI_SUM, WORLD, &request); /* changes_collective_buffer */
    value++;
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Two receives of every other element; `shift` apart, they interleave or collide. */
static void receive_strided(int shift) {
    int cells[8] = {0};
    MPI_Request requests[2];
    MPI_Datatype alternate;
    MPI_Type_vector(3, 1, 2, MPI_INT, &alternate);
    MPI_Type_commit(&alternate);
    for (int i = 0; i < 2; i++)
        MPI_Irecv(cells + (size_t)i * (size_t)shift, 1, alternate, rank, 0, WORLD, &requests[i]); /* collides */
    for (int i = 0; i < 2; i++)
        MPI_Send((int[3]){0}, 3, MPI_INT, rank, 0, WORLD);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Type_free(&alternate);
}

static void interleaves(void) {
    receive_strided(1);
}

static void collides(void) {
    receive_strided(2);
}

static void reads_early(void) {
    MPI_Irecv(&value, 1, MPI_INT, rank, 0, WORLD, &request);
    MPI_Ssend(&size, 1, MPI_INT, rank, 0, WORLD);
    assert(value == size); /* reads_early */
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void never_received(void) {
    if (rank == 1)
        MPI_Send(&rank, 1, MPI_INT, 0, 0, WORLD); /* never_received */
}

static void never_freed(void) {
    MPI_Comm copy;
    MPI_Comm_dup(WORLD, &copy); /* never_freed */
}

static void ready_send(int after_barrier) {
    MPI_Irecv(&value, 1, MPI_INT, (rank + 1) % size, 0, WORLD, &request);
    if (after_barrier)
        MPI_Barrier(WORLD);
    MPI_Rsend(&rank, 1, MPI_INT, (rank + size - 1) % size, 0, WORLD); /* not_ready */
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void ready(void) {
    ready_send(1);
}

static void not_ready(void) {
    ready_send(0);
}

static void buffer_twice(int between) {
    static char room[sizeof(int) + MPI_BSEND_OVERHEAD];
    MPI_Buffer_attach(room, sizeof room);
    for (int i = 0; i < 2; i++) {
        if (rank == 1)
            MPI_Bsend(&rank, 1, MPI_INT, 0, 0, WORLD); /* buffer_too_small */
        if (rank == 0)
            from_anyone();
        if (between)
            MPI_Barrier(WORLD);
    }
    MPI_Buffer_detach(&(void *){NULL}, &other);
}

static void buffer_reused(void) {
    buffer_twice(1);
}

static void buffer_too_small(void) {
    buffer_twice(0);
}

/* Each execution must find a fresh process, whatever the last has done. */
static void leaves_state(void) {
    static int runs;
    char line[16] = "";
    int *fresh = malloc(sizeof *fresh), descriptor = fileno(tmpfile());
    assert(fresh && runs++ == 0 && descriptor < 100 && !getenv("MARK") && localtime(&(time_t){0}));
    assert(rank > 0 ||
           (strcmp(setlocale(LC_ALL, NULL), "C") == 0 && fgets(line, sizeof line, stdin) && line[0] == 'x'));
    MPI_Barrier(WORLD);
    setenv("MARK", "1", 1);
    setlocale(LC_ALL, "C.UTF-8");
    race();
    free(fresh);
}

static void leaves_file(void) {
    int seen_before = is_marked_outside("mark");
    MPI_Barrier(WORLD);
    if (seen_before)
        MPI_Barrier(WORLD);
    race();
    MPI_Barrier(WORLD);
    mark_outside("mark");
}

static void loops(void) {
    for (volatile int forever = rank == 1; forever;) /* loops */
        forever = 1;                                 /* loops */
}

static void joins(void) {
    if (race() == 2)
        MPI_Comm_join(0, &(MPI_Comm){0}); /* joins */
}

int main(int argc, char **argv) {
    return run_scenario(argc, argv,
                        (scenario[]){SCENARIO(prints_winner),
                                     SCENARIO(asserts_winner),
                                     SCENARIO(crashes),
                                     SCENARIO(overruns),
                                     SCENARIO(exits),
                                     SCENARIO(waits_for_sleeper),
                                     SCENARIO(ring_of_sends),
                                     SCENARIO(bcast_then_send),
                                     SCENARIO(spins_on_send),
                                     SCENARIO(counts_in_vain),
                                     SCENARIO(gives_up_and_waits),
                                     SCENARIO(counts_on_a_miss),
                                     SCENARIO(tests_before_loop),
                                     SCENARIO(probes_again),
                                     SCENARIO(takes_what_it_did_not_probe),
                                     SCENARIO(frees_receive),
                                     SCENARIO(gathers_onto_itself),
                                     SCENARIO(times_out),
                                     SCENARIO(forgets_pending),
                                     SCENARIO(wrong_type),
                                     SCENARIO(wrong_root),
                                     SCENARIO(wrong_op),
                                     SCENARIO(wrong_form),
                                     SCENARIO(wrong_share),
                                     SCENARIO(changes_send_buffer),
                                     SCENARIO(changes_collective_buffer),
                                     SCENARIO(interleaves),
                                     SCENARIO(collides),
                                     SCENARIO(reads_early),
                                     SCENARIO(never_received),
                                     SCENARIO(never_freed),
                                     SCENARIO(ready),
                                     SCENARIO(not_ready),
                                     SCENARIO(buffer_reused),
                                     SCENARIO(buffer_too_small),
                                     SCENARIO(leaves_state),
                                     SCENARIO(leaves_file),
                                     SCENARIO(loops),
                                     SCENARIO(joins),
                                     {0}});
}
