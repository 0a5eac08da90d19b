"""What a rank costs in a large job, and that its stack is still its own."""
import mmap
import os
import unittest

from harness import SANITIZED, Case, program

RANKS = 24001  # the fewest whose stacks are packed
SMALL_STACKS = "--cfg=contexts/stack-size:256"
ALL_ELSE = 40000  # KB that a job of any size may take, with huge pages
GUARD_INSTALL = 102


def has_guard_pages():
    try:
        with mmap.mmap(-1, mmap.PAGESIZE) as page:
            page.madvise(GUARD_INSTALL)
    except OSError:
        return False
    return True


@unittest.skipIf(SANITIZED, "a sanitizer multiplies the memory and the time of so many ranks")
@unittest.skipUnless(has_guard_pages(), "stacks are packed only from Linux 6.13 on")
class PackedStacks(Case):
    def kilobytes_a_rank(self, pattern):
        """Resident, and of page tables."""
        printed = self.mpiverse("run", "-np", RANKS, SMALL_STACKS, program("footprint"), pattern).stdout
        return [int(word) / RANKS for word in printed.split()]

    def test_what_a_rank_costs(self):
        """Of a scatter, 2 KB are the root's data and the depot. A tree that held its pieces would take 7 KB more."""
        for pattern, most in ("thread", 7.6), ("scatter", 11):
            resident, tables = self.kilobytes_a_rank(pattern)
            self.assertLess(resident, most + ALL_ELSE / RANKS)
            self.assertLess(tables, 1.2)

    def test_an_overflow_is_reported(self):
        [finding] = self.report("run", "-np", RANKS, "--cfg=contexts/stack-size:128", program("footprint"), "deep",
                                status=1)["findings"]
        self.assertEqual(finding["message"], f"stack overflow in rank {RANKS // 2}, whose stack has 128 KiB")
        self.assertIn("raise --cfg=contexts/stack-size", self.printed.stderr)


class Start(Case):
    def test_a_call_is_bound_once_for_all_ranks(self):
        said = self.mpiverse("run", "-np", 300, program("footprint"), "idle", env={**os.environ, "LD_DEBUG": "bindings"})
        self.assertIn("binding file", said.stderr)
        self.assertLess(said.stderr.count("`MPI_Finalize'"), 3)

    def test_stacks_with_empty_gaps_leave_room_for_threads(self):
        for command in "run", "check":
            self.mpiverse(command, "-np", 65, program("footprint"), "thread")

    def test_the_limit_on_ranks(self):
        self.assert_refused(["run", "-np", 2000001, program("footprint"), "idle"], "2000000")


class Trees(Case):
    def test_pieces_arrive_by_every_algorithm(self):
        for scatter, gather in ("binomial", "binomial"), ("two-level", "linear"), ("han", "han"):
            self.mpiverse("run", "-np", 36, "-ppn", 4, "--algorithm", f"scatter={scatter}", "--algorithm", f"gather={gather}",
                          program("relays"))

    def test_a_piece_that_does_not_fit_is_reported(self):
        [finding] = self.report("run", "-np", 37, program("relays"), "short", status=1)["findings"]
        self.assertIn("on rank 36 with MPI_ERR_TRUNCATE", finding["message"])
