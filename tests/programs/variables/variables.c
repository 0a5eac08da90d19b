/* Buffers that fit their variables, and buffers that do not. A comment names the finding of its line, and the variable.
 * Most calls only make a persistent request, so no memory is harmed. */
#include <complex.h>
#include <malloc.h>
#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define APART __attribute__((noinline))
#define SEND(buffer, count, type) \
    (MPI_Send_init(buffer, count, type, 0, 0, MPI_COMM_SELF, &request), MPI_Request_free(&request))

typedef struct particle {
    int cell;
    double mass;
    long hits;
} particle;

static MPI_Request request;
static volatile int four = 4;
int levels[4];
static long total;
static double *field;
static double pool[32];

static MPI_Datatype committed(MPI_Datatype type) {
    MPI_Type_commit(&type);
    return type;
}

static MPI_Datatype pair_of(MPI_Datatype first, MPI_Aint at, MPI_Datatype second, MPI_Aint second_at) {
    MPI_Datatype type;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){at, second_at}, (MPI_Datatype[]){first, second}, &type);
    return committed(type);
}

APART static void send_anything(void *buffer, int count, MPI_Datatype type) {
    SEND(buffer, count, type);
}

APART static void send_too_many(void *buffer) {
    SEND(buffer, 7, MPI_SHORT); /* bounds of_caller */
}

APART static void send_as_floats(void *buffer) {
    SEND(buffer, 1, MPI_FLOAT); /* type of_caller */
}

APART static void send_parameter(long number) {
    SEND(&number, 1, MPI_INT); /* type number */
}

APART static void bounds_of_variables(void) {
    static float kept[3];
    short of_caller[6] = {0};
    int grid[3][4] = {{0}}, one = 0, varying[four];
    MPI_Datatype column, corner;
    MPI_Type_vector(3, 1, 4, MPI_INT, &column);
    MPI_Type_commit(&column);
    MPI_Type_create_subarray(1, (int[]){16}, (int[]){2}, (int[]){12}, MPI_ORDER_C, MPI_INT, &corner);
    MPI_Type_commit(&corner);
    SEND(levels, 4, MPI_INT);
    SEND(levels + 1, 4, MPI_INT); /* bounds levels */
    SEND(kept, 4, MPI_FLOAT);     /* bounds kept */
    SEND(&one, 2, MPI_INT);       /* bounds one */
    SEND(varying, 4, MPI_INT);
    SEND(varying, 500, MPI_INT); /* bounds varying */
    SEND(grid[0], 12, MPI_INT);
    SEND(&grid[0][3], 1, column);
    SEND(&grid[1][0], 1, column); /* bounds grid */
    SEND(grid, 1, corner);        /* bounds grid */
    SEND(&one, 0, MPI_DOUBLE);
    MPI_Send(&one, 100, MPI_DOUBLE, MPI_PROC_NULL, 0, MPI_COMM_SELF);
    send_anything(of_caller, 6, MPI_SHORT);
    send_too_many(of_caller);
    send_parameter(four);
    send_as_floats(of_caller);
    MPI_Type_free(&column);
    MPI_Type_free(&corner);
}

/* The last arguments of these calls are pushed. */
APART static void bounds_of_other_calls(void) {
    int cells[4] = {0}, other[4] = {0}, counts[1] = {2}, places[1] = {3}, position = 0, indices[2];
    char packed[8];
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Status statuses[1];
    MPI_Comm self = MPI_COMM_SELF;
    MPI_Win window;
    MPI_Sendrecv(levels, 4, MPI_INT, 0, 0, cells, 4, MPI_INT, 0, 0, self, statuses);
    MPI_Sendrecv(levels, 1, MPI_INT, 0, 0, cells, 5, MPI_INT, 0, 0, self, statuses);             /* bounds cells */
    MPI_Gatherv_init(levels, 2, MPI_INT, cells, counts, places, MPI_INT, 0, self, MPI_INFO_NULL, /* bounds cells */
                     &request);
    MPI_Request_free(&request);
    MPI_Waitsome(2, requests, &position, indices, statuses); /* bounds statuses */
    position = 0;
    MPI_Pack(cells, 1, MPI_INT, packed, 16, &position, self);                 /* warning bounds packed */
    MPI_Win_create(other, sizeof other + 1, 1, MPI_INFO_NULL, self, &window); /* bounds other */
    MPI_Win_free(&window);
}

