"""Attributes, info objects, added errors, sessions and the constructors that come with them, under both engines."""
from harness import Case, by_rank, program

ATTRIBUTES, SESSIONS = program("attributes"), program("sessions")


class Environment(Case):
    def findings(self, command, ranks, *words, status):
        report = self.report(command, "-n", ranks, *words, status=status)
        return [(finding["kind"], finding["message"]) for finding in report["findings"]]

    def passes(self, ranks, *words):
        """What the ranks print under `run`."""
        self.assertEqual(self.findings("check", ranks, *words, status=0), [])
        return by_rank(self.mpiverse("run", "-n", ranks, *words).stdout)

    def assert_finds(self, command, words, kind, phrase):
        found = self.findings(command, 2, *words, status=None)
        self.assertTrue(any(each == kind and phrase in message for each, message in found), found)

    def test_attributes_as_on_mpich(self):
        said = self.passes(2, ATTRIBUTES, "portable")
        self.assertEqual(said[1], ["newer, finalized 0", "older, finalized 0"])
        self.assertEqual(by_rank(self.call("mpiexec.mpich", "-n", 2, ATTRIBUTES, "portable").stdout), said)

    def test_constructors_as_on_mpich(self):
        said = self.passes(4, SESSIONS, "constructors")
        self.assertEqual(said[3], ["sum 6"])
        self.assertEqual(by_rank(self.call("mpiexec.mpich", "-n", 4, SESSIONS, "constructors").stdout), said)

    def test_errors_that_are_returned(self):
        self.passes(2, ATTRIBUTES, "failing_callbacks")
        self.passes(1, ATTRIBUTES, "bad_arguments")

    def test_leaks_are_warnings(self):
        self.assertEqual(sorted(self.findings("check", 1, ATTRIBUTES, "leaks", status=0)),
                         [("leak", f"rank 0 never frees {what}")
                          for what in ("a block of memory", "an attribute key", "an info object")])

    def test_a_wildcard_against_a_hint(self):
        self.assert_finds("check", [ATTRIBUTES, "breaks_its_assertion"], "mpi-error", "mpi_assert_no_any_source")
        self.mpiverse("run", "-n", 2, ATTRIBUTES, "breaks_its_assertion")

    def test_only_mpich_falls_back_on_the_handler_of_the_world(self):
        words = [ATTRIBUTES, "sets_the_handler_late"]
        self.call("mpiexec.mpich", "-n", 1, *words)
        self.passes(2, "--profile", "mpich", *words)
        self.assert_finds("check", words, "mpi-error", "rank is NULL")

    def test_sessions_apart_from_init_and_finalize(self):
        for scenario in ("without_init", "outlasts_the_world"):
            with self.subTest(scenario):
                self.assertEqual(self.passes(3, SESSIONS, scenario), {rank: ["sum 3"] for rank in range(3)})

    def test_splits_by_hardware(self):
        for hosts, sizes in (("a:2\nb:2\n", "2 0 2"), ("a:4\n", "4 0 0")):
            done = self.mpiverse("run", "-hostfile", self.write("hosts", hosts), SESSIONS, "by_hardware")
            self.assertEqual(by_rank(done.stdout)[3], [sizes])

    def test_arguments_of_constructors_that_must_agree(self):
        for scenario, ranks, phrase in (("split_types_differ", 4, "split_type is "), ("highs_differ", 3, "high is ")):
            with self.subTest(scenario):
                self.passes(ranks - 1, SESSIONS, scenario)
                [(kind, message)] = self.findings("check", ranks, SESSIONS, scenario, status=1)
                self.assertEqual(kind, "collective-mismatch")
                self.assertIn(phrase, message)

    def test_a_death_fails_the_constructors(self):
        report = self.report("check", "-n", 3, "--fail-ranks", 1, SESSIONS, "survives_a_death")
        self.assertEqual((report["verdict"], report["findings"]), ("verified", []))

    def test_mistakes(self):
        for scenario, kind, phrase in (("tags_differ", "deadlock", ""),
                                       ("groups_differ", "mpi-error", "has passed another group"),
                                       ("uses_a_duplicate_early", "mpi-error", "MPI_Comm_idup that has not been"),
                                       ("open_session", "exit", "without calling MPI_Session_finalize"),
                                       ("needs_the_world", "mpi-error", "only between MPI_Init and MPI_Finalize"),
                                       ("calls_too_late", "mpi-error", "after MPI_Session_finalize")):
            for command in ("run", "check"):
                with self.subTest(scenario=scenario, command=command):
                    self.assert_finds(command, [SESSIONS, scenario], kind, phrase)
