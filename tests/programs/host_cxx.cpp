// Static objects, stream formats and exceptions in flight belong to one rank.
#include <mpi.h>

#include <iostream>
#include <stdexcept>
#include <string>

namespace {

class Witness {
  public:
    Witness() = default;
    Witness(const Witness &) = delete;
    Witness &operator=(const Witness &) = delete;
    ~Witness() {
        std::cout << "destroyed " << name << '\n';
    }
    std::string name;
};

Witness witness;
thread_local Witness local_witness;

} // namespace

int main(int argc, char **argv) {
    int rank = 0;
    std::ios::sync_with_stdio(false);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    witness.name = "static " + std::to_string(rank);
    local_witness.name = "local " + std::to_string(rank);
    if (rank == 1)
        std::cout << std::hex;
    try {
        throw std::runtime_error(std::to_string(rank));
    } catch (const std::exception &) {
        MPI_Barrier(MPI_COMM_WORLD);
        try {
            throw;
        } catch (const std::exception &again) {
            std::cout << "caught " << again.what() << ' ' << 255 << '\n';
        }
    }
    MPI_Finalize();
}
