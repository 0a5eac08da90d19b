"""Scripts, env and taskset in front of the program."""
import os
import sys

from harness import BIN, Case

PROGRAM = r"""#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
int main(void) {
    int rank, size, word = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (getenv("STUCK"))
        MPI_Recv(&word, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 0)
        printf("%d %s\n", size, getenv("WORD"));
    return MPI_Finalize();
}
"""


class Fronts(Case):
    def setUp(self):
        super().setUp()
        self.call(BIN / "mpiverse-cc", "-g", self.write("app.c", PROGRAM), "-o", "app")

    def script(self, text, name="launch"):
        self.write(name, text).chmod(0o755)
        return f"./{name}"

    def test_each_kind_starts_the_program_once(self):
        (self.folder / "inner").mkdir()
        self.write("launch.py", "import os, sys\nos.execve(sys.argv[1], sys.argv[1:], dict(os.environ, WORD='set'))\n")
        core = min(os.sched_getaffinity(0))
        for command in (
            ["env", "WORD=set", "./app"],
            ["taskset", "-c", core, "env", "WORD=set", "./app"],
            ["sh", "-c", "WORD=set ./app"],
            [sys.executable, "launch.py", "./app"],
            [self.script('#!/bin/sh\nexport WORD=set\nexec "$@"\n'), "./app"],
            [self.script('#!/bin/bash\nexec 3>log 4>&1 5>&1 6>&1\nWORD=$(echo set) "$@"\n', "no_exec"), "./app"],
            [self.script('#!/bin/sh\ncd inner\nname=ap\nWORD=set "../${name}p"\n', "computed")],
        ):
            with self.subTest(command):
                self.assertEqual(self.mpiverse("run", "-np", 3, *command).stdout, "3 set\n")

    def test_a_finding_has_its_line_and_replays(self):
        for command in (["env", "STUCK=1", "./app"], [self.script("#!/bin/sh\nSTUCK=1 ./app\necho over >&2\n")]):
            finding = self.report("check", "-np", 2, *command, status=1)["findings"][0]
            self.assertEqual((finding["kind"], finding["locations"][0]["line"]), ("deadlock", 10))
            self.assertRegex(finding["schedule"], r"^app\b")
            self.assertEqual(self.report("replay", finding["schedule"], status=1)["findings"][0]["kind"], "deadlock")

    def test_a_wrapper_goes_between_the_front_and_the_program(self):
        printed = self.mpiverse("run", "-wrapper", "env WORD=inner", "env", "WORD=outer", "./app").stdout
        self.assertEqual(printed, "1 inner\n")

    def test_what_cannot_be_done_is_refused(self):
        self.assert_refused(["run", self.script("#!/bin/sh\ntrue\n")], "has started no MPI program")
        self.assert_refused(["run", self.script('#!/bin/sh\nexec "$@" >log.$PMI_RANK\n'), "./app"], "$PMI_RANK")
        self.assert_refused(["run", "-np", 1, "env", "./app", ":", "-np", 1, "./app"], "a job of one program")
        twice = self.mpiverse("run", self.script('#!/bin/sh\n"$@"\n"$@"\n'), "./app", status=2)
        self.assertIn("more than once", twice.stderr)
