"""Topologies, and the collectives with neighbours, with mixed types, with scattered results and between groups."""
import itertools

from harness import Case, by_rank, program

EXCHANGES, TOPOLOGIES = program("exchanges"), program("topologies")
MISMATCHES = [
    (EXCHANGES, "wrong_piece_type", "rank 2 gives MPI_INT as element 0 where rank 1 expects MPI_FLOAT"),
    (EXCHANGES, "wrong_recvcounts", "recvcounts[1] is"),
    (EXCHANGES, "wrong_vector_length", "8 bytes"),
    (EXCHANGES, "wrong_op_across", "MPI_MAX on rank 1"),
    (TOPOLOGIES, "wrong_dims", "dims[1] is 2 on rank 2"),
    (TOPOLOGIES, "wrong_reorder", "reorder is true on rank 1, and false on rank 0"),
    (TOPOLOGIES, "wrong_remain_dims", "remain_dims[0] is"),
    (TOPOLOGIES, "half_an_edge", "rank 1 has 1 edge to rank 2, which has 0 from it"),
    (TOPOLOGIES, "wrong_weight", "weight 8 where it leaves rank 1, and 7 where it reaches rank 2"),
    (TOPOLOGIES, "one_way_graph", "in MPI_Neighbor_allgather rank"),
    (TOPOLOGIES, "uncrossed_counts", "gives 4 bytes where rank"),
]


class Collectives(Case):
    def assert_done(self, ranks, *words):
        self.assertEqual(self.mpiverse("run", "-n", ranks, *words).stdout.count("done"), ranks)

    def assert_verified(self, ranks, *words):
        report = self.report("check", "-n", ranks, *words)
        self.assertEqual((report["verdict"], report["findings"]), ("verified", []))

    def only_finding(self, *words):
        """Apart from the leaks of a rank that has got to its end first."""
        [finding] = [each for each in self.report("check", "-n", 3, *words, status=1)["findings"]
                     if (each["kind"], each["severity"]) != ("leak", "warning")]
        return finding


class Results(Collectives):
    def test_under_both_engines(self):
        cases = [(ranks, EXCHANGES, scenario) for ranks in (1, 4, 7) for scenario in ("within", "sums")]
        cases += [(ranks, EXCHANGES, "between", cut) for ranks, cut in ((2, 1), (5, 1), (8, 5))]
        cases += [(ranks, TOPOLOGIES, "repeated_edges") for ranks in (2, 7)]
        cases += [(3, TOPOLOGIES, "absent_neighbors")]
        cases += [(3, binary, "bad_arguments") for binary in (EXCHANGES, TOPOLOGIES)]
        for case in cases:
            with self.subTest(case):
                self.assert_done(*case)
                self.assert_verified(*case)
        self.assert_verified(6, TOPOLOGIES, "portable")

    def test_when_no_send_is_buffered(self):
        for profile, *words in (("mpich", EXCHANGES, "within"), ("mpich", EXCHANGES, "between", 3),
                                ("openmpi", EXCHANGES, "between", 5), ("mpich", TOPOLOGIES, "repeated_edges")):
            with self.subTest(words):
                self.assert_done(7, "--profile", profile, "--cfg=smpi/send-is-detached-thresh:0", *words)

    def test_as_on_real_mpich(self):
        for ranks, *words in ((4, TOPOLOGIES, "portable"), (2, TOPOLOGIES, "no_dimension_left"),
                              (2, EXCHANGES, "within"), (4, EXCHANGES, "departures")):
            with self.subTest(words):
                real = by_rank(self.call("mpiexec.mpich", "-n", ranks, *words).stdout)
                self.assertEqual(len(real), ranks)
                self.assertEqual(by_rank(self.mpiverse("run", "-n", ranks, *words).stdout), real)

    def test_the_standard_gives_each_rank_a_grid_of_no_dimensions(self):
        done = self.mpiverse("run", "-n", 2, "--profile", "standard", TOPOLOGIES, "no_dimension_left")
        self.assertEqual(by_rank(done.stdout), {0: ["point"], 1: ["point"]})

    def test_dims_create_splits_as_mpich_does(self):
        ranges = [(1, 1100, ndims) for ndims in range(1, 7)]
        ranges += [(nodes, nodes, ndims) for nodes, ndims in ((5040, 3), (2**30, 7), (735134400, 12))]
        words = ("-n", 1, TOPOLOGIES, "factors", *itertools.chain(*ranges))
        self.assertEqual(self.mpiverse("run", *words).stdout, self.call("mpiexec.mpich", *words).stdout)
        largest = 2**31 - 1
        done = self.mpiverse("run", "-n", 1, TOPOLOGIES, "factors", 72, 72, 2, 12, 12, 40, largest, largest, 2)
        self.assertEqual(by_rank(done.stdout)[0], ["dims 9 8", "dims 3 2 2" + " 1" * 37, f"dims {largest} 1"])

    def test_where_mpich_departs_from_the_standard(self):
        for profile, lines in (("mpich", ["float logic 1", "exscan alias 0", "short bcast 0", "long bcast 0"]),
                               ("standard", ["float logic 0", "exscan alias 1", "short bcast 1", "long bcast 0"])):
            with self.subTest(profile):
                done = self.mpiverse("run", "-n", 4, "--profile", profile, EXCHANGES, "departures")
                self.assertEqual(by_rank(done.stdout)[3], lines)


class Findings(Collectives):
    def test_arguments_that_differ_between_ranks(self):
        for binary, scenario, words in MISMATCHES:
            with self.subTest(scenario):
                finding = self.only_finding(binary, scenario)
                self.assertEqual(finding["kind"], "collective-mismatch")
                self.assertIn(words, finding["message"])

    def test_buffers_are_watched(self):
        self.assertEqual(self.only_finding(TOPOLOGIES, "changes_halo")["kind"], "buffer-race")
        self.assertEqual(self.only_finding(EXCHANGES, "overlapping_pieces")["kind"], "buffer-race")

    def test_a_rank_may_leave_once_it_has_its_data_and_may_be_held(self):
        calls = ("no_share", "no_share_across", "allreduce", "allgather", "alltoall", "reduce")
        for words in [(TOPOLOGIES, "leaves_early")] + [(EXCHANGES, "leaves_early", call) for call in calls]:
            with self.subTest(words):
                self.assert_verified(3, "--buffering", "infinite", *words)
                self.assertEqual(self.only_finding(*words)["kind"], "deadlock")

    def test_a_death_fails_the_calls_and_hangs_nobody(self):
        report = self.report("check", "-n", 3, "--fail-ranks", 1, TOPOLOGIES, "survives")
        self.assertEqual((report["verdict"], report["findings"]), ("verified", []))
        self.assertGreater(report["executions"], 3)
