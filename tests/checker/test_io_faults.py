"""What `check` finds in wrong uses of MPI-IO, and which orders it tries."""
from itertools import permutations, product

from harness import BIN, SOURCE, Case, marked_lines, program

PROGRAM = program("io_faults")
FAULTS = {
    "file-race": ("no_first_sync", "no_barrier", "no_second_sync", "separate_opens", "atomic_opens", "halos_written",
                  "read_in_flight", "posix_after_close", "posix_while_open", "end_sought"),
    "assertion": ("shared_order", "atomic_order", "atomic_in_flight", "tested_once"),
    "collective-mismatch": ("skipped_write", "other_sizes", "other_names", "other_views"),
    "deadlock": ("message_around_write",),
    "buffer-race": ("split_buffer_reused",),
    "buffer-bounds": ("small_buffer",),
    "type-mismatch": ("other_etype",),
    "mpi-error": ("closed_in_flight", "not_unique"),
    "leak": ("left_open",),
}
ZEROES = bytes(4096)


class Faults(Case):
    def check(self, ranks, *words, **options):
        self.data = self.write("data", ZEROES)
        return self.report("check", "-n", ranks, *words, **options)

    def test_a_program_with_address_sanitizer(self):
        self.call(BIN / "mpiverse-cc", "-fsanitize=address", "-I", SOURCE, SOURCE / "tests/programs/io_faults.c", "-o", "faults")
        self.assertEqual([each["kind"] for each in self.check(2, "./faults", "no_barrier", status=1)["findings"]], ["file-race"])

    def test_each_has_its_lines_replays_and_leaves_the_file_alone(self):
        for kind, scenario in ((kind, scenario) for kind in FAULTS for scenario in FAULTS[kind]):
            with self.subTest(scenario):
                finding = self.check(2, PROGRAM, scenario, status=1)["findings"][0]
                lines = marked_lines("io_faults.c", scenario) or marked_lines("io_faults.c", "hand_over")
                self.assertEqual(finding["kind"], kind)
                self.assertLessEqual(set(lines), {place["line"] for place in finding["locations"]})
                again = self.report("replay", finding["schedule"], status=1)["findings"][0]
                self.assertEqual((again["message"], self.data.read_bytes()), (finding["message"], ZEROES))

    def test_each_goes_with_its_fix(self):
        for scenario in sum(FAULTS.values(), ("idioms",)):
            with self.subTest(scenario):
                self.assertEqual(self.check(2, PROGRAM, scenario, "fixed")["findings"], [])

    def test_a_race_says_what_is_missing(self):
        for scenario, lack in (("no_first_sync", "the writer does not sync in between"),
                               ("no_barrier", "nothing orders the two"),
                               ("no_second_sync", "the reader does not sync in between")):
            with self.subTest(scenario):
                [finding] = self.check(2, PROGRAM, scenario, status=1)["findings"]
                self.assertEqual(finding["message"].partition(" it, and ")[2], lack)

    def test_an_error_that_the_default_handler_returns_is_a_warning(self):
        [finding] = self.check(2, PROGRAM, "error_ignored")["findings"]
        self.assertEqual((finding["kind"], finding["severity"]), ("mpi-error", "warning"))
        [finding] = self.check(2, PROGRAM, "error_ignored", "fixed", status=1)["findings"]
        self.assertIn("MPI_ERR_READ_ONLY", finding["message"])

    def outcomes(self, ranks, *words, binary=PROGRAM):
        report = self.check(ranks, "--outcomes", binary, *words)
        printed = ("".join(outcome["stdout"]).replace("\n", "") for outcome in report["outcomes"])
        return report["executions"], sorted(printed)

    def test_the_shared_pointer_is_taken_in_every_order(self):
        self.assertEqual(self.outcomes(3, "all_share"), (6, ["".join(order) for order in permutations("012")]))

    def test_threads_take_it_in_every_order_too(self):
        self.assertEqual(self.outcomes(2, binary=program("io_threads")),
                         (24, ["".join(order) for order in permutations("0123")]))

    def test_only_atomic_accesses_that_conflict_are_ordered(self):
        self.assertEqual(self.outcomes(3, "all_overwrite"), (6, ["0", "1", "2"]))
        all_seen = ["-1" + "".join(seen) for seen in product("01", repeat=3)]
        self.assertEqual(self.outcomes(4, "one_writes"), (8, all_seen))
        report = self.check(4, PROGRAM, "interleaved")
        self.assertEqual((report["executions"], report["bounds"]), (1, []))

    def test_a_rank_may_wait_for_a_file_to_change(self):
        report = self.check(2, PROGRAM, "flag_awaited")
        self.assertEqual((report["findings"], report["bounds"]), ([], ["polls"]))
        self.write("data", ZEROES)
        self.mpiverse("run", "-n", 2, PROGRAM, "flag_awaited")
