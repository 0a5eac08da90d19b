"""Each rank is a process of its own, as far as the program can tell."""
from harness import BIN, BUILD, SOURCE, Case, program

CXX_OUTPUT = ["caught 0 255", "caught 1 ff", "destroyed local 0", "destroyed local 1", "destroyed static 0",
              "destroyed static 1"]


class Host(Case):
    def test_state_is_private(self):
        for scenario in ("globals", "libc", "options", "children"):
            with self.subTest(scenario):
                self.assertEqual(self.report("run", "-n", 3, program("host_state"), scenario)["findings"], [])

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
        done = self.call(program("host_state"), "identity", env={"LD_LIBRARY_PATH": str(BUILD / "lib/mpiverse")})
        self.assertEqual(done.stdout, "0: n0\n")
