"""A check's memory grows as the job does, and what it forgets of a long execution hides nothing."""
from harness import Case, marked_lines, program

LONG = 5000  # steps, in which the checker forgets several times


class Growth(Case):
    def check(self, *words, ranks=2, status=0, flags=()):
        return self.report("check", "-n", ranks, "--no-certificate", *flags, program("long_runs"), *words,
                           status=status)

    def assert_replays(self, report, kind, *marks):
        [error] = [finding for finding in report["findings"] if finding["severity"] == "error"]
        self.assertEqual(error["kind"], kind)
        printed = self.mpiverse("replay", error["schedule"], status=1)
        for mark in marks:
            [line] = marked_lines("long_runs.c", mark)
            self.assertIn(f"long_runs.c:{line}:", printed.stdout + printed.stderr)

    def test_a_long_execution_keeps_little_of_its_calls(self):
        self.check("pass_time", 50000, flags=("--max-memory", "128MiB"))

    def test_probes_take_no_more_for_being_late(self):
        self.check("probes", 15000, flags=("--max-memory", "128MiB"))

    def test_a_mailbox_has_nothing_for_ranks_that_do_not_send_to_it(self):
        self.check("ring", 1, ranks=3000, flags=("--max-memory", "192MiB"))

    def test_a_deadlock_in_the_middle_of_a_long_execution(self):
        self.assert_replays(self.check("sends_crossed_midway", LONG, status=1), "deadlock", "crossed")
        self.check("sends_crossed_midway", LONG, flags=("--buffering", "infinite"))

    def test_a_race_in_the_middle_of_a_long_execution(self):
        self.assertEqual(self.check("races_midway", LONG, ranks=3)["executions"], 2)
        self.assert_replays(self.check("races_midway", LONG, "flawed", ranks=3, status=1), "assertion")

    def test_an_overlap_among_many_interleaved_buffers(self):
        self.check("columns", 200)
        self.assert_replays(self.check("columns", 200, "flawed", status=1), "buffer-race", "column", "cell")

    def test_a_race_with_the_last_of_many_accumulates(self):
        self.check("accumulates", 100)
        self.assert_replays(self.check("accumulates", 100, "flawed", status=1), "rma-race", "adds", "puts")
