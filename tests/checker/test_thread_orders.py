"""The orders of threads, against a search with no reduction. MPIVERSE_SEEDS=FIRST:END tries others."""
import os
import random

from harness import Case, program

SEEDS = range(*map(int, os.environ.get("MPIVERSE_SEEDS", "0:20").split(":")))


def replaced(items, index, item):
    return items[:index] + (item,) + items[index + 1:]


def fits(pattern, message):
    return pattern[0] in ("*", message[0]) and pattern[1] in ("*", message[1])


class Machine:
    """The steps of thread_steps.c, one at a time. A state is: each thread's place, whether it waits in that step, and
    its log; each rank's messages as (source, tag, value, waiting sender) and receives as (pattern, thread); and each
    rank's locks, counts and semaphore."""

    def __init__(self, words):
        self.threads = [(rank, 1000 * (rank + 1) + 100 * i, [steps[k:k + 3] for k in range(0, len(steps), 3)])
                        for rank, word in enumerate(words) for i, steps in enumerate(word.split("/"))]
        self.ranks = len(words)

    @staticmethod
    def advance(threads, index, got=None):
        place, _, log = threads[index]
        return replaced(threads, index, (place + 1, False, log if got is None else log + (got,)))

    @staticmethod
    def offers(messages, receives, pattern):
        """The oldest that fits of each sender, unless one of those receives has the right to it."""
        oldest = {}
        for i, message in enumerate(messages):
            if fits(pattern, message):
                oldest.setdefault(message[0], i)
        return [i for i in oldest.values() if not any(fits(other, messages[i]) for other, _ in receives)]

    def take(self, state, rank, i, taker, receives):
        threads, inboxes, shared = state
        messages = inboxes[rank][0]
        threads = self.advance(threads, taker, messages[i][2])
        if messages[i][3] is not None:
            threads = self.advance(threads, messages[i][3])
        return threads, replaced(inboxes, rank, (messages[:i] + messages[i + 1:], receives)), shared

    def communicate(self, state, index, step):
        threads, inboxes, shared = state
        rank, name, _ = self.threads[index]
        place, _, log = threads[index]
        waiting = replaced(threads, index, (place, True, log))
        messages, receives = inboxes[rank]
        if step[0] in "sS":
            theirs, posted = inboxes[int(step[1])]
            for waits in {True, step[0] == "S"}:
                message = (str(rank), step[2], name + place, index if waits else None)
                queue = tuple(sorted(theirs + (message,), key=lambda each: each[0]))
                yield waiting if waits else self.advance(threads, index), replaced(inboxes, int(step[1]), (queue, posted)), shared
        elif step[0] == "r":
            yield waiting, replaced(inboxes, rank, (messages, receives + ((step[1:], index),))), shared
        else:
            for i in self.offers(messages, receives, step[1:]):
                if step[0] == "p":
                    yield self.advance(threads, index, int(messages[i][0] + messages[i][1])), inboxes, shared
                else:
                    yield self.take(state, rank, i, index, receives)

    def synchronise(self, state, index, step):
        threads, inboxes, shared = state
        rank, which = self.threads[index][0], int(step[1])
        place, holds, log = threads[index]
        held, counts, posts = shared[rank]
        locked, unlocked = replaced(held, which, True), replaced(held, which, False)
        if step[0] == "u" or holds:
            moves = [(self.advance(threads, index), unlocked, counts, posts)]
        elif step[0] == "g" or (step[0] == "w" and posts):
            moves = [(self.advance(threads, index), held, counts, posts + (1 if step[0] == "g" else -1))]
        elif step[0] == "w" or held[which]:
            moves = [(self.advance(threads, index, 0), held, counts, posts)] * (step[0] == "t")
        elif step[0] == "l":
            moves = [(self.advance(threads, index), locked, counts, posts)]
        else:
            got = counts[which] if step[0] == "c" else 1
            moves = [(replaced(threads, index, (place, "holds", log + (got,))), locked,
                      replaced(counts, which, counts[which] + (step[0] == "c")), posts)]
        return [(after, inboxes, replaced(shared, rank, tuple(rest))) for after, *rest in moves]

    def successors(self, state):
        for rank, (messages, receives) in enumerate(state[1]):
            for k, (pattern, taker) in enumerate(receives):
                for i in self.offers(messages, receives[:k], pattern):
                    yield self.take(state, rank, i, taker, receives[:k] + receives[k + 1:])
        for index, (place, waits, _) in enumerate(state[0]):
            steps = self.threads[index][2]
            if place < len(steps) and waits is not True:
                yield from (self.communicate if steps[place][0] in "sSrpm" else self.synchronise)(state, index, steps[place])

    def explore(self):
        """What the ranks can print, and whether they can deadlock."""
        left = [(((0, False, ()),) * len(self.threads), (((), ()),) * self.ranks, (((False, False), (0, 0), 0),) * self.ranks)]
        seen, outcomes, deadlocks = set(left), set(), False
        while left:
            state = left.pop()
            following = set(self.successors(state))
            left.extend(following - seen)
            seen |= following
            if all(place == len(steps) for (place, _, _), (_, _, steps) in zip(state[0], self.threads)):
                logs = [(rank, "".join(f" {got}" for got in log) + "/") for (_, _, log), (rank, _, _) in zip(state[0], self.threads)]
                outcomes.add(tuple("".join(log for owner, log in logs if owner == rank) for rank in range(self.ranks)))
            else:
                deadlocks |= not following
        return outcomes, deadlocks


