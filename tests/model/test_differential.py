"""One binary on mpiverse and on real MPICH must print the same, rank by rank."""
from harness import BIN, SOURCE, Case, by_rank, program


class AgainstMpich(Case):
    def compare(self, binary, ranks, scenario="all"):
        hosts = self.write("hosts", f"one:{ranks}\n")
        real = by_rank(self.call("mpiexec.mpich", "-n", ranks, binary, scenario).stdout)
        self.assertEqual(len(real), ranks)
        self.assertEqual(by_rank(self.mpiverse("run", "-hostfile", hosts, binary, scenario).stdout), real)

    def test_point_to_point(self):
        self.compare(program("point_to_point"), 2)

    def test_collectives(self):
        self.compare(program("collectives"), 3)

    def test_groups_and_communicators(self):
        self.compare(program("communicators"), 5)

    def test_errors(self):
        self.compare(program("errors"), 2, "portable")

    def test_a_binary_that_mpich_has_built(self):
        self.call("mpicc.mpich", "-I", SOURCE, SOURCE / "tests/programs/point_to_point.c", "-o", "theirs", "-no-pie")
        self.compare("./theirs", 2)

    def test_declared_computation_in_position_dependent_code(self):
        source = self.write("p.c", "#include <mpi.h>\n#include <mpiverse.h>\n"
                                   "int main(void) { MPI_Init(0, 0); mpiverse_compute(1e9); return MPI_Finalize(); }")
        self.call(BIN / "mpiverse-cc", "-fno-pie", "-no-pie", source, "-o", "p")
        self.call("mpiexec.mpich", "-n", 1, "./p")
        self.assertGreater(self.report("run", "./p")["simulated_seconds"], 0.01)
