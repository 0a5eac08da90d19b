"""Spawning, ports and names."""
import shutil

from harness import BIN, SANITIZED, SOURCE, Case, by_rank, marked_lines, program

PROGRAM = program("spawning")
# The ranks, and the executions that a search needs.
RIGHT = {"farm": (2, 6), "merge": (2, 1), "nested": (1, 8), "in_turn": (3, 2), "multiple": (1, None), "missing": (2, 1),
         "clients": (4, 6), "named": (3, None), "outlives": (1, 1)}
FAULTS = [
    (2, "farm", 1, "assertion", "first != 4"),
    (1, "both_receive", 0, "deadlock", "a message that rank 1 does not send"),
    (2, "merge", 1, "collective-mismatch", "rank 2 calls MPI_Barrier"),
    (3, "in_turn", 1, "assertion", "first == size"),
    (1, "multiple", 1, "assertion", "codes[3]"),
    (2, "missing", 1, "mpi-error", 'MPI_ERR_SPAWN: there is no executable file "./nothing"'),
    (3, "clients", 1, "assertion", "number == i"),
    (3, "clients", 2, "deadlock", "a client that does not connect"),
    (3, "clients", 3, "mpi-error", "MPI_ERR_PORT"),
    (2, "named", 2, "mpi-error", "MPI_ERR_NAME"),
    (2, "named", 3, "deadlock", "a client that does not connect"),
]
CHILD = """
#include <assert.h>
#include <mpi.h>
#include <unistd.h>
int count(void);
static LOCAL int fresh = 7;
static int constructed;
__attribute__((constructor)) static void construct(void) { constructed++; }
int main(int argc, char **argv) {
    MPI_Comm parent;
    int rank;
    assert(fresh++ == 7 && count() == 1 && constructed == 1 && getopt(argc, argv, "x") == 'x' && optind == 2);
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&parent);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Send(&(int){1 << rank}, 1, MPI_INT, 0, 0, parent);
    MPI_Comm_disconnect(&parent);
    assert(fresh == 8 && count() == 2);
    return MPI_Finalize();
}
"""


class Spawning(Case):
    def test_right_programs(self):
        for scenario, (ranks, executions) in RIGHT.items():
            with self.subTest(scenario):
                self.assertEqual(self.report("run", "-np", ranks, PROGRAM, scenario, 0)["findings"], [])
                report = self.report("check", "-np", ranks, PROGRAM, scenario, 0)
                self.assertEqual((report["verdict"], report["findings"]), ("verified", []))
                self.assertEqual(report["executions"], executions or report["executions"])

    def test_faults_are_found_and_replayed(self):
        for ranks, scenario, fault, kind, words in FAULTS:
            with self.subTest(scenario=scenario, fault=fault):
                [finding] = self.report("check", "-np", ranks, PROGRAM, scenario, fault, status=1)["findings"]
                self.assertEqual(finding["kind"], kind)
                self.assertIn(words, finding["message"])
                replayed = self.mpiverse("replay", finding["schedule"], status=1)
                self.assertIn(finding["message"], replayed.stdout + replayed.stderr)

    def test_leaks(self):
        for scenario, fault, words in (("merge", 2, "never frees a communicator"), ("clients", 4, "never closes a port")):
            [finding] = self.report("check", "-np", 2, PROGRAM, scenario, fault)["findings"]
            self.assertIn(words, finding["message"])

    def test_a_finding_says_where_a_process_has_come_from(self):
        [finding] = self.report("check", "-np", 1, PROGRAM, "nested", 1, status=1)["findings"]
        spawns = [place for place in finding["locations"] if place["call"] == "MPI_Comm_spawn"]
        parent = spawns[0]["rank"]
        self.assertEqual(finding["locations"][0]["spawned"], {"by": parent, "world_rank": 1})
        self.assertEqual([(place["rank"], [place["line"]]) for place in spawns],
                         [(rank, marked_lines("spawning.c", "spawn")) for rank in (parent, 0)])
        self.assertIn(f"(child 1 of rank {parent}) fails the assertion", self.printed.stdout + self.printed.stderr)

    def test_commands_hosts_and_the_universe(self):
        said = by_rank(self.mpiverse("run", "-np", 1, PROGRAM, "multiple", 0).stdout)
        self.assertEqual(said, {0: ["0 0 n1 0 5"], 1: ["0 0 n2 0 5"], 2: ["1 00 n0 1 5"], 3: ["1 00 n0 1 5"]})
        hosts = self.write("hosts", "n0:2\nfar:7\n")
        said = by_rank(self.mpiverse("run", "-np", 1, "-hostfile", hosts, PROGRAM, "multiple", 0).stdout)
        self.assertEqual(said[0] + said[1], ["0 0 n0 0 9", "0 0 far 0 9"])
        self.assertIn("0: 0 0 n1 0 3", self.mpiverse("run", "-np", 1, "-usize", 3, PROGRAM, "multiple", 0).stdout)
        self.assert_refused(["run", "-np", 2, "-usize", 1, PROGRAM], "-usize")

    def test_finalize_waits_only_for_those_that_are_connected(self):
        for fault, lines in ((0, ["ends", "wakes"]), (1, ["wakes", "ends"])):
            self.assertEqual(by_rank(self.mpiverse("run", "-np", 1, PROGRAM, "outlives", fault).stdout), {0: lines})

    def test_the_certificate_steps_aside(self):
        self.assertEqual(self.report("check", "-np", 1, PROGRAM, "nested", 0)["states"], 0)

    def test_open_mpis_interface(self):
        self.call("mpicc.openmpi", SOURCE / "tests/programs/spawning.c", "-o", "other")
        for scenario in ("farm", "multiple", "missing", "named"):
            with self.subTest(scenario):
                self.mpiverse("run", "-np", 2, "./other", scenario, 0)


