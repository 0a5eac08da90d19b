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

    def test_progress_in_a_segment(self):
        self.expect([], "counts_in_a_segment", ranks=1)

    def test_a_long_search(self):
        self.expect([], "searches", 1200000, ranks=32)

    def test_progress_through_other_polls(self):
        self.expect([], "counts_successes")
        self.expect([], "looks_rarely")

    def test_a_count_that_feeds_nothing(self):
        for manner in ("round", "any", "talking"):
            self.expect(["deadlock"], "counts_in_vain", manner, status=1)

    def test_a_loop_that_starts_to_repeat_late(self):
        self.expect(["deadlock"], "works_then_spins", status=1)
