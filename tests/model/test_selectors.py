"""The collectives beyond the seven plain ones, and the rules of each library's versions."""
import re

from harness import SOURCE, program
from model.test_algorithms import KIB, NEVER_EAGER, PIECE, PLATFORM, Algorithms, force, local_message, message

FURTHER = ["barrier", "reduce_scatter", "scan", "scatterv", "gatherv", "allgatherv", "alltoallv"]
SELECTORS = ["mpich", "openmpi-4.0", "openmpi-4.1", "openmpi-5"]


class Results(Algorithms):
    def test_every_algorithm_gives_right_results_and_is_documented(self):
        manual = (SOURCE / "docs/collectives.md").read_text()
        names = {collective: self.names(collective) for collective in FURTHER}
        for collective in FURTHER:
            for name in names[collective]:
                self.assertRegex(manual, re.compile(rf"^\| `{name}` \|[^|]*\b{collective}\b", re.M))
        for turn in range(max(map(len, names.values()))):
            forced = [word for each in FURTHER for word in force(each, names[each][turn % len(names[each])])]
            for ranks in (7, 8):
                with self.subTest(forced, ranks=ranks):
                    self.mpiverse("run", "-np", ranks, "-ppn", 3, NEVER_EAGER, *forced, program("uneven_collectives"), "uneven")

    def test_every_selector_gives_right_results(self):
        for selector in SELECTORS:
            with self.subTest(selector):
                self.mpiverse("run", "-np", 12, "-ppn", 4, "--selector", selector, program("uneven_collectives"), "all")
        self.run_on(13, ["--selector", "openmpi-4.0"], "results", "each")

    def test_han_whether_or_not_the_ranks_of_a_host_are_neighbours(self):
        for hosts in ([0, 0, 1, 1, 2, 2], [0, 1, 0, 1, 0, 1]):
            self.run_on(hosts, ["--selector", "openmpi-5"], "results", "each")
            self.run_on(hosts, ["--selector", "openmpi-5", NEVER_EAGER], "long_results", "each")


class Predictions(Algorithms):
    def rows(self, collective, ranks, *flags):
        return self.report("predict", collective, "-np", ranks, *flags)["rows"]

    def seconds(self, collective, ranks, name, *flags):
        return self.rows(collective, ranks, "-platform", self.write("p.xml", PLATFORM), "--algorithm", name, *flags)[0]["seconds"]

    def test_times_by_hand(self):
        empty = message(0)
        for collective, ranks, name, flags, expected in [
                ("barrier", 8, "bruck", [], 3 * empty),
                ("barrier", 8, "recursive-doubling", [], 3 * empty),
                ("barrier", 8, "two-level", ["-ppn", 2], local_message(0) + 2 * empty + local_message(1)),
                ("barrier", 8, "han", ["-ppn", 2], 2 * local_message(0) + 2 * empty),
                ("scan", 4, "chain", ["--sizes", PIECE], 3 * message(PIECE)),
                ("scatter", 4, "han", ["-ppn", 2, "--sizes", PIECE], message(2 * PIECE) + local_message(PIECE)),
                ("reduce_scatter", 4, "ring", ["--sizes", 4 * PIECE], 3 * message(PIECE)),
                ("reduce_scatter", 4, "recursive-halving", ["--sizes", 4 * PIECE], message(2 * PIECE) + message(PIECE)),
                ("reduce_scatter", 4, "butterfly", ["--sizes", 4 * PIECE], message(2 * PIECE) + 2 * message(PIECE))]:
            with self.subTest(collective=collective, name=name):
                self.assertAlmostEqual(self.seconds(collective, ranks, name, *flags), expected, delta=2e-6)

    def test_an_even_allgatherv_takes_as_long_as_an_allgather_under_mpich(self):
        flags = "-ppn", 4, "--sizes", "8,64KiB", "--algorithm", "default"
        plain, varying = ([row["seconds"] for row in self.rows(name, 16, *flags)] for name in ("allgather", "allgatherv"))
        self.assertEqual(plain, varying)

    def test_the_rules(self):
        """A size is the first at which the second algorithm is picked."""
        for selector, collective, ranks, ppn, size, expected in [
                ("mpich", "barrier", 8, 1, 0, ["bruck"]),
                ("mpich", "barrier", 8, 2, 0, ["two-level"]),
                ("mpich", "scan", 8, 2, 8, ["two-level"] * 2),
                ("mpich", "allgatherv", 5, 1, 16 * KIB, ["bruck", "ring"]),
                ("mpich", "reduce_scatter", 4, 1, 512 * KIB, ["recursive-halving", "shift"]),
                ("openmpi-4.1", "barrier", "3,4,8,64,256", 2, 0,
                 ["recursive-doubling", "linear-nonblocking", "recursive-doubling", "bruck", "binomial"]),
                ("openmpi-4.1", "allgatherv", 8, 1, KIB, ["gather-bcast", "bruck"]),
                ("openmpi-4.1", "alltoallv", "3,4", 1, 8, ["shift"] * 2 + ["linear-nonblocking"] * 2),
                ("openmpi-4.1", "reduce_scatter", 32, 1, 2 * KIB, ["recursive-halving", "butterfly"]),
                ("openmpi-4.1", "scatterv", 8, 1, 8, ["linear"] * 2),
                ("openmpi-4.1", "scan", 8, 2, 8, ["chain"] * 2),
                ("openmpi-4.0", "scatter", 11, 1, 300, ["binomial", "linear"]),
                ("openmpi-4.0", "allreduce", 8, 1, 10000, ["recursive-doubling", "ring"]),
                ("openmpi-4.0", "alltoall", 16, 1, 3000, ["linear-nonblocking", "shift"]),
                ("openmpi-5", "scatter", 8, 4, 16 * KIB, ["han"] * 2),
                ("openmpi-5", "scatter", 8, 5, 16 * KIB, ["binomial", "linear-nonblocking"]),
                ("openmpi-5", "allreduce", 8, 5, 8, ["han"] * 2)]:
            with self.subTest(selector=selector, collective=collective, ranks=ranks, ppn=ppn):
                rows = self.rows(collective, ranks, "-ppn", ppn, "--selector", selector, "--model", "analytic",
                                 "--algorithm", "default", "--sizes", f"{size - 1},{size}" if size else 0)
                self.assertEqual([row["algorithm"] for row in rows], expected)

    def test_the_flag_wins_over_smpis_option(self):
        rows = self.rows("scatter", 8, "--sizes", PIECE, "--algorithm", "default", "--selector", "openmpi-4.0",
                         "--cfg=smpi/coll-selector:mpich")
        self.assertEqual([row["algorithm"] for row in rows], ["linear"])
        self.assertIn("* what Open MPI 4.0 selects", self.printed.stdout)
