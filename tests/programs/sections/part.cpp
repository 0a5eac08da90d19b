// Built once for each value of PART. It has its own operator new, which the C++ runtime must use too.
#include <cstdlib>
#include <iostream>
#include <mpi.h>
#include <stdexcept>
#include <string>

#ifndef PART
#define PART 0
#endif

static int allocations;

void *operator new(std::size_t bytes) {
    allocations++;
    return std::malloc(bytes);
}

void operator delete(void *block) noexcept {
    std::free(block);
}

void operator delete(void *block, std::size_t) noexcept {
    std::free(block);
}

struct Failure : std::runtime_error {
    using std::runtime_error::runtime_error;
    const char *what() const noexcept override {
        return PART ? "one" : "zero";
    }
};

struct Waits {
    ~Waits() {
        MPI_Barrier(MPI_COMM_WORLD);
    }
};

static thread_local std::string name = PART ? "second" : "first";

int main(int argc, char **argv) { // NOLINT(bugprone-exception-escape): one is meant to
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 1)
        std::cout << std::hex;
    int before = allocations;
    try {
        Waits while_unwinding;
        throw Failure("allocated by the runtime");
    } catch (const std::exception &caught) {
        bool is_whole = allocations > before && std::cerr.tie() == &std::cout;
        std::cout << rank << ": " << name << ' ' << caught.what() << ' ' << 255 << ' ' << is_whole << std::endl;
    }
    if (argc > 1)
        throw Failure("uncaught"); /* throws */
    return MPI_Finalize();
}
