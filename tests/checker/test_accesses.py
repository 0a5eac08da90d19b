"""`mpiverse-cc --check-accesses`: plain loads and stores that race with MPI."""
import os
import shutil
import unittest

from harness import BIN, SOURCE, Case, marked_lines, program

ACCESSES = SOURCE / "tests/programs/accesses.c"

READS_EARLY = """
#include <mpi.h>
int peek(const int *);
int main(int argc, char **argv) {
    int value = 0;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Iallreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
    int seen = peek(&value);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return MPI_Finalize() + seen;
}
"""
PEEK = "int peek(const int *at) { return *at; }\n"


def lines_of(finding):
    return tuple(location["line"] for location in finding["locations"])


class Accesses(Case):
    def findings(self, binary, scenario):
        return self.report("check", "-n", 2, "--keep-going", binary, scenario, status=1)["findings"]

    def assert_exact(self, binary):
        expected = [(line, *marked_lines("accesses.c", start))
                    for mark, start in (("races with the receive", "receives"), ("races with the send", "sends"))
                    for line in marked_lines("accesses.c", mark)]
        findings = self.findings(binary, "races")
        self.assertEqual(sorted(lines_of(finding)[:2] for finding in findings), expected)
        self.assertEqual({finding["kind"] for finding in findings}, {"buffer-race"})
        self.assertEqual(len(self.findings(binary, "changes_in_a_loop")), 1)
        self.assertEqual(self.report("check", "-n", 2, binary, "behaves")["findings"], [])

    def test_a_library_that_calls_memcpy_without_a_symbol_version(self):
        self.write("copy.c", "#include <string.h>\nvoid copy(char *to, int n) { memcpy(to, to + n, n); }\n")
        self.call("cc", "-shared", "-fPIC", "-nostdlib", "copy.c", "-o", "libcopy.so")
        self.call(BIN / "mpiverse-cc", "--check-accesses", "-g", ACCESSES, "-o", "p", "-Wl,--no-as-needed",
                  self.folder / "libcopy.so")
        self.assert_exact("./p")

    def test_gcc_in_one_step(self):
        self.call(BIN / "mpiverse-cc", "--check-accesses", "-g", "-O2", "-Wall", "-Werror", ACCESSES, "-o", "p")
        self.assert_exact("./p")
        self.assertEqual(self.report("run", "-n", 2, "./p", "changes_in_a_loop")["findings"], [])
        if shutil.which("mpiexec.mpich"):
            self.call("mpiexec.mpich", "-n", 1, "./p", "behaves")

    @unittest.skipUnless(shutil.which("clang"), "needs clang")
    def test_clang_in_two_steps(self):
        for step in (["-g", "-O2", "-c", ACCESSES], ["accesses.o", "-o", "p"]):
            self.call(BIN / "mpiverse-cc", "--check-accesses", "-Werror", *step,
                      env={**os.environ, "MPIVERSE_CC": "clang"})
        self.assert_exact("./p")

    def assert_reads_early(self, binary):
        (finding,) = self.report("check", "-n", 2, binary, status=1)["findings"]
        self.assertEqual((finding["message"], lines_of(finding)),
                         ("rank 0 loads from a receive buffer while it is in flight", (1, 8, 5)))

    def test_cxx_with_a_shared_library(self):
        compiler = (BIN / "mpiverse-c++", "--check-accesses", "-g")
        self.call(*compiler, "-shared", "-fPIC", self.write("peek.cpp", PEEK), "-o", self.folder / "peek.so")
        self.call(*compiler, self.write("main.cpp", READS_EARLY), self.folder / "peek.so", "-o", "p")
        self.assert_reads_early("./p")
        self.assertIn("main.cpp:9", self.printed.stdout)

    def test_cmake_finds_the_flags(self):
        self.write("main.c", READS_EARLY)
        self.write("peek.c", PEEK)
        self.write("CMakeLists.txt", """
            cmake_minimum_required(VERSION 3.10)
            project(early C)
            find_package(MPI REQUIRED)
            add_executable(p main.c peek.c)
            target_link_libraries(p MPI::MPI_C)""")
        for name, flags in (("CMAKE", "CMAKE_C_FLAGS"), ("MPI", "MPI_COMPILER_FLAGS")):
            self.call("cmake", "-B", name, "-DCMAKE_BUILD_TYPE=Debug", f"-D{name}_C_COMPILER={BIN}/mpiverse-cc",
                      f"-D{flags}=--check-accesses")
            self.call("cmake", "--build", name)
            self.assert_reads_early(f"{name}/p")

    def test_only_shared_blocks_may_change_in_flight(self):
        (finding,) = self.findings(program("accesses"), "has_shared_memory")
        self.assertEqual([lines_of(finding)[0]], marked_lines("accesses.c", "is changed"))


class WindowAccesses(Case):
    def findings(self, binary, *scenario, status):
        findings = self.report("check", "-n", 2, "--keep-going", binary, *scenario, status=status)["findings"]
        return [(finding["kind"], sorted(lines_of(finding))) for finding in findings]

    def check_with(self, compiler):
        def lines(*marks):
            return [line for mark in marks for line in marked_lines("window_accesses.c", mark)]

        self.call(BIN / "mpiverse-cc", "--check-accesses", "-g", "-O1", SOURCE / "tests/programs/window_accesses.c",
                  "-o", "p", env={**os.environ, "MPIVERSE_CC": compiler})
        for scenario in (("loop_meets_put", 0), ("loop_meets_put", 1), ("old_loop_meets_put",)):
            self.assertEqual(self.findings("./p", *scenario, status=1), [("rma-race", lines("puts", "loads"))])
        self.assertEqual(self.findings("./p", "shares_unordered", status=1), [("rma-race", lines("both store") * 2)])
        self.assertEqual(self.findings("./p", "behaves", status=0), [])
        for scenario in ("polls_shared_flag", "polls_for_put"):
            self.assertEqual(self.findings("./p", scenario, status=0), [])
        for setter in (0, 1):
            self.assertEqual(self.findings("./p", "spins", setter, status=0), [])

    def test_gcc(self):
        self.check_with("cc")

    @unittest.skipUnless(shutil.which("clang"), "needs clang")
    def test_clang(self):
        self.check_with("clang")

    def test_window_beyond_its_block(self):
        binary = program("window_accesses")
        [overstated] = self.findings(binary, "exposes_short_block", 0, status=1)
        self.assertEqual(overstated[0], "buffer-bounds")
        self.assertEqual(self.findings(binary, "exposes_short_block", 1, status=1),
                         [overstated, ("mpi-error", marked_lines("window_accesses.c", "puts"))])