class Commands(Case):
    def spawn(self, command, *words, status=0):
        return self.report(command, "-np", 1, PROGRAM, "command", 0, *words, status=status)

    def build(self, *flags):
        (self.folder / "lib").mkdir(exist_ok=True)
        library = self.write("count.c", "static int calls;\nint count(void) { return ++calls; }\n")
        self.call(BIN / "mpiverse-cc", "-shared", "-fPIC", library, "-o", "lib/libcount.so")
        self.call(BIN / "mpiverse-cc", self.write("child.c", CHILD), "-o", "child", "-Llib", "-lcount",
                  "-Wl,-rpath,$ORIGIN/lib", *flags)

    def test_another_executable(self):
        for flags in (["-DLOCAL="], ["-DLOCAL=", "-no-pie", "-s"], ["-DLOCAL=_Thread_local"]):
            with self.subTest(flags):
                if SANITIZED and "-DLOCAL=" not in flags:
                    self.skipTest("the sanitizer's thread-local variables are in the way")
                self.build(*flags)
                self.assertEqual(self.spawn("run", "./child", "-x")["findings"], [])
                self.assertEqual(self.spawn("check", "child", "-x")["executions"], 6)

    def test_scripts(self):
        self.write("one", f'#!/bin/sh\n# a front\nexec {PROGRAM} "$@"\n').chmod(0o755)
        self.write("two", f"#!/bin/sh\ncd /\n{PROGRAM} farm\n").chmod(0o755)
        self.assertEqual(self.spawn("run", "./one", "farm")["findings"], [])
        self.assertEqual(self.spawn("run", "env", "A=1", PROGRAM, "farm")["findings"], [])
        self.assertEqual(self.spawn("run", "./two", status=3)["findings"][0]["kind"], "unsupported")

    def test_what_cannot_be_a_child(self):
        self.assertIn("without calling MPI_Init", self.spawn("check", "true", status=1)["findings"][0]["message"])
        self.build("-DLOCAL=")
        self.write("short", (self.folder / "child").read_bytes()[:2000]).chmod(0o755)
        self.assertIn("damaged", self.spawn("run", "./short", status=3)["findings"][0]["message"])
        shutil.rmtree(self.folder / "lib")
        self.assertRegex(self.spawn("run", "./child", status=1)["findings"][0]["message"], "MPI_ERR_SPAWN.*libcount.so")
