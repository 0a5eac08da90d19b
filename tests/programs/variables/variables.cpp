// As variables.c, for C++.
#include <array>
#include <complex>
#include <cstdlib>
#include <memory>
#include <mpi.h>
#include <vector>

#define SEND(buffer, count, type) \
    (MPI_Send_init(buffer, count, type, 0, 0, MPI_COMM_SELF, &request), MPI_Request_free(&request))

static MPI_Request request;

// Or a sanitized mpiverse would leave the vectors to the sanitizer's allocator.
__attribute__((noinline)) void *operator new(std::size_t bytes) {
    return malloc(bytes);
}

__attribute__((noinline)) void operator delete(void *block) noexcept {
    free(block);
}

__attribute__((noinline)) void operator delete(void *block, std::size_t) noexcept {
    free(block);
}

struct Shape {
    virtual ~Shape() = default;
    int corners = 0;
};

struct Mesh : Shape {
    std::vector<long> cells = std::vector<long>(3);
    bool is_refined = false;
    double width = 0;

    __attribute__((noinline)) void share() {
        SEND(&corners, 1, MPI_INT);
        SEND(&width, 1, MPI_DOUBLE);
        SEND(&is_refined, 1, MPI_INT);  /* type mesh */
        SEND(cells.data(), 3, MPI_INT); /* type this->cells */
        SEND(cells.data(), 3, MPI_LONG);
    }
};

template <class T> __attribute__((noinline)) static void send(T *values, MPI_Datatype type) {
    SEND(values, 2, type);
}

// GCC keeps one body for int and float.
template <class T> __attribute__((noinline)) static void send_new(MPI_Datatype type) {
    T *values = static_cast<T *>(calloc(2, sizeof(T)));
    SEND(values, 2, type);
    free(values);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    Mesh mesh;
    std::vector<double> values(4 * static_cast<size_t>(argc));
    std::vector<std::complex<float>> waves(2);
    std::array<int, 3> sizes{};
    mesh.share();
    SEND(values.data(), 4, MPI_DOUBLE);
    SEND(values.data(), 5, MPI_DOUBLE); /* bounds values */
    SEND(values.data(), 4, MPI_FLOAT);  /* type values */
    SEND(waves.data(), 2, MPI_CXX_FLOAT_COMPLEX);
    SEND(waves.data(), 4, MPI_FLOAT);
    SEND(sizes.data(), 4, MPI_INT); /* bounds sizes */
    send(values.data(), MPI_DOUBLE);
    send(mesh.cells.data(), MPI_LONG);
    send_new<int>(MPI_INT);
    send_new<float>(MPI_FLOAT);
    std::make_unique<long[]>(9).reset();
    auto owned = std::make_unique<double[]>(9);
    asm volatile("" : : "r"(&owned) : "memory"); // or the optimiser would drop it
    SEND(owned.get(), 9, MPI_FLOAT);             /* type owned */
    return MPI_Finalize();
}
