"""--max-memory holds from the start, and a program that needs no buffering stays within it."""
import json
import sys

from harness import BIN, SANITIZED, Case, program
from host.test_misbehaviour import PEAK

PROGRAM = program("far_ahead")
SMALL, LARGE = 60000, 1 << 20


class MemoryBound(Case):
    def bounded(self, command, *words, status=0):
        done = self.call(sys.executable, "-c", PEAK, BIN / "mpiverse", command, "--max-memory", "64MiB", "--json",
                         "r.json", *words, status=status)
        if not SANITIZED:
            self.assertLess(int(done.stdout), 96)
        return json.loads((self.folder / "r.json").read_text())

    def test_senders_wait_for_their_receivers(self):
        if SANITIZED:
            self.skipTest("a sanitizer keeps freed memory")
        for scenario in ("one_after_the_other", "to_a_late_wildcard", "broadcasts", "reductions"):
            for command, piece in (("run", SMALL), ("check", LARGE)):
                with self.subTest(scenario, command=command):
                    self.assertEqual(self.bounded(command, "-n", 4, PROGRAM, scenario, piece)["findings"], [])

    def test_a_sender_goes_on_if_nothing_else_can(self):
        report = self.report("run", "--max-memory", "70MiB", "-n", 3, PROGRAM, "overtakes", SMALL)
        self.assertEqual(report["findings"], [])

    def test_what_a_held_sender_sends_later_may_come_first(self):
        words = ("--buffering", "infinite", "-n", 3, PROGRAM, "overtakes", LARGE)
        self.assertEqual(self.report("check", "--no-certificate", *words)["executions"], 2)
        [finding] = self.report("check", *words, "asserts", status=1)["findings"]
        self.assertEqual(finding["kind"], "assertion")
        self.assertEqual(self.report("replay", finding["schedule"], status=1)["findings"][0]["kind"], "assertion")

    def test_too_many_ranks_are_refused_at_once(self):
        for command in ("run", "check"):
            [finding] = self.bounded(command, "-n", 60000, PROGRAM, "broadcasts", SMALL, status=3)["findings"]
            self.assertEqual(finding["message"], "60000 ranks take at least 351 MiB of memory, and the bound is 64 MiB")
