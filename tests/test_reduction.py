"""The checker's reduced search must find what the unreduced one finds. MPIVERSE_SEEDS=FIRST:END tries others."""
import os

from harness import Case, program
from unreduced import as_arguments, explore, generate

SEEDS = range(*map(int, os.environ.get("MPIVERSE_SEEDS", "0:300").split(":")))


class Reduction(Case):
    def test_outcomes_and_deadlocks_agree(self):
        compared = []
        for seed in SEEDS:
            steps = generate(seed)
            expected = explore(steps, most_states=4000)
            if not expected:
                continue
            compared += as_arguments(steps)
            with self.subTest(seed=seed, program=as_arguments(steps)):
                report = self.report("check", "-n", len(steps), "--keep-going", "--outcomes", program("interpreter"),
                                     *as_arguments(steps), status=None)
                kinds = {finding["kind"] for finding in report["findings"]}
                self.assertEqual({tuple(outcome["stdout"]) for outcome in report["outcomes"]}, expected[0])
                self.assertEqual(kinds - {"leak"}, {"deadlock"} if expected[1] else set())
                self.assertEqual(report["bounds"], [])
        for feature in ("cancel", "spineach", "spinprobe", "claim", "swap", "bcast"):
            self.assertGreater(sum(feature in text for text in compared), len(SEEDS) // 100, feature)
