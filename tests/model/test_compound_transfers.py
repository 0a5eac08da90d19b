"""MPI_Isendrecv and partitioned communication, under both engines."""
from harness import Case, by_rank, program

TRANSFERS = program("compound_transfers")


class Transfers(Case):
    def outputs(self, rank, *scenario, flags=()):
        """All that the rank can print, in a program with no finding."""
        report = self.report("check", "-n", 2, "--outcomes", *flags, TRANSFERS, *scenario)
        self.assertEqual(report["findings"], [])
        return {outcome["stdout"][rank].replace(f"{rank}: ", "").strip() for outcome in report["outcomes"]}

    def finding(self, command, *scenario, flags=()):
        [finding] = self.report(command, "-n", 2, *flags, TRANSFERS, *scenario, status=1)["findings"]
        return f"{finding['kind']}: {finding['message']}"


class Exchanges(Transfers):
    def test_each_completion_call(self):
        for how in range(7):
            with self.subTest(how):
                self.mpiverse("run", "-n", 2, TRANSFERS, "exchange", how)
                self.assertEqual(self.report("check", "-n", 2, TRANSFERS, "exchange", how)["bounds"], [])

    def test_waitany_takes_it_only_when_both_halves_are_done(self):
        self.assertEqual(self.outputs(0, "exchange_among_others"), {"first 0", "first 1"})
        self.assertEqual(self.outputs(0, "exchange_among_others", "late"), {"first 1"})
        self.assertEqual(self.mpiverse("run", "-n", 2, TRANSFERS, "exchange_among_others", "late").stdout, "0: first 1\n")

    def test_its_send_may_wait_for_the_receive(self):
        self.assertIn("deadlock", self.finding("check", "exchange_needs_buffering"))
        self.outputs(0, "exchange_needs_buffering", flags=["--buffering", "infinite"])

    def test_its_send_buffer_is_watched(self):
        self.assertIn("changes a send buffer", self.finding("check", "exchange_changes_buffer"))

    def test_either_half_may_fail(self):
        for flag in ("--fail-transfers", "--fail-ranks"):
            self.assertLessEqual({"failed 0", "failed 1"}, self.outputs(0, "exchange_tolerates", flags=[flag, 1]))


class Partitions(Transfers):
    def test_as_on_mpich(self):
        for scenario in ("partitions", "all_have_arrived", "matching"):
            with self.subTest(scenario):
                real = by_rank(self.call("mpiexec.mpich", "-n", 2, TRANSFERS, scenario).stdout)
                self.assertEqual(by_rank(self.mpiverse("run", "-n", 2, TRANSFERS, scenario).stdout), real)
                for buffering in ("any", "zero"):
                    self.assertEqual(self.outputs(1, scenario, flags=["--buffering", buffering]), {"\n".join(real[1])})

    def test_a_partition_may_arrive_before_the_others_are_ready(self):
        self.assertEqual(self.outputs(1, "early_arrival"), {"arrived 0", "arrived 5"})
        self.assertEqual(self.outputs(1, "early_arrival", flags=["--buffering", "zero"]), {"arrived 0"})

    def test_but_need_not(self):
        self.assertIn("deadlock", self.finding("run", "early_arrival", "waits"))
        self.assertIn("deadlock", self.finding("check", "early_arrival", "waits"))
        [schedule] = self.folder.glob("*.schedule")
        self.assertIn("no partition need arrive", self.mpiverse("replay", schedule, status=1).stderr)
        self.assertEqual(self.outputs(1, "early_arrival", "waits", flags=["--buffering", "infinite"]), {"arrived 5"})

    def test_mistakes(self):
        for mistake, words in {"unstarted": "has not been started", "twice": "made ready already", "beyond": "from 0 to 1",
                               "arrived": "not from MPI_Precv_init", "freed": "must be completed",
                               "forgotten": "has not made every partition ready"}.items():
            for command in ("run", "check"):
                with self.subTest(mistake, command=command):
                    self.assertIn(words, self.finding(command, "mistake", mistake))
        self.assertIn("changes a send buffer", self.finding("check", "mistake", "changed"))
        self.assertIn("changes a receive buffer", self.finding("check", "mistake", "overwritten"))

    def test_failures(self):
        for flag in ("--fail-transfers", "--fail-ranks"):
            self.assertLessEqual({"failed 0", "failed 1"}, self.outputs(1, "partitions_tolerate", flags=[flag, 1]))
