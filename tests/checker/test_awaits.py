"""Loops of atomic reads, against a search with no reduction. MPIVERSE_SEEDS=FIRST:END tries others."""
import os
import random

from harness import Case, program

SEEDS = range(*map(int, os.environ.get("MPIVERSE_SEEDS", "0:8").split(":")))
TICKET = "x0v1p0a1"


def every_outcome(words):
    """A loop is one step, which can be taken while its cell has a value that ends it. None if the ranks can hang."""
    def after(state, rank):
        steps, fetched = state[0][rank]
        cells = list(state[1])
        letter, cell = steps[0], int(steps[1])
        value = cells[cell]
        if (letter == "u" and value < 100 and value % 2 == 0) or (letter == "v" and value < (0, *fetched)[-1]):
            return None
        cells[cell] += {"x": 1, "a": 1, "X": 100}.get(letter, 0)
        own = steps[2:], fetched + (value,) * (letter not in "ap")
        return state[0][:rank] + (own,) + state[0][rank + 1:], tuple(cells)

    left = [(tuple((word, ()) for word in words), (0, 0))]
    seen, outcomes = set(left), set()
    while left:
        state = left.pop()
        moves = [after(state, rank) for rank, (steps, _) in enumerate(state[0]) if steps]
        if moves and not any(moves):
            return None
        if not moves:
            outcomes.add(tuple("".join(f"{value} " for value in fetched) for _, fetched in state[0]))
        following = set(filter(None, moves)) - seen
        seen |= following
        left += following
    return outcomes


def generate(seed):
    """One rank never waits, and in the end sets both cells so that no `u` does."""
    draw = random.Random(seed)
    words = ["".join(f"{draw.choice('xxxa')}{draw.randrange(2)}" for _ in range(2)) + "X0X1"]
    for _ in range(2):
        steps = [f"{letter}{draw.randrange(2)}" for letter in (draw.choice("uuuv"), draw.choice("xxua"))]
        words.append("".join(draw.sample(steps, 2)))
    return draw.sample(words, 3)


class Awaits(Case):
    def check(self, *words, flags=()):
        return self.report("check", "-n", len(words), "--outcomes", "--max-executions", 5000, *flags, program("awaits"), *words, status=None)

    def assert_agrees(self, *words):
        report, outcomes = self.check(*words), every_outcome(words)
        self.assertEqual(report["verdict"], "verified" if outcomes else "failed")
        if outcomes:
            self.assertEqual({tuple(each["stdout"]) for each in report["outcomes"]}, outcomes)
        return report

    def test_random_programs(self):
        for seed in SEEDS:
            with self.subTest(seed=seed, words=generate(seed)):
                self.assert_agrees(*generate(seed))

    def test_a_ticket_lock_costs_little_more_than_the_orders_of_its_tickets(self):
        report = self.assert_agrees(*[TICKET] * 4)
        self.assertEqual(len(report["outcomes"]), 24)
        self.assertLess(report["executions"], 24 * 8)
        self.assertEqual(self.check(*[TICKET] * 4, flags=("-j", 2)), report)

    def test_a_missing_flush_under_the_lock_is_a_race(self):
        report = self.check(TICKET, TICKET, TICKET, TICKET.replace("p", "P"))
        self.assertEqual([finding["kind"] for finding in report["findings"]], ["rma-race"])
