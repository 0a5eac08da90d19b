// benchmarks CLOCK SECONDS FACTOR FORM: multiplies its repetitions until they take that long, and prints how many.
#undef NDEBUG
#include <cassert>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <mpi.h>
#include <string>
#include <sys/time.h>
#include <vector>

static std::string clock_name, form;
static volatile double sum;
static char data[1 << 16];

static double now() {
    timeval day{};
    if (clock_name == "clock")
        return static_cast<double>(clock()) / CLOCKS_PER_SEC;
    if (clock_name == "time")
        return static_cast<double>(time(nullptr));
    if (clock_name == "chrono")
        return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
    if (clock_name == "gettimeofday" && gettimeofday(&day, nullptr) == 0)
        return static_cast<double>(day.tv_sec) + 1e-6 * static_cast<double>(day.tv_usec);
    return MPI_Wtime();
}

static double measure(long repetitions) {
    if (form == "barriers")
        MPI_Barrier(MPI_COMM_WORLD);
    double start = now();
    for (long i = 0; i < repetitions; i++) {
        sum = sum + 1;
        if (form == "messages")
            MPI_Bcast(data, 1, MPI_BYTE, 0, MPI_COMM_SELF);
    }
    if (form == "barriers")
        MPI_Barrier(MPI_COMM_WORLD);
    double elapsed = now() - start;
    if (form != "alone")
        MPI_Allreduce(MPI_IN_PLACE, &elapsed, 1, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD);
    return elapsed;
}

// No such benchmark: the sizes double whatever the clock says, and the sends take no time.
static void sweep(int rank) {
    for (int bytes = 1; bytes < 1 << 16; bytes *= 2) {
        double start = now();
        if (rank == 0)
            MPI_Send(data, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
        else if (rank == 1)
            MPI_Recv(data, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        assert(rank == 1 || now() - start < 1e-5);
    }
}

// Nor are these, which only compute, and print or store each time.
static void sweep_alone(int rank) {
    std::vector<double> times(30);
    for (int size = 1, lap = 0; size <= 1 << 20; size *= 2, lap++) {
        double start = MPI_Wtime();
        for (int i = 0; i < size; i++)
            sum = sum + 1;
        double elapsed = MPI_Wtime() - start;
        assert(elapsed < 1e-5);
        if (form == "stored_sweep")
            times[lap] = elapsed;
        else if (rank == 0)
            printf("%g\n", elapsed);
    }
}

static void grow_data() {
    volatile double amount = 1;
    for (int step = 0; step < 50; step++) {
        amount = amount * 1.7;
        double start = MPI_Wtime();
        assert(MPI_Wtime() - start < 1e-5);
    }
}

static void keep_count_otherwise(double wanted) {
    std::vector<long> counts(1, 1);
    for (volatile double count = 1; form == "double" && measure(static_cast<long>(count)) < wanted; count = count * 2)
        assert(count < 1 << 24);
    for (; form == "heap" && measure(counts[0]) < wanted; counts[0] *= 2)
        assert(counts[0] < 1 << 24);
    for (long count = 10; form == "gentle" && measure(count) < wanted; count += count / 5)
        assert(count < 1 << 24);
    for (long count = 1; form == "predicted";) {
        double elapsed = measure(count);
        if (elapsed >= wanted)
            break;
        count = elapsed > 1e-4 ? count * 3 : count * 10;
        assert(count < 1 << 24);
    }
}

int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    clock_name = argv[1];
    form = argv[4];
    double wanted = strtod(argv[2], nullptr);
    long factor = strtol(argv[3], nullptr, 10), repetitions = 1;
    for (int i = 0; i < 1000 && form == "late"; i++)
        measure(1);
    if (form == "sweep")
        sweep(rank);
    if (form == "printed_sweep" || form == "stored_sweep")
        sweep_alone(rank);
    if (form == "growing_data")
        grow_data();
    keep_count_otherwise(wanted);
    for (; factor > 0 && measure(repetitions) < wanted; repetitions *= factor)
        assert(repetitions < 1 << 24);
    printf("%ld\n", repetitions);
    MPI_Finalize();
}
