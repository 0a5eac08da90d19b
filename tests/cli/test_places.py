"""A finding within a system header or a library is placed at the program's line that has led there."""
import json

from harness import BIN, Case

# The directive makes it a header of the system's.
HEADER = r"""
#line 1 "/usr/include/toolbox.h"
#include <assert.h>
#include <mpi.h>
LINKAGE void take(int source, int room) {
    int values[room];
    MPI_Recv(values, 1, MPI_INT, source, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}
LINKAGE void begin(MPI_Request *request) {
    MPI_Irecv(0, 0, MPI_INT, 0, 1, MPI_COMM_WORLD, request);
}
LINKAGE void insist(int truth) {
    assert(truth);
}
LINKAGE void poke(int *volatile cell) {
    *cell = 1;
}
LINKAGE void ask(int *size) {
    MPI_Comm_size(MPI_COMM_NULL, size);
}
LINKAGE void copy(MPI_Comm *comm) {
    MPI_Comm_dup(MPI_COMM_WORLD, comm);
}
"""
PROTOTYPES = "void take(int, int), begin(MPI_Request *), insist(int), poke(int *), ask(int *), copy(MPI_Comm *);"
MAIN = r"""#include <mpi.h>
#include "toolbox.h"
int main(int argc, char **argv) {
    MPI_Request request;
    MPI_Comm comm;
    char wanted = argv[1][0];
    MPI_Init(&argc, &argv);
    for (int room = 1; room < 50; room += 7)
        take(MPI_PROC_NULL, room);
    if (wanted == 't') take(0, 8);
    if (wanted == 'b') begin(&request);
    if (wanted == 'b') MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (wanted == 'i') insist(argc == 1);
    if (wanted == 'p') poke(0);
    if (wanted == 'c') copy(&comm);
    if (wanted == 'a') ask(&argc);
    return MPI_Finalize();
}
"""
LINES = {"take": [10], "begin": [12, 11], "insist": [13], "poke": [14], "copy": [15], "ask": [16]}
CONTAINERS = r"""#include <algorithm>
#include <mpi.h>
#include <vector>
int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    std::vector<int> values(2), *volatile none = nullptr;
    auto peek = [&]() __attribute__((noinline)) { return none->size(); };
    if (argv[1][0] == 'a') values.at(argc + 5) = 1;
    if (argv[1][0] == 'l') values[0] = peek();
    if (argv[1][0] == 'i') values[argc + 5] = 1;
    return MPI_Finalize() + values[0];
}
"""


class Places(Case):
    def places(self, command, *words):
        """Of the one finding, without those that only give context."""
        (self.finding,) = self.report(command, *words, status=None)["findings"]
        return [(at["file"], at["line"]) for at in self.finding["locations"]
                if not at["text"].startswith(("last called", "still holds"))]

    def assert_placed(self, commands=("check", "run"), scenarios=("take", "begin", "insist", "poke", "ask")):
        for scenario in scenarios:
            for command in commands:
                with self.subTest(command=command, scenario=scenario):
                    self.assertEqual(self.places(command, "-n", 1, "./main", scenario),
                                     [("main.c", line) for line in LINES[scenario]])

    def build_with_header(self, compiler, *flags):
        self.write("toolbox.h", HEADER)
        self.call(BIN / compiler, "-g", *flags, self.write("main.c", MAIN), "-o", "main")

    def test_a_header_that_is_inlined(self):
        self.build_with_header("mpiverse-cc", "-O1", "-DLINKAGE=static inline __attribute__((always_inline))")
        self.assert_placed()

    def test_a_header_that_is_not_inlined(self):
        self.build_with_header("mpiverse-cc", "-DLINKAGE=static")
        self.assert_placed()
        self.assertEqual(self.places("check", "-n", 1, "--sarif", "r.sarif", "./main", "take"), [("main.c", 10)])
        inside = self.finding["locations"][0]["inside"]
        self.assertEqual((inside["file"], inside["line"]), ("/usr/include/toolbox.h", 5))
        self.assertIn("inside /usr/include/toolbox.h:5", self.printed.stdout)
        (result,) = json.loads((self.folder / "r.sarif").read_text())["runs"][0]["results"]
        self.assertEqual(result["locations"][0]["physicalLocation"]["region"], {"startLine": 10})
        self.assertEqual(self.places("replay", self.finding["schedule"]), [("main.c", 10)])

    def test_a_warning_from_a_header_of_cxx(self):
        self.build_with_header("mpiverse-c++", "-Wl,--no-as-needed", "-DLINKAGE=inline")
        self.assert_placed(["check"], ["copy", "take"])

    def test_a_library_with_and_without_debug_information(self):
        self.write("toolbox.h", PROTOTYPES)
        for debugging in ("-g", "-s"):
            source = self.write("toolbox.c", HEADER.replace("#line", "//"))
            self.call(BIN / "mpiverse-cc", debugging, "-shared", "-fPIC", "-DLINKAGE=", source, "-o", "libtoolbox.so")
            if debugging == "-g":
                self.write("main.c", MAIN)
                self.call(BIN / "mpiverse-cc", "-g", "main.c", self.folder / "libtoolbox.so", "-o", "main")
                self.assertEqual(self.places("check", "-n", 1, "./main", "take"), [("toolbox.c", 7)])  # one's own
            source.unlink()
            self.assert_placed()
            self.assert_placed(["check"], ["copy"])

    def test_templates_of_the_standard_library(self):
        self.write("main.cpp", CONTAINERS)
        for level in ("-O0", "-O1"):
            self.call(BIN / "mpiverse-c++", "-g", level, "-D_GLIBCXX_ASSERTIONS", "main.cpp", "-o", "main")
            for scenario, line in (("at", 8), ("lambda", 7), ("index", 10)):
                with self.subTest(level=level, scenario=scenario):
                    self.assertEqual(self.places("check", "-n", 1, "./main", scenario), [("main.cpp", line)])
