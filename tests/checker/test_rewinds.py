"""Executions that go on from a mark, and not from the start."""
from harness import Case, program

REWINDS = program("rewinds")


class Rewinds(Case):
    def test_each_order_runs_once_and_finds_nothing_of_another(self):
        for scenario in ("in_memory", "deep_in_the_stack", "in_a_file"):
            with self.subTest(scenario):
                report = self.report("check", "--outcomes", "-n", 7, REWINDS, scenario)
                self.assertEqual((report["executions"], len(report["outcomes"]), report["findings"]), (720, 720, []))
