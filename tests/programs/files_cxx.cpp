/* C++'s streams and std::filesystem. "data" holds 64 bytes at the start. With an argument, ranks race. */
#include <cassert>
#include <filesystem>
#include <fstream>
#include <mpi.h>

namespace fs = std::filesystem;

static void update_record(int index) {
    char record[8];
    std::fstream file("data", std::ios::in | std::ios::out | std::ios::binary);
    assert(file.seekg(8L * index).read(record, sizeof record)); /* races */
    record[0] = static_cast<char>('0' + index - 1);
    assert(file.seekp(8L * index).write(record, sizeof record).flush()); /* races */
}

/* The buffer holds all of the file, but only so many bytes are taken from it. */
static void read_start(int bytes) {
    std::ifstream file("data");
    for (int i = 0; i < bytes; i++)
        file.get(); /* races */
}

static void work(int rank, const std::string &fault) {
    update_record(fault == "races" ? 1 : 1 + rank);
    read_start(fault == "reads_on" ? 9 : 8);
    fs::create_directories("out/parts");
    std::ofstream("out/parts/" + std::to_string(rank)) << rank;
    std::ofstream("log", std::ios::app) << "line\n";
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank > 0)
        return;
    fs::copy("out", "backup", fs::copy_options::recursive);
    fs::resize_file("backup/parts/0", 0);
    assert(fs::remove_all("out") == 5 && fs::canonical("backup") == fs::current_path() / "backup");
}

int main(int argc, char **argv) try {
    int rank, sender;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; rank == 0 && i < 2; i++)
        MPI_Recv(&sender, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank > 0)
        MPI_Send(&rank, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    work(rank, argc > 1 ? argv[1] : "");
    return MPI_Finalize();
} catch (...) {
    return 1;
}
