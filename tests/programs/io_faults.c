/* Wrong uses of MPI-IO. With the argument "fixed" each is right; the lines that a finding shows are marked. "data"
 * holds 4,096 zeroes at the start. */
#include "tests/programs/scenario.h"

#include <fcntl.h>
#include <stdbool.h>
#include <unistd.h>

#define IGNORE MPI_STATUS_IGNORE
#define FIXED (arguments[0] != NULL)

static MPI_File file;
static MPI_Request request;
static int one = 1, got = -1;

static void open_on(MPI_Comm comm) {
    MPI_File_open(comm, "data", MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
}

static void barrier_if(bool wanted) {
    if (wanted)
        MPI_Barrier(WORLD);
}

static void sync_if(bool wanted) {
    if (wanted)
        MPI_File_sync(file);
}

static void hand_over(MPI_Comm comm, bool flushes, bool waits, bool refreshes) {
    open_on(comm);
    if (rank == 0)
        MPI_File_write_at(file, 3, &one, 1, MPI_INT, IGNORE); /* hand_over */
    sync_if(flushes || FIXED);
    barrier_if(waits || FIXED);
    sync_if(refreshes || FIXED);
    if (rank == 1)
        MPI_File_read_at(file, 3, &got, 1, MPI_INT, IGNORE); /* hand_over */
    MPI_File_close(&file);
}

static void no_first_sync(void) {
    hand_over(WORLD, false, true, true);
}

static void no_barrier(void) {
    hand_over(WORLD, true, false, true);
}

static void no_second_sync(void) {
    hand_over(WORLD, true, true, false);
}

static void separate_opens(void) {
    hand_over(MPI_COMM_SELF, true, true, false);
}

/* Atomic mode holds only within one opening. */
static void atomic_opens(void) {
    open_on(FIXED ? WORLD : MPI_COMM_SELF);
    MPI_File_set_atomicity(file, 1);
    MPI_File_write_at(file, 0, &rank, 1, MPI_INT, IGNORE); /* atomic_opens */
    MPI_File_close(&file);
}

static void halos_written(void) {
    int cells[200] = {0};
    MPI_Datatype columns;
    MPI_Type_vector(50, FIXED ? 2 : 3, 8, MPI_INT, &columns);
    MPI_Type_commit(&columns);
    open_on(WORLD);
    MPI_File_set_view(file, 8L * rank, MPI_INT, columns, "native", MPI_INFO_NULL);
    MPI_File_write_all(file, cells, FIXED ? 100 : 150, MPI_INT, IGNORE); /* halos_written */
    MPI_File_close(&file);
    MPI_Type_free(&columns);
}

static void read_in_flight(void) {
    open_on(WORLD);
    MPI_File_iwrite_at(file, rank, &one, 1, MPI_INT, &request); /* read_in_flight */
    if (FIXED)
        MPI_Wait(&request, IGNORE);
    MPI_File_read_at(file, rank, &got, 1, MPI_INT, IGNORE); /* read_in_flight */
    MPI_Wait(&request, IGNORE);
    MPI_File_close(&file);
}

static void posix_after_close(void) {
    open_on(WORLD);
    MPI_File_write_at_all(file, rank, &one, 1, MPI_INT, IGNORE); /* posix_after_close */
    MPI_File_close(&file);
    barrier_if(FIXED);
    int descriptor = open("data", O_RDONLY);
    if (rank == 0)
        assert(pread(descriptor, &got, sizeof got, sizeof got) > 0); /* posix_after_close */
}

static void posix_while_open(void) {
    open_on(WORLD);
    int descriptor = open("data", O_WRONLY);
    if (rank == 0)
        assert(pwrite(descriptor, &one, sizeof one, 0) > 0); /* posix_while_open */
    MPI_Barrier(WORLD);
    sync_if(FIXED);
    if (rank == 1)
        MPI_File_read_at(file, 0, &got, 1, MPI_INT, IGNORE); /* posix_while_open */
    MPI_File_close(&file);
}

static void end_sought(void) {
    open_on(WORLD);
    MPI_File_seek(file, rank, MPI_SEEK_END); /* end_sought */
    barrier_if(FIXED);
    MPI_File_write(file, &one, 1, MPI_INT, IGNORE); /* end_sought */
    MPI_File_close(&file);
}

/* What correct programs do, and might be taken for races. */
static void idioms(void) {
    int all[8];
    open_on(WORLD);
    MPI_File_set_size(file, 0);
    MPI_File_write_at(file, rank, &rank, 1, MPI_INT, IGNORE);
    MPI_File_read_at(file, rank, &got, 1, MPI_INT, IGNORE);
    MPI_File_close(&file);
    open_on(WORLD);
    MPI_File_read_all(file, all, size, MPI_INT, IGNORE);
    MPI_Barrier(WORLD);
    MPI_File_write_at(file, size - 1 - rank, &all[rank], 1, MPI_INT, IGNORE);
    MPI_File_close(&file);
    assert(got == rank && all[size - 1] == size - 1);
}

static void shared_order(void) {
    open_on(WORLD);
    FIXED ? MPI_File_write_ordered(file, &rank, 1, MPI_INT, IGNORE)
          : MPI_File_write_shared(file, &rank, 1, MPI_INT, IGNORE);
    MPI_File_close(&file);
    open_on(WORLD);
    MPI_File_read_at(file, rank, &got, 1, MPI_INT, IGNORE);
    MPI_File_close(&file);
    assert(got == rank); /* shared_order */
}

static void atomic_order(void) {
    open_on(WORLD);
    MPI_File_set_atomicity(file, 1);
    if (rank == 0)
        MPI_File_write_at(file, 0, &one, 1, MPI_INT, IGNORE);
    barrier_if(FIXED);
    MPI_File_read_at(file, 0, &got, 1, MPI_INT, IGNORE);
    MPI_File_close(&file);
    assert(got == 1); /* atomic_order */
}

static void atomic_in_flight(void) {
    open_on(WORLD);
    MPI_File_set_atomicity(file, 1);
    MPI_File_iwrite_at(file, rank, &one, 1, MPI_INT, &request);
    MPI_File_read_at(file, rank, &got, 1, MPI_INT, IGNORE);
    MPI_Wait(&request, IGNORE);
    MPI_File_close(&file);
    assert(got == 1 || (FIXED && got == 0)); /* atomic_in_flight */
}

/* These four print what each execution comes to. */
static void all_share(void) {
    int all[8] = {0};
    open_on(WORLD);
    MPI_File_iwrite_shared(file, &rank, 1, MPI_INT, &request);
    MPI_Wait(&request, IGNORE);
    MPI_File_close(&file);
    open_on(WORLD);
    MPI_File_read(file, all, size, MPI_INT, IGNORE);
    MPI_File_close(&file);
    if (rank == 0)
        printf("%d%d%d\n", all[0], all[1], all[2]);
}

static void all_overwrite(void) {
    open_on(WORLD);
    MPI_File_set_atomicity(file, 1);
    MPI_File_write_at(file, 0, &rank, 1, MPI_INT, IGNORE);
    MPI_Barrier(WORLD);
    MPI_File_read_at(file, 0, &got, 1, MPI_INT, IGNORE);
    MPI_File_close(&file);
    if (rank == 0)
        printf("%d\n", got);
}

static void one_writes(void) {
    open_on(WORLD);
    MPI_File_set_atomicity(file, 1);
    rank == 0 ? MPI_File_write_at(file, 0, &one, 1, MPI_INT, IGNORE)
              : MPI_File_read_at(file, 0, &got, 1, MPI_INT, IGNORE);
    MPI_File_close(&file);
    printf("%d\n", got);
}

static void interleaved(void) {
    MPI_Datatype spread;
    MPI_Type_vector(2, 1, size, MPI_INT, &spread);
    MPI_Type_commit(&spread);
    open_on(WORLD);
    MPI_File_set_view(file, 4L * rank, MPI_INT, spread, "native", MPI_INFO_NULL);
    MPI_File_set_atomicity(file, 1);
    MPI_File_iwrite(file, (int[]){1, 2}, 2, MPI_INT, &request);
    MPI_Wait(&request, IGNORE);
    MPI_File_close(&file);
    MPI_Type_free(&spread);
}

static void flag_awaited(void) {
    MPI_Offset position = 0;
    open_on(WORLD);
    MPI_File_set_atomicity(file, 1);
    if (rank == 1) {
        usleep(1000);
        MPI_File_write_at(file, 9, &one, 1, MPI_INT, IGNORE);
        MPI_File_write_at(file, 5, &one, 1, MPI_INT, IGNORE);
        usleep(1000);
        MPI_File_write_shared(file, &one, 1, MPI_INT, IGNORE);
    }
    while (rank == 0 && got != 1)
        MPI_File_read_at(file, 5, &got, 1, MPI_INT, IGNORE);
    MPI_File_read_at(file, 9, &got, 1, MPI_INT, IGNORE);
    while (rank == 0 && position == 0)
        MPI_File_get_position_shared(file, &position);
    MPI_File_close(&file);
    assert(got == 1);
}

static void skipped_write(void) {
    open_on(WORLD);
    if (rank == 0 || FIXED)
        MPI_File_write_at_all(file, 0, &one, rank == 0, MPI_INT, IGNORE); /* skipped_write */
    MPI_File_close(&file);                                                /* skipped_write */
}

static void other_sizes(void) {
    open_on(WORLD);
    MPI_File_set_size(file, FIXED ? 8 : 8 * rank); /* other_sizes */
    MPI_File_close(&file);
}

static void other_names(void) {
    const char *name = rank == 0 ? "data" : FIXED ? "./data" : "own";
    MPI_File_open(WORLD, name, MPI_MODE_RDWR | MPI_MODE_CREATE, MPI_INFO_NULL, &file); /* other_names */
    MPI_File_close(&file);
}

static void other_views(void) {
    open_on(WORLD);
    MPI_File_set_view(file, FIXED ? 0 : 64 * rank, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_write_ordered(file, &one, 1, MPI_INT, IGNORE); /* other_views */
    MPI_File_close(&file);
}

static void message_around_write(void) {
    open_on(WORLD);
    if (rank == 1)
        MPI_Recv(&got, 1, MPI_INT, 0, 0, WORLD, IGNORE); /* message_around_write */
    if (rank == 0 && FIXED)
        MPI_Send(&one, 1, MPI_INT, 1, 0, WORLD);
    MPI_File_write_at_all(file, rank, &one, 1, MPI_INT, IGNORE); /* message_around_write */
    if (rank == 0 && !FIXED)
        MPI_Send(&one, 1, MPI_INT, 1, 0, WORLD);
    MPI_File_close(&file);
}

static void split_buffer_reused(void) {
    open_on(WORLD);
    MPI_File_write_at_all_begin(file, rank, &one, 1, MPI_INT); /* split_buffer_reused */
    one += !FIXED;
    MPI_File_write_at_all_end(file, &one, IGNORE); /* split_buffer_reused */
    MPI_File_close(&file);
}

static void tested_once(void) {
    int done;
    open_on(WORLD);
    MPI_File_iread_at_all(file, rank, &got, 1, MPI_INT, &request);
    do
        MPI_Test(&request, &done, IGNORE);
    while (FIXED && !done);
    assert(done); /* tested_once */
    MPI_File_close(&file);
}

static void closed_in_flight(void) {
    open_on(WORLD);
    MPI_File_iwrite_at(file, rank, &one, 1, MPI_INT, &request); /* closed_in_flight */
    if (FIXED)
        MPI_Wait(&request, IGNORE);
    MPI_File_close(&file); /* closed_in_flight */
    MPI_Wait(&request, IGNORE);
}

static void small_buffer(void) {
    int *cells = calloc(FIXED ? 8 : 4, sizeof *cells);
    open_on(WORLD);
    MPI_File_read_at(file, 0, cells, 5, MPI_INT, IGNORE); /* small_buffer */
    MPI_File_close(&file);
    free(cells);
}

static void other_etype(void) {
    float number = 1;
    open_on(WORLD);
    MPI_File_set_view(file, 0, FIXED ? MPI_BYTE : MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_write_at(file, 4L * rank, &number, 1, MPI_FLOAT, IGNORE); /* other_etype */
    MPI_File_close(&file);
}

static void not_unique(void) {
    int amode = MPI_MODE_RDONLY | MPI_MODE_UNIQUE_OPEN;
    MPI_File_open(FIXED ? WORLD : MPI_COMM_SELF, "data", amode, MPI_INFO_NULL, &file); /* not_unique */
    MPI_Barrier(WORLD);
    MPI_File_close(&file);
}

static void left_open(void) {
    MPI_File_open(WORLD, "data", MPI_MODE_WRONLY, MPI_INFO_NULL, &file); /* left_open */
    MPI_File_write_at(file, 4L * rank, &one, 1, MPI_INT, IGNORE);
    if (FIXED)
        MPI_File_close(&file);
}

static void error_ignored(void) {
    MPI_File_open(WORLD, "data", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
    if (FIXED)
        MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    MPI_File_write(file, &one, 1, MPI_INT, IGNORE);
    MPI_File_close(&file);
}

int main(int argc, char **argv) {
    return run_scenario(argc, argv,
                        (scenario[]){SCENARIO(no_first_sync),
                                     SCENARIO(no_barrier),
                                     SCENARIO(no_second_sync),
                                     SCENARIO(separate_opens),
                                     SCENARIO(atomic_opens),
                                     SCENARIO(halos_written),
                                     SCENARIO(read_in_flight),
                                     SCENARIO(posix_after_close),
                                     SCENARIO(posix_while_open),
                                     SCENARIO(end_sought),
                                     SCENARIO(idioms),
                                     SCENARIO(shared_order),
                                     SCENARIO(atomic_order),
                                     SCENARIO(atomic_in_flight),
                                     SCENARIO(all_share),
                                     SCENARIO(all_overwrite),
                                     SCENARIO(one_writes),
                                     SCENARIO(interleaved),
                                     SCENARIO(flag_awaited),
                                     SCENARIO(skipped_write),
                                     SCENARIO(other_sizes),
                                     SCENARIO(other_names),
                                     SCENARIO(other_views),
                                     SCENARIO(message_around_write),
                                     SCENARIO(split_buffer_reused),
                                     SCENARIO(tested_once),
                                     SCENARIO(closed_in_flight),
                                     SCENARIO(small_buffer),
                                     SCENARIO(other_etype),
                                     SCENARIO(not_unique),
                                     SCENARIO(left_open),
                                     SCENARIO(error_ignored),
                                     {0}});
}
