"""Each rank is a process of its own, as far as the program can tell."""
from harness import BIN, BUILD, LIBDIR, SOURCE, Case, program

CXX_OUTPUT = ["caught 0 255", "caught 1 ff", "destroyed local 0", "destroyed local 1", "destroyed static 0",
              "destroyed static 1"]


class Host(Case):
    def test_state_is_private(self):
        for scenario in ("globals", "libc", "options", "children"):
            with self.subTest(scenario):
                self.assertEqual(self.report("run", "-n", 3, program("host_state"), scenario)["findings"], [])

    def test_large_globals_stay_private_as_more_of_them_are_used(self):
        printed = self.mpiverse("check", "-n", 4, program("host_state"), "growing_globals").stdout
        self.assertIn("verified: no error in 6 executions", printed)

    def test_streams_and_working_directories(self):
        done = self.mpiverse("run", "-n", 4, program("host_state"), "streams", input="hello\n")
        self.assertEqual(done.stdout.splitlines()[:2], ["3 read nothing", "0 read hello"])
        self.assertEqual(sorted(done.stdout.splitlines()[2:]), ["goodbye from 0", "goodbye from 3"])
        self.assertEqual((self.folder / "rank1/out").read_text(), "1 read nothing\ngoodbye from 1\n")
        self.assertEqual(len(list(self.folder.glob("rank?/mark"))), 4)

    def test_cxx_from_either_compiler(self):
        for compiler, flags in ((BIN / "mpiverse-c++", ["-fPIC"]), ("mpicxx.mpich", ["-O2"])):
            with self.subTest(compiler):
                self.call(compiler, *flags, SOURCE / "tests/programs/host_cxx.cpp", "-o", "cxx")
                self.assertEqual(sorted(self.mpiverse("run", "-n", 2, "./cxx").stdout.splitlines()), CXX_OUTPUT)

    def test_address_sanitizer(self):
        self.call(BIN / "mpiverse-c++", "-fsanitize=address", SOURCE / "tests/programs/host_cxx.cpp", "-o", "cxx")
        self.assertEqual(sorted(self.mpiverse("run", "-n", 2, "./cxx").stdout.splitlines()), CXX_OUTPUT)

    def test_a_program_started_by_itself_is_one_rank(self):
        done = self.call(program("host_state"), "identity", env={"LD_LIBRARY_PATH": str(BUILD / LIBDIR / "mpiverse")})
        self.assertEqual(done.stdout, "0: n0\n")

    def test_a_profiling_library_is_reached(self):
        self.write("tool.c", '#include <mpi.h>\n#include <stdio.h>\nint MPI_Finalize(void) { puts("tool"); return PMPI_Finalize(); }')
        self.call(BIN / "mpiverse-cc", "-shared", "-fPIC", "tool.c", "-o", "libtool.so")
        self.call(BIN / "mpiverse-cc", SOURCE / "examples/ring.c", "-L.", "-ltool", f"-Wl,-rpath,{self.folder}", "-o", "ring")
        self.assertEqual(self.mpiverse("run", "-n", 2, "./ring").stdout.count("tool\n"), 2)

    def test_own_operator_new_and_a_handler_that_throws(self):
        self.write("own.cpp", """#include <mpi.h>
            #include <cstdio>
            #include <unistd.h>
            static int allocations;
            void *operator new(std::size_t bytes) { alignas(16) static char room[64]; allocations += bytes > 0; return room; }
            void operator delete(void *) noexcept {}
            static void raise(MPI_Comm *, int *code, ...) { throw *code; }
            int main() {
                int rank;
                MPI_Errhandler handler;
                MPI_Init(0, 0);
                MPI_Comm_rank(MPI_COMM_WORLD, &rank);
                MPI_Comm_create_errhandler(raise, &handler);
                MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
                try { MPI_Send(0, -1, MPI_INT, 0, 0, MPI_COMM_WORLD); } catch (int) { while (rank && MPI_Wtime() < 1) {} }
                MPI_Barrier(MPI_COMM_WORLD);
                std::printf("%d %.1f\\n", allocations, MPI_Wtime());
                MPI_Finalize();
            }""")
        self.call(BIN / "mpiverse-c++", "own.cpp", "-o", "own")
        self.assertEqual(self.mpiverse("run", "-n", 2, "./own").stdout, "0 1.0\n0 1.0\n")

    def test_files_with_buffers_of_the_program_and_an_exit_inside_the_c_library(self):
        done = self.mpiverse("run", "-n", 2, program("host_state"), "files", status=7)
        self.assertIn("rank 0 exits with status 7", done.stderr)
        for rank in range(2):
            self.assertEqual((self.folder / f"buffered{rank}").read_text(), f"rank {rank}")
            self.assertEqual((self.folder / f"out{rank}").read_text(), f"rank {rank}")
