/* servers SCENARIO STEPS [faulty]: what the ranks send depends on the order, but their states meet again. The fault
 * needs one order of an early step, and shows only at the end. */
#include "scenario.h"

#define STEPS strtol(arguments[0], NULL, 10)
#define IS_FAULTY (arguments[1] != NULL)

enum { REQUEST, TASK, HALO, SIDES = 3, EARLY = 1, NONE_LEFT = -1 };

/* These keep what is left over from the last step. */
static MPI_Status status;
static int step, task, side, result, first_worker;
static int has_had_bad_order;

static int serve(void) {
    int sum = 0, tasks = size - 1, order = 0;
    for (int given = 0; given < tasks + size - 1; given++) {
        MPI_Recv(&result, 1, MPI_INT, MPI_ANY_SOURCE, REQUEST, WORLD, &status);
        sum += result;
        task = given < tasks ? given : NONE_LEFT;
        first_worker = given == 0 ? status.MPI_SOURCE : first_worker;
        order = IS_FAULTY && step == EARLY && given < 3 ? 10 * order + status.MPI_SOURCE : order;
        MPI_Send(&task, 1, MPI_INT, status.MPI_SOURCE, TASK, WORLD);
    }
    has_had_bad_order |= order == 212;
    return sum;
}

static void work(void) {
    static int last_task;
    for (result = 0;; result = (last_task = task) + step) {
        MPI_Sendrecv(&result, 1, MPI_INT, 0, REQUEST, &task, 1, MPI_INT, 0, TASK, WORLD, MPI_STATUS_IGNORE);
        if (task == NONE_LEFT)
            break;
    }
    assert(last_task >= 0);
}

static void hand_out_work(void) {
    int sum = 0;
    if (rank == 0)
        sum = serve();
    else
        work();
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, WORLD);
    assert(sum == (size - 1) * (size - 2) / 2 + (size - 1) * step);
}

static void exchange(void) {
    MPI_Request receives[SIDES], sends[SIDES];
    int in[SIDES];
    for (int i = 0; i < SIDES; i++) {
        MPI_Irecv(&in[i], 1, MPI_INT, (rank + size - i - 1) % size, HALO, WORLD, &receives[i]);
        MPI_Isend(&step, 1, MPI_INT, (rank + i + 1) % size, HALO, WORLD, &sends[i]);
    }
    for (int i = 0; i < SIDES; i++) {
        MPI_Waitany(SIDES, receives, &side, MPI_STATUS_IGNORE);
        assert(in[side] == step);
    }
    MPI_Waitall(SIDES, sends, MPI_STATUSES_IGNORE);
}

static void server(void) {
    for (step = 0; step < STEPS; step++)
        hand_out_work();
    assert(!has_had_bad_order);
}

static void between_halos(void) {
    for (step = 0; step < STEPS; step++) {
        exchange();
        if (step == EARLY)
            hand_out_work();
        else
            MPI_Barrier(WORLD);
    }
    assert(!has_had_bad_order);
}

static void timed(void) {
    double spent = 0;
    for (step = 0; step < STEPS; step++) {
        double start = MPI_Wtime();
        hand_out_work();
        spent += MPI_Wtime() - start;
    }
    assert(spent > 0 && !has_had_bad_order);
}

static void crashes(void) {
    for (step = 0; step < STEPS; step++)
        hand_out_work();
    if (has_had_bad_order)
        abort();
}

/* Only its library sees a difference: after the bad order, the server and a worker both send first. */
static void needs_buffering(void) {
    for (step = 0; step < STEPS; step++) {
        hand_out_work();
        int sends_first = rank == 1 || has_had_bad_order;
        has_had_bad_order = 0;
        if (rank < 2 && sends_first)
            MPI_Send(NULL, 0, MPI_INT, !rank, HALO, WORLD);
        if (rank < 2)
            MPI_Recv(NULL, 0, MPI_INT, !rank, HALO, WORLD, MPI_STATUS_IGNORE);
        if (rank < 2 && !sends_first)
            MPI_Send(NULL, 0, MPI_INT, !rank, HALO, WORLD);
    }
}

/* The order's only trace is in a file, or in the library. */
static void in_a_file(void) {
    for (step = 0; step < STEPS; step++) {
        hand_out_work();
        FILE *note = rank == 0 && step == EARLY ? fopen("note", "w") : NULL;
        if (note) {
            fputc('0' + has_had_bad_order, note);
            fclose(note);
        }
        has_had_bad_order = 0;
    }
    FILE *note = rank == 0 ? fopen("note", "r") : NULL;
    assert(!note || (fgetc(note) == '0' && fclose(note) == 0));
}

static void in_a_name(void) {
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    for (step = 0; step < STEPS; step++) {
        hand_out_work();
        if (step == EARLY)
            MPI_Comm_set_name(WORLD, has_had_bad_order ? "bad" : "good");
        has_had_bad_order = 0;
    }
    MPI_Comm_get_name(WORLD, name, &length);
    assert(strcmp(name, "good") == 0);
}

static void warns(void) {
    MPI_Group group;
    for (step = 0; step < STEPS; step++)
        hand_out_work();
    if (has_had_bad_order)
        MPI_Comm_group(WORLD, &group);
}

/* Each rank's leftover is harmless with any of the others' but one, which only an early order brings together. */
static void in_two_ranks(void) {
    int marks = 0;
    for (step = 0; step < STEPS; step++) {
        int ticket = 0;
        for (int given = 0; rank == 0 && given < size - 1; given++) {
            MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, REQUEST, WORLD, &status);
            MPI_Send(&given, 1, MPI_INT, status.MPI_SOURCE, TASK, WORLD);
        }
        if (rank != 0)
            MPI_Sendrecv(NULL, 0, MPI_INT, 0, REQUEST, &ticket, 1, MPI_INT, 0, TASK, WORLD, MPI_STATUS_IGNORE);
        marks += step == EARLY && ((rank == 1 && ticket == 2) || (rank == 2 && ticket == 1));
        MPI_Barrier(WORLD);
    }
    MPI_Allreduce(MPI_IN_PLACE, &marks, 1, MPI_INT, MPI_SUM, WORLD);
    assert(!IS_FAULTY || marks < 2);
}

int main(int argc, char **argv) {
    static const scenario list[] = {SCENARIO(server),          SCENARIO(between_halos),
                                    SCENARIO(timed),           SCENARIO(crashes),
                                    SCENARIO(needs_buffering), SCENARIO(in_a_file),
                                    SCENARIO(in_a_name),       SCENARIO(warns),
                                    SCENARIO(in_two_ranks),    {0}};
    return run_scenario(argc, argv, list);
}
