"""A loop is a deadlock only if it is shown to be endless."""
from harness import Case, program

PROGRAM = program("loops")


class Loops(Case):
    def expect(self, kinds, *words, ranks=2, commands=("run", "check"), status=0):
        for command in commands:
            with self.subTest(words, command=command):
                report = self.report(command, "--timeout", 20, "-n", ranks, PROGRAM, *words, status=status)
                self.assertEqual([each["kind"] for each in report["findings"] if "share memory" not in each["message"]],
                                 kinds)

    def test_progress_in_a_large_block(self):
        self.expect([], "counts_in", "heap")

    def test_progress_in_a_mapping_or_a_window(self):
        for place in ("mapping", "grown_mapping", "shared_mapping", "window", "break"):
            self.expect([], "counts_in", place)

    def test_progress_in_a_segment(self):
        self.expect([], "counts_in_a_segment", ranks=1)

    def test_a_long_search(self):
        self.expect([], "searches", 1200000, ranks=32)

    def test_progress_through_other_polls(self):
        self.expect([], "counts_successes")
        self.expect([], "looks_rarely")

    def test_a_flag_in_a_shared_window(self):
        for manner in ("probes", "sleeps", "naps", "reads_clock", "yields", "flushes", "syncs", "spins"):
            self.expect([], "takes_turns", manner, ranks=3)

    def test_a_schedule_leads_through_such_a_loop(self):
        for manner in ("probes", "sleeps", "syncs", "spins"):
            with self.subTest(manner):
                [finding] = self.report("check", "-n", 3, PROGRAM, "races_afterwards", manner, status=1)["findings"]
                self.assertEqual(finding["kind"], "assertion")

    def test_a_flag_that_no_rank_sets(self):
        self.expect(["deadlock"], "awaits_in_vain", "probes", status=1)
        for manner in ("syncs", "spins"):
            self.expect(["deadlock"], "awaits_in_vain", manner, commands=["run"], status=1)
            self.expect(["unsupported"], "awaits_in_vain", manner, commands=["check"], status=3)

    def test_a_count_that_feeds_nothing(self):
        for manner in ("round", "any", "talking"):
            self.expect(["deadlock"], "counts_in_vain", manner, status=1)

    def test_a_loop_that_starts_to_repeat_late(self):
        self.expect(["deadlock"], "works_then_spins", status=1)
