"""Races of plain loads and stores on windows, in programs that are not built to tell their accesses."""
from itertools import cycle

from harness import BIN, SANITIZED, SOURCE, Case, marked_lines, program

# For each scenario, the marks of the lines that its race shows.
REMOTE = {"prints": ["prints", "puts"], "stores_the_same": ["stores_the_same"], "copies": ["copies", "puts"],
          "sums_before_wait": ["sums_before_wait", "puts"], "checks_before_flush": ["checks_before_flush", "puts"],
          "polls_for_put": ["polls_for_put", "puts"], "polls_by_get": ["polls_by_get"]}
SHARED = {"shares": ["shares"], "writer_omits_sync": ["passes"], "reader_omits_sync": ["passes"],
          "counts_under_lock": ["counts_under_lock"], "spins": ["spins"], "hands_over": ["hands_over"]}
CORRECT = {"reads_every_other": "global", "prints_text": "stack", "takes_turns": "shared", "counts_atomically": "shared",
           "peeks_atomically": "shared", "resets_after_fetch": "allocated"}
PLAIN = program("window_memory")


def lines_of(*marks):
    return {line for mark in marks for line in marked_lines("window_memory.c", mark)}


class WindowMemory(Case):
    def findings(self, binary, *words):
        self.last = self.report("check", "-n", 2, binary, *words, status=None)
        self.assertNotEqual(self.last["verdict"], "incomplete")
        return [(finding["kind"], {place["line"] for place in finding["locations"]}) for finding in self.last["findings"]]

    def judge(self, binary, origins):
        places = cycle(["stack", "global", "allocated"])
        for scenario, marks in {**REMOTE, **SHARED}.items():
            for origin in origins:
                words = (scenario, "shared" if scenario in SHARED else next(places), origin)
                with self.subTest(words):
                    self.assertEqual(self.findings(binary, *words)[:1], [("rma-race", lines_of(*marks))])
                    self.assertEqual(self.findings(binary, *words, "mended"), [])
        for scenario, place in CORRECT.items():
            for origin in origins:
                with self.subTest((scenario, origin)):
                    self.assertEqual(self.findings(binary, scenario, place, origin), [])
                    if not (SANITIZED and scenario == "prints_text"):  # whose interceptors load the text in vectors
                        self.assertNotIn("accesses", self.last["bounds"])

    def assert_found(self, kind, scenario):
        (found, lines), = self.findings(PLAIN, scenario, "stack", 0)
        self.assertEqual(found, kind)
        self.assertLessEqual(lines_of(scenario), lines)

    def build(self, *flags):
        self.call(BIN / "mpiverse-cc", "-g", *flags, SOURCE / "tests/programs/window_memory.c", "-o", "built")
        return self.folder / "built"

    def test_races_are_found_whichever_side_comes_first(self):
        self.judge(PLAIN, (0, 1))

    def test_optimised_code(self):
        self.judge(self.build("-O3"), (1,))

    def test_a_race_replays(self):
        self.findings(PLAIN, "reader_omits_sync", "shared", 0)
        self.assertIn("no MPI_Win_sync comes before this", self.printed.stdout + self.printed.stderr)
        report = self.report("replay", "window_memory.rma-race.schedule", status=1)
        self.assertEqual([finding["kind"] for finding in report["findings"]], ["rma-race"])

    def test_a_result_that_is_read_early(self):
        self.assert_found("buffer-race", "reads_result_early")
        self.assertEqual(self.findings(PLAIN, "reads_result_early", "stack", 0, "mended"), [])

    def test_a_window_that_is_filled_late_matters_if_a_get_is_used(self):
        self.assertEqual(self.findings(program("filled_late")), [])
        self.assertEqual(self.findings(program("filled_late"), "prints"),
                         [("rma-race", set(marked_lines("filled_late.c", "races")))])

    def test_a_flag_that_goes_unwatched_is_a_bound_and_no_race(self):
        self.assertEqual(self.findings(PLAIN, "signals_after_long", "shared", 0), [])
        self.assertIn("accesses", self.last["bounds"])

    def test_a_crash_keeps_its_line(self):
        self.assert_found("crash", "crashes")