def generate(seed):
    """Each message has a receive, and all steps are in an order in which they could happen."""
    draw = random.Random(seed)
    ranks = [[[] for _ in range(draw.choice((2, 2, 3) if rank == 0 else (1, 2)))] for rank in range(draw.choice((2, 2, 3)))]
    tags, wild = draw.choice(("0", "01")), draw.choice((0, 0.3, 0.8))

    def add(rank, step):
        lock = draw.choice("01")
        draw.choice(ranks[rank]).append(f"l{lock}0{step}u{lock}0" if step[0] not in "ct" and draw.random() < 0.15 else step)

    for _ in range(draw.randint(2, 4)):
        sender, receiver = draw.sample(range(len(ranks)), 2) if draw.random() < 0.9 else (0, 0)
        tag = draw.choice(tags)
        pattern = "".join("*" if draw.random() < wild else each for each in (str(sender), tag))
        add(sender, f"{draw.choice('sssS')}{receiver}{tag}")
        add(receiver, draw.choice(("r{0}", "r{0}", "r{0}", "m{0}", "p{0}r{0}")).format(pattern))
        for step in draw.choice(((), (), (), ("c00", "c00"), ("t00", "c00"), ("g00", "w00"))):
            add(0, step)
    return ["/".join("".join(steps) for steps in threads) for threads in ranks]


class ThreadOrders(Case):
    def assert_agrees(self, *words):
        report = self.report("check", "-n", len(words), "--outcomes", "--keep-going", "--max-executions", 20000,
                             program("thread_steps"), *words, status=None)
        outcomes, deadlocks = Machine(words).explore()
        found = {tuple(each["stdout"]) for each in report["outcomes"]}
        kinds = {finding["kind"] for finding in report["findings"]}
        self.assertLessEqual(found, outcomes)
        self.assertLessEqual(kinds, {"deadlock"} if deadlocks else set())
        if "threads" not in report["bounds"]:
            self.assertEqual((found, bool(kinds)), (outcomes, deadlocks))
        return report

    def test_random_programs(self):
        for seed in SEEDS:
            with self.subTest(seed=seed, words=generate(seed)):
                self.assert_agrees(*generate(seed))

    def test_tags_of_their_own_take_one_execution(self):
        self.assertEqual(self.assert_agrees("s10r10/s11r11/s12r12", "r00s00/r01s01/r02s02")["executions"], 1)

    def test_each_order_of_three_sends_is_tried(self):
        report = self.assert_agrees("s10/s10/s10", "r00r00r00")
        self.assertEqual(len(report["outcomes"]), 6)
        self.assertLess(report["executions"], 10)

    def test_any_tag_makes_the_order_of_other_tags_matter(self):
        self.assertEqual(len(self.assert_agrees("s10/s11", "r0*r0*")["outcomes"]), 2)

    def test_a_lock_decides_the_order(self):
        self.assertEqual(len(self.assert_agrees("l00s10u00/l00s10u00", "r00r00")["outcomes"]), 2)
