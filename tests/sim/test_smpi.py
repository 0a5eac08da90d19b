"""Programs written for SMPI. The default hosts compute 1 Gflop/s."""
from harness import BIN, SOURCE, Case, by_rank, program


class Smpi(Case):
    def printed_by(self, *words):
        return by_rank(self.mpiverse("run", *words).stdout)[0][0]

    def test_each_header_has_the_macros_in_c_and_cxx(self):
        for header in ("mpi.h", "smpi.h", "smpi/smpi.h", "smpi/mpi.h"):
            for compiler, name in (("mpiverse-cc", "p.c"), ("mpiverse-c++", "p.cpp")):
                self.write(name, f"#include <{header}>\n" + """int main(void) {
                    MPI_Init(0, 0);
                    SMPI_SHARED_FREE(SMPI_SHARED_MALLOC(8));
                    SMPI_SAMPLE_GLOBAL(int i = 0, i < 9, i++, 3, 0.1) {}
                    smpi_execute_flops(1e9);
                    return MPI_Finalize();
                }""")
                self.call(BIN / compiler, "-Wall", "-Wextra", "-pedantic", "-Werror", name, "-o", "p")
                self.assertEqual(self.report("run", "./p")["simulated_seconds"], 1)

    def test_only_smpi_execute_and_delays_are_in_seconds_of_this_machine(self):
        self.assertEqual(float(self.printed_by(program("smpi"), "executes")), 1 + 2 + 4 + 8 + 16 + 32)
        self.assertEqual(float(self.printed_by("--cfg=smpi/host-speed:2Gf", program("smpi"), "executes")),
                         1 + 2 + 4 + 2 * 8 + 16 + 2 * 32)

    def test_a_run_skips_what_is_sampled_and_a_check_does_not(self):
        self.assertEqual(self.printed_by("-n", 2, program("smpi"), "samples"), "10 5 20 11")
        report = self.report("check", "-n", 2, "--outcomes", program("smpi"), "samples")
        self.assertIn("800 800 800 16", str(report) + self.printed.stdout)

    def test_samples_stand_for_the_whole_loop_if_computation_is_measured(self):
        self.assertEqual(float(self.printed_by(program("smpi"), "samples_a_long_loop")), 0)
        self.assertGreater(
            float(self.printed_by("--cfg=smpi/simulate-computation:yes", program("smpi"), "samples_a_long_loop")), 10)

    def test_smpi_agrees(self):
        self.write("p.xml", '<?xml version="1.0"?>\n<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">\n'
                   '<platform version="4.1"><cluster id="c" prefix="n" suffix="" radical="0-1" speed="1Gf" '
                   'bw="10Gbps" lat="20us"/></platform>')
        self.call("smpicc", "-I", SOURCE, SOURCE / "tests/programs/smpi.c", "-o", "theirs")
        flags = ["-np", 2, "-platform", "p.xml", "--cfg=smpi/simulate-computation:no", "--cfg=smpi/host-speed:3Gf"]
        for scenario in ("executes", "samples", "shares"):
            self.assertEqual(by_rank(self.call("smpirun", *flags, "./theirs", scenario).stdout),
                             by_rank(self.mpiverse("run", *flags, program("smpi"), scenario).stdout))

    def test_the_binary_runs_on_real_mpich(self):
        self.needs("mpiexec.mpich")
        self.assertEqual(self.call(program("smpi"), "samples").stdout, "0: 400 400 400 8\n")
        self.assertEqual(self.call(program("smpi"), "shares").stdout, "0: 42\n")

    def test_shared_memory_stays_small(self):
        self.mpiverse("run", "-n", 4, program("smpi"), "stays_small")
        self.mpiverse("check", "-n", 2, program("smpi"), "stays_small")

    def test_each_execution_starts_with_clear_memory_and_no_false_race(self):
        self.assertEqual(self.report("check", "-n", 3, program("smpi"), "races")["executions"], 6)

    def test_shared_memory_is_part_of_the_state_of_a_poll(self):
        report = self.report("check", "-n", 2, program("smpi"), "counts_misses", status=1)
        self.assertEqual(report["findings"][0]["kind"], "assertion")

    def test_misuse_is_reported(self):
        for scenario, phrase in (("frees_twice", "twice"), ("shares_beyond_the_end", "beyond the block")):
            for command in ("run", "check"):
                self.assertIn(phrase, self.report(command, "-n", 1, program("smpi"), scenario,
                                                  status=1)["findings"][0]["message"])
