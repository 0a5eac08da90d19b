// State that the C++ runtime keeps out of sight. Rank 0 leaves it alone, and each other rank sets its own.
#include <cassert>
#include <clocale>
#include <cstdio>
#include <exception>
#include <memory_resource>
#include <mpi.h>
#include <random>
#include <sstream>

namespace {

template <int> [[noreturn]] void handler() {
    std::abort();
}

struct Comma : std::numpunct<char> {
    char do_decimal_point() const override {
        return ',';
    }
};

} // namespace

int main(int argc, char **argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    std::pmr::monotonic_buffer_resource pool;
    auto *usual = std::get_terminate(), *own = rank == 1 ? handler<1> : handler<2>;
    assert(usual != handler<1> && usual != handler<2>);
    if (rank > 0) {
        std::set_terminate(own);
        assert(std::set_new_handler(own) == nullptr);
        std::pmr::set_default_resource(&pool);
        std::locale::global(rank == 1 ? std::locale(std::locale(), new Comma) : std::locale("C.UTF-8"));
        MPI_Send(nullptr, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
    }
    for (int i = 1; rank == 0 && i < size; i++)
        MPI_Recv(nullptr, 0, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    std::ostringstream text;
    text << 0.5;
    assert(text.str() == (rank == 1 ? "0,5" : "0.5") && (MB_CUR_MAX > 1) == (rank > 1));
    assert(std::get_terminate() == (rank ? own : usual) && std::get_new_handler() == (rank ? own : nullptr));
    assert(std::pmr::get_default_resource() == (rank ? &pool : std::pmr::new_delete_resource()));
    std::printf("%u\n", std::random_device()());
    MPI_Finalize();
}