APART static void point_into_frame(int **pointer) {
    int deep[2048];
    *pointer = deep; // NOLINT(clang-analyzer-core.StackAddressEscape)
}

APART static void memory_that_has_gone(void) {
    int *volatile freed = malloc(sizeof *freed), *returned;
    free(freed);
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc)
    SEND(freed, 1, MPI_INT); /* bounds */
    point_into_frame(&returned);
    SEND(returned, 1, MPI_INT); /* bounds */
}

APART static void heap(void) {
    double *row = calloc(5, sizeof *row), *aligned = aligned_alloc(256, 256);
    particle *one = calloc(1, sizeof *one);
    char *roomy = malloc(9);
    field = calloc(2, sizeof *field);
    SEND(row, 5, MPI_DOUBLE);
    SEND(row, 41, MPI_BYTE);           /* bounds row */
    SEND(row + 3, 3, MPI_DOUBLE);      /* bounds row */
    SEND(aligned + 1, 32, MPI_DOUBLE); /* bounds aligned */
    SEND(row, 5, MPI_FLOAT);           /* type row */
    SEND(row + 1, 1, MPI_FLOAT);       /* type row */
    SEND(field, 2, MPI_LONG);          /* type field */
    SEND(&one->hits, 1, MPI_INT);      /* type one */
    SEND(&one->mass, 1, MPI_DOUBLE);
    SEND(&field, 1, MPI_DOUBLE); /* type field */
    SEND(roomy, (int)malloc_usable_size(roomy), MPI_CHAR);
    free(roomy);
    free(one);
    free(aligned);
    free(row);
    free(field);
}

APART static void types(void) {
    particle swarm[2] = {{0}};
    int slack = 0, least, counts[8] = {0};
    bool is_done = false;
    MPI_Datatype right = pair_of(MPI_INT, 0, MPI_DOUBLE, offsetof(particle, mass));
    MPI_Datatype packed = pair_of(MPI_INT, 0, MPI_DOUBLE, sizeof(int));
    SEND(&total, 1, MPI_INT);      /* type total */
    SEND(counts, 8, MPI_FLOAT);    /* type counts */
    SEND(counts, 8, MPI_CHAR);     /* type counts */
    SEND(&slack, 1, MPI_UNSIGNED); /* warning type slack */
    SEND(&is_done, 1, MPI_C_BOOL);
    SEND(swarm, 1, right);
    SEND(swarm, 2, right);                                                  /* type swarm */
    SEND(swarm, 1, packed);                                                 /* type swarm */
    MPI_Allreduce(&slack, &least, 1, MPI_UNSIGNED, MPI_MIN, MPI_COMM_SELF); /* type slack */
    MPI_Type_free(&right);
    MPI_Type_free(&packed);
}

APART static void equivalent_types(void) {
    enum { RED, GREEN } colour = GREEN;
    union {
        int whole;
        double real;
    } either = {0};
    struct {
        double x, y, z;
    } points[2] = {{0}};
    struct {
        unsigned low : 4, high : 12;
    } bits = {0};
    long wide = 0;
    double complex wave[2] = {0};
    int pairs[4] = {0};
    _Alignas(double) char bytes[16] = {0};
    SEND(&colour, 1, MPI_INT);
    SEND(&either, 1, MPI_DOUBLE);
    SEND(&points[0].x, 6, MPI_DOUBLE);
    SEND(points, sizeof points, MPI_CHAR);
    SEND(&bits, 1, MPI_UNSIGNED);
    SEND(&wide, 1, MPI_INT64_T);
    SEND(&wide, 1, MPI_AINT);
    SEND(wave, 4, MPI_DOUBLE);
    SEND(wave, 2, MPI_C_DOUBLE_COMPLEX);
    SEND(pairs, 2, MPI_2INT);
    SEND(pairs, sizeof pairs, MPI_CHAR);
    SEND(bytes, 2, MPI_DOUBLE);
}

APART static void send_integers(int *integers) {
    SEND(integers, 2, MPI_INT);
}

