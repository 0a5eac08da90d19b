"""One-sided communication, under both engines and against real MPICH."""
from itertools import permutations

from harness import SOURCE, Case, by_rank, program
from sim.test_timing import PLATFORM

WINDOWS = program("windows")


class Windows(Case):
    def check(self, ranks, *words, status=0):
        return self.report("check", "-n", ranks, "--outcomes", WINDOWS, *words, status=status)

    def kinds(self, command, *words):
        return {finding["kind"] for finding in self.report(command, "-n", 2, WINDOWS, *words, status=1)["findings"]}

    def test_results_are_those_of_mpich(self):
        for scenario in ("one_outcome", "shared"):
            real = by_rank(self.call("mpiexec.mpich", "-n", 3, WINDOWS, scenario).stdout)
            self.assertEqual(len(real), 3)
            self.assertEqual(by_rank(self.mpiverse("run", "-n", 3, WINDOWS, scenario).stdout), real)
            self.assertEqual([by_rank("".join(each["stdout"])) for each in self.check(3, scenario)["outcomes"]], [real])

    def test_shared_memory_across_hosts_gets_a_warning(self):
        self.assertIn("several hosts", self.mpiverse("run", "-n", 2, WINDOWS, "shared").stderr)
        self.assertNotIn("warning", self.mpiverse("run", "-hostfile", self.write("hosts", "a:2"), WINDOWS, "shared").stderr)

    def test_every_order_of_locks_and_atomics_is_explored(self):
        for scenario in ("exclusive_counter", "tickets", "spin_lock"):
            with self.subTest(scenario):
                report = self.check(3, scenario)
                orders = {tuple(int(text.split()[-1]) for text in each["stdout"]) for each in report["outcomes"]}
                self.assertEqual(orders, set(permutations(range(3))))
                if scenario != "spin_lock":
                    self.assertEqual((report["executions"], report["bounds"]), (6, []))

    def test_an_order_is_explained_and_replayed(self):
        self.mpiverse("run", "-n", 3, WINDOWS, "expects_first_ticket")
        self.check(3, "expects_first_ticket", status=1)
        self.assertIn("rank 2 came before rank 0 in MPI_Fetch_and_op", self.printed.stdout + self.printed.stderr)
        for schedule in (self.folder / "windows.assertion.schedule", SOURCE / "tests/golden/format_3.schedule"):
            report = self.report("replay", "--program", WINDOWS, schedule, status=1)
            self.assertEqual([finding["kind"] for finding in report["findings"]], ["assertion"])

    def test_a_repeated_fetch_sees_plain_stores(self):
        self.assertEqual(self.check(2, "stores_between_fetches")["findings"], [])

    def test_a_loop_may_watch_a_cell_and_probe(self):
        self.assertEqual(self.check(2, "watches_and_probes")["findings"], [])

    def test_a_missing_flush_is_explained_and_replayed(self):
        self.assertEqual(self.check(2, "add_and_tell")["bounds"], [])
        self.assertEqual(self.check(2, "add_and_tell", "too early", status=1)["bounds"], [])
        self.assertIn("rank 1 had no effect yet with MPI_Accumulate", self.printed.stdout + self.printed.stderr)
        for schedule in (self.folder / "windows.assertion.schedule", SOURCE / "tests/golden/format_4.schedule"):
            report = self.report("replay", "--program", WINDOWS, schedule, status=1)
            self.assertEqual([finding["kind"] for finding in report["findings"]], ["assertion"])

    def test_a_window_that_is_locked_and_exposed(self):
        self.assertEqual(self.kinds("check", "locked_and_exposed"), {"rma-epoch"})

    def test_deadlocks(self):
        self.assertEqual(self.kinds("check", "spin_lock", "never released"), {"deadlock"})
        for words in (["locks_crosswise"], ["never_posted"]):
            for command in ("run", "check"):
                with self.subTest(words, command=command):
                    self.assertEqual(self.kinds(command, *words), {"deadlock"})

    def test_races(self):
        self.assertEqual(self.check(2, "put_and_tell")["findings"], [])
        for words in (["shared_counter"], ["put_and_tell", "too early"], ["mistake", "puts"], ["mistake", "receive"]):
            with self.subTest(words):
                self.assertEqual(self.kinds("check", *words), {"rma-race"})

    def test_a_race_in_shared_memory_names_its_owner(self):
        for owner in range(2):
            (finding,) = self.check(2, "races_in_shared", owner, status=1)["findings"]
            self.assertIn(f"memory in rank {owner}'s window", finding["message"])

    def test_other_mistakes(self):
        self.assertEqual(self.check(2, "mistake", "none")["findings"], [])
        for mistake, kind in dict(origin="buffer-race", range="mpi-error", types="type-mismatch", unlock="rma-epoch",
                                  extra="rma-epoch", early="rma-epoch", open="rma-epoch", overlap="rma-epoch").items():
            with self.subTest(mistake):
                self.assertEqual(self.kinds("check", "mistake", mistake), {kind})

    def test_a_put_takes_its_data_there_and_an_answer_back(self):
        printed = self.mpiverse("run", "-n", 2, "-platform", self.write("p.xml", PLATFORM), WINDOWS, "timed_put").stdout
        self.assertAlmostEqual(float(by_rank(printed)[0][0]), 1.002016 + 0.002016, delta=2e-6)
