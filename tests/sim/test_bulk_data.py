"""Under `run`, large data goes from buffer to buffer in one copy, and pages that nobody has touched in none."""
import os
import unittest
from pathlib import Path

from harness import SANITIZED, Case, by_rank, program

HUGE_PAGES = Path("/sys/kernel/mm/transparent_hugepage/enabled")


class BulkDataTest(Case):
    def run_scenario(self, name, *flags, ranks=2):
        return self.mpiverse("run", "-np", ranks, *flags, program("bulk_data"), name).stdout

    def test_every_byte_arrives(self):
        for name in ("sparse", "into_each_kind_of_memory", "strided_and_truncated", "replaced", "collectives",
                     "early_root", "mapped_over_the_heap"):
            self.run_scenario(name)

    def test_also_if_the_sender_goes_on_before_the_data_has_left(self):
        for name in ("into_each_kind_of_memory", "collectives"):
            self.run_scenario(name, "--cfg=smpi/send-is-detached-thresh:100000000")

    @unittest.skipIf(SANITIZED, "the sanitizer's allocator takes the place of the heaps")
    @unittest.skipUnless(os.access("/proc/self/pagemap", os.R_OK), "the kernel does not tell which pages are touched")
    @unittest.skipIf(HUGE_PAGES.exists() and "[always]" in HUGE_PAGES.read_text(), "a touched byte takes a huge page")
    def test_untouched_pages_take_no_memory(self):
        """The ranks allocate 512 MiB in each."""
        for name, ranks in (("untouched", 2), ("few_fill", 512)):
            self.assertIn(int(by_rank(self.run_scenario(name, ranks=ranks))[0][0]), range(1, 256), name)