APART static void memory_of_several_types(void) {
    struct header {
        int length, kind;
    } *message = malloc(sizeof *message + 2 * sizeof(double));
    double *work = malloc(8 * sizeof *work), alone = 0;
    int *indices = (int *)(work + 4), beside = 0;
    MPI_Aint first, second;
    MPI_Get_address(&alone, &first);
    MPI_Get_address(&beside, &second);
    MPI_Datatype relative = pair_of(MPI_DOUBLE, 0, MPI_INT, second - first);
    MPI_Datatype absolute = pair_of(MPI_DOUBLE, first, MPI_INT, second);
    MPI_Datatype whole = pair_of(MPI_INT, 0, MPI_DOUBLE, sizeof *message);
    SEND(&alone, 1, relative);
    SEND(MPI_BOTTOM, 1, absolute);
    SEND(message + 1, 2, MPI_DOUBLE);
    SEND(message, 1, whole);
    SEND(indices, 8, MPI_INT);
    SEND(pool, 1, whole);
    send_anything(pool, 3, MPI_INT);
    SEND(pool, 3, MPI_INT); /* type pool */
    send_integers((int *)work);
    send_integers((int *)(pool + 8));
    MPI_Type_free(&relative);
    MPI_Type_free(&absolute);
    MPI_Type_free(&whole);
    free(work);
    free(message);
}

APART static void pointer_that_is_left_over(void) {
    double *old = malloc(200);
    SEND(old, 25, MPI_DOUBLE);
    free(old);
    void *new = malloc(200);
    SEND(new, 50, MPI_INT);
    free(new);
    long *again = malloc(200);
    SEND(again, 25, MPI_FLOAT); /* type again */
    free(again);
}

/* An optimiser gives these one place, and may make one call of two. */
APART static void sibling_scopes(int which) {
    long later[12];
    if (which == 0) {
        int few[10] = {0};
        SEND(few, 10, MPI_INT);
    } else if (which == 1) {
        double many[16] = {0};
        SEND(many, 16, MPI_DOUBLE);
    } else {
        SEND(((float[40]){0}), 40, MPI_FLOAT);
    }

    SEND(later, 12, MPI_LONG);
}

APART static void members(void) {
    static struct {
        int count;
        char name[12];
        double mass, left[2], right[2], top[2], payload[8];
    } cell;
    SEND(cell.left, 3, MPI_DOUBLE); /* bounds cell */
    SEND(cell.name, 16, MPI_CHAR);  /* bounds cell */
    SEND(cell.left, 4, MPI_DOUBLE);
    SEND(cell.top, 5, MPI_DOUBLE);
    SEND(cell.name, 16, MPI_BYTE);
    SEND(&cell.mass, 2, MPI_DOUBLE);
}

#define GET(type, displacement) (MPI_Get(zeroes, 1, type, 0, displacement, 1, type, window), MPI_Win_fence(0, window))

APART static void targets(void) {
    static _Alignas(16) char zeroes[16];
    static long counters[4];
    static particle one;
    MPI_Win window;
    double *allocated;
    MPI_Win_create(counters, sizeof counters, sizeof *counters, MPI_INFO_NULL, MPI_COMM_SELF, &window);
    MPI_Win_fence(0, window);
    GET(MPI_INT, 1); /* type counters */
    GET(MPI_UINT64_T, 1);
    GET(MPI_BYTE, 1);
    MPI_Win_free(&window);
    MPI_Win_create(counters, sizeof counters, 1, MPI_INFO_NULL, MPI_COMM_SELF, &window);
    MPI_Win_fence(0, window);
    GET(MPI_LONG, 1); /* type counters */
    GET(MPI_INT, 4);
    MPI_Win_free(&window);
    MPI_Win_create(&one, sizeof one, 1, MPI_INFO_NULL, MPI_COMM_SELF, &window);
    MPI_Win_fence(0, window);
    GET(MPI_DOUBLE, 0); /* type one */
    GET(MPI_DOUBLE, offsetof(particle, mass));
    MPI_Win_free(&window);
    MPI_Win_allocate(4 * sizeof *allocated, sizeof *allocated, MPI_INFO_NULL, MPI_COMM_SELF, (void *)&allocated,
                     &window);
    MPI_Win_fence(0, window);
    GET(MPI_FLOAT, 2); /* type allocated */
    GET(MPI_LONG, 2);
    MPI_Win_free(&window);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    bounds_of_variables();
    bounds_of_other_calls();
    heap();
    members();
    targets();
    memory_that_has_gone();
    types();
    equivalent_types();
    memory_of_several_types();
    pointer_that_is_left_over();
    for (int which = 1; which < four; which++)
        sibling_scopes(which - 1);
    return MPI_Finalize();
}
