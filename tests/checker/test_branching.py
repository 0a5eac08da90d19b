"""What an unfinished search says it has proved, and which lines it blames for its size."""
from math import log10

from harness import marked_lines, program
from searches import Searches

KNOWN = program("known_findings")
COLLECT, = marked_lines("known_findings.c", "collect")


class Branching(Searches):
    def search(self, executions, *words):
        return self.check("--no-certificate", "--max-executions", executions, "-np", 4, *words)

    def test_factors_are_the_orders_of_each_line(self):
        report = self.search(3, KNOWN, "gather", "halo", "gather")
        self.assertEqual([(each["call"], each["line"], each["choices"]) for each in report["multipliers"]],
                         [("MPI_Recv", COLLECT, 4), ("MPI_Waitany", marked_lines("known_findings.c", "halo")[0], 4)])
        for each, orders in zip(report["multipliers"], (6 * 6, 2 ** 4)):
            self.assertAlmostEqual(each["log10_factor"], log10(orders), 2)
        self.assertIn(f"known_findings.c:{COLLECT}: MPI_Recv, by about 36 in 4 choices\n", self.printed.stdout)

    def test_what_is_proved_grows_with_the_search(self):
        """Each step has a choice among three, and then one among two."""
        for executions, proved in (1, 0), (5, 1), (6, 2), (12, 3):
            report = self.search(executions, KNOWN, "gather", "gather")
            self.assertEqual((report["choices"], report["last_choices_proved"]), (4, proved), executions)
        self.assertIn("no error however the last 3 of the first execution's 4 choices go\n", self.printed.stdout)
        resumed = self.check("--resume", report["checkpoint"], "--max-executions", 1)
        self.assertEqual(resumed["multipliers"], report["multipliers"])

    def test_nothing_is_proved_beside_an_error(self):
        self.assertEqual(self.search(12, "--keep-going", KNOWN, "mistype", "gather", "gather")["last_choices_proved"], 0)

    def test_a_finished_search_blames_nothing(self):
        self.assertNotIn("multipliers", self.search(100, KNOWN, "gather"))
