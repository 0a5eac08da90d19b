"""The processor's costs, derived by hand on the platform of test_timing.py: SMALL takes 3 ms, and LARGE 1.002 s."""
from harness import SOURCE, Case, by_rank, program
from sim.test_timing import LARGE, ON_CALL, PLATFORM, SMALL

OVERHEADS = ["smpi/os:0:0.1:0", "smpi/ois:0:0.2:0", "smpi/or:0:0.4:0"]


def cfg(options):
    return [f"--cfg={option}" for option in options]


class Costs(Case):
    def command(self, ranks, options, words, flags=(), platform=PLATFORM):
        return ["-n", ranks, "-platform", self.write("p.xml", platform), *flags, *cfg(options), program("costs"), *words]

    def assert_times(self, expected, options, *words, flags=(), delta=1e-6):
        report = self.report("run", *self.command(len(expected), options, words, flags))
        self.assertNotIn("warning", self.printed.stderr)
        printed = by_rank(self.printed.stdout)
        for rank, seconds in enumerate(expected):
            self.assertAlmostEqual(float(printed[rank][0]), seconds, delta=delta, msg=f"rank {rank} of {words}")
        return report

    def test_a_small_message_costs_both_ranks(self):
        report = self.assert_times([0.1 + 0.003 + 0.4, 0.1], OVERHEADS, "ping", SMALL)
        self.assertEqual([round(rank["mpi_seconds"], 6) for rank in report["ranks"]], [0.503, 0.1])
        self.assert_times([1 + 0.4, 0.1], OVERHEADS, "late_receiver", SMALL)
        self.assert_times([0.1 + 0.003 + 0.4, 0.1], OVERHEADS, "ping", SMALL, "persistent")
        for call in ("isend", "isend_c", "isendrecv"):
            self.assert_times([0.2 + 0.003 + 0.4, 0.2], OVERHEADS, "ping", SMALL, call)
        self.assert_times([0.2 + 0.003 + 0.4] * 2, OVERHEADS, "exchange", SMALL)

    def test_a_message_that_waits_for_its_receive_costs_what_it_does_in_smpi(self):
        self.assert_times([1.002] * 2, OVERHEADS, "ping", LARGE)
        self.assert_times([0.2 + 1.002] * 2, OVERHEADS, "ping", LARGE, "isend")
        self.assert_times([0.1 + 0.003] * 2, OVERHEADS, "ping", SMALL, "ssend")

    def test_a_piece_holds_above_its_size_and_the_first_also_below(self):
        pieces = ["smpi/os:984:0.5:1ms;100:100ms:1e-4;"]
        for size, cost in ((4, 0.1004), (984, 0.1984), (985, 1.485)):
            self.assert_times([cost + 0.002 + (size + 16) * 1e-6, cost], pieces, "ping", size)
        self.assert_times([0.003, 0], ["smpi/os:0:0.1:-1e-3"], "ping", SMALL)

    def test_a_buffered_message_is_copied_twice(self):
        self.assert_times([2 * 0.984 + 0.003, 0.984], ["mpiverse/copy-cost:1ms"], "ping", SMALL)
        self.assert_times([1.002] * 2, ["mpiverse/copy-cost:1ms"], "ping", LARGE)

    def test_waitall_deals_with_each_message_as_it_comes(self):
        self.assert_times([3.003 + 0.4, 1, 2, 3], ["smpi/or:0:0.4:0"], "staggered", SMALL)
        self.assert_times([1.003 + 3 * 2, 1, 2, 3], ["smpi/or:0:2:0"], "staggered", SMALL)

    def test_a_batch_is_paid_for_once_it_is_complete(self):
        self.assert_times([3.003 + 0.4 + 3 * 0.1, 1, 2, 3], ["smpi/or:0:0.4:0", "mpiverse/waitall-statuses:0.1"],
                          "staggered", SMALL)

    def test_the_root_of_a_collective_pays_for_each_message_in_turn(self):
        for flags in ((), ON_CALL):
            self.assert_times([0.6, 0.603, 0.803, 1.003], OVERHEADS, "rooted", SMALL, flags=flags)
            self.assert_times([0.2 + 0.005 + 3 * 0.4] + [0.2] * 3, OVERHEADS, "rooted", SMALL, "gather", flags=flags)
        self.assert_times([0.3, 0.103, 0.203, 0.303], ["smpi/os:0:0.1:0"], "rooted", SMALL)

    def test_a_cheap_message_does_not_overtake(self):
        self.assert_times([0.984 + 0.003016, 0.984], ["smpi/ois:0:0:1ms"], "in_order", SMALL)

    def test_costs_change_no_result(self):
        options = cfg(["smpi/os:0:0:0;8:3us:1ns", "smpi/or:0:2us:0", "smpi/async-small-thresh:16", "smpi/test:1us"])
        for name, ranks in (("collectives", 7), ("communicators", 5)):
            words = ["-n", ranks, program(name), "all"]
            self.assertEqual(by_rank(self.mpiverse("run", *options, *words).stdout),
                             by_rank(self.mpiverse("run", *words).stdout))

    def test_a_root_that_dies_sends_no_more(self):
        dying = PLATFORM.replace("</platform>", '<trace id="t" periodicity="0">0.5 0</trace>'
                                 '<trace_connect kind="HOST_AVAIL" trace="t" element="n0"/></platform>')
        words = self.command(4, ["smpi/ois:0:0.2:0"], ["rooted", SMALL], platform=dying)
        report = self.report("run", *words, status=1)
        self.assertEqual(sorted(by_rank(self.printed.stdout)), [1, 2])
        self.assertEqual((report["ranks"][0]["dead"], report["ranks"][0]["seconds"]), (True, 0.5))

    def test_between_the_thresholds_the_sender_is_free_and_the_data_waits(self):
        self.assert_times([1, 0], [f"smpi/async-small-thresh:{SMALL + 1}"], "late_receiver", SMALL)
        self.assert_times([1.003 + 0.4, 0.1], [f"smpi/async-small-thresh:{SMALL}", *OVERHEADS], "late_receiver", SMALL)
        self.assert_times([1.003] * 2, [f"smpi/send-is-detached-thresh:{SMALL}"], "late_receiver", SMALL)

    def test_waitall_pays_for_the_path_of_each_batch(self):
        for kind, nanoseconds in (("plain", 1000 * 10), ("statuses", 1000 * 27), ("null", 960 * 10 + 40 * 25),
                                  ("collective", 960 * 10 + 40 * 25), ("persistent", 960 * 10 + 40 * 25),
                                  ("singly", 0)):
            self.assert_times([nanoseconds * 1e-9], [], "waitall", 1000, kind, delta=1e-10)
        self.assert_times([0], [], "waitall", 1000, flags=["--profile", "openmpi"], delta=1e-10)

    def test_options_price_completion_under_every_profile(self):
        prices = ["mpiverse/waitall-fast:1ms", "mpiverse/waitall-null:2ms", "mpiverse/waitall-statuses:3ms",
                  "mpiverse/waitall-allocation:1", "mpiverse/completion-cost:5ms"]
        for profile in ("mpich", "openmpi"):
            for count, kind, seconds in ((64, "plain", 0.064), (65, "null", 1.066), (2, "statuses", 0.006),
                                         (100, "singly", 0.5)):
                self.assert_times([seconds], prices, "waitall", count, kind, flags=["--profile", profile])

    def test_a_poll_takes_its_price_whether_it_misses_or_not(self):
        """The message is there at 1.003 s, during the fourth poll."""
        self.assert_times([4 * 0.3 + 0.4, 1], ["smpi/test:0.3", "smpi/iprobe:7", "smpi/or:0:0.4:0"], "polls", SMALL)
        self.assert_times([5 * 0.3, 1], ["smpi/iprobe:0.3", "smpi/test:7"], "polls", SMALL, "iprobe")
        self.assert_times([1.003, 1], ["smpi/test:0"], "polls", SMALL)
        stuck = self.report("run", *self.command(2, ["smpi/test:1ms"], ["polls", SMALL, "in_vain"]), status=1)
        self.assertEqual(stuck["findings"][0]["kind"], "deadlock")

    def test_bad_prices_are_refused_and_unknown_options_get_a_warning(self):
        for option, phrase in (("smpi/os:1e-6", "BYTES:SECONDS"), ("smpi/or:x:1:1", "BYTES:SECONDS"),
                               ("smpi/ois:0:1:fast", "not a number"), ("mpiverse/copy-cost:-1", "negative"),
                               ("smpi/test:1e300", "more than"), ("smpi/async-small-thresh:-1", "whole number")):
            self.assert_refused(["run", *self.command(2, [option], ["ping", 0])], option.partition(":")[0], phrase)
        for option in ("mpiverse/waitall-slow:1", "smpi/grow-injected-times:yes", "smpi/shared-malloc:local"):
            warning = self.mpiverse("run", *self.command(2, [option], ["ping", 0])).stderr
            self.assertIn(f"{option.partition(':')[0]} is not supported", warning)

    def test_overheads_agree_with_smpi(self):
        self.write("p.xml", '<?xml version="1.0"?>\n<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">\n'
                   '<platform version="4.1"><cluster id="c" prefix="n" suffix="" radical="0-3" speed="1Gf" '
                   'bw="10Gbps" lat="20us"/></platform>')
        self.call("smpicc", "-I", SOURCE, SOURCE / "tests/programs/costs.c", "-o", "theirs")
        options = cfg(["smpi/simulate-computation:no", "smpi/os:0:1e-3:1e-7;1000:2e-3:2e-7", "smpi/ois:0:4e-3:1e-8",
                       "smpi/or:0:8e-3:0;1000:16e-3:1e-7", "smpi/async-small-thresh:2000", "smpi/test:0.3",
                       "smpi/grow-injected-times:no"])
        cases = [(2, "ping", size, kind) for size in (1000, 1001, 1 << 20) for kind in ("send", "isend")]
        cases += [(2, "ping", 8, kind) for kind in ("ssend", "persistent")] + [(2, "exchange", 8)]
        cases += [(2, "late_receiver", 8), (2, "late_receiver", 30000), (4, "staggered", 8), (2, "polls", 8)]
        for ranks, *words in cases:
            flags = ["-np", ranks, "-platform", "p.xml", *options]
            theirs = by_rank(self.call("smpirun", *flags, "./theirs", *words).stdout)
            ours = by_rank(self.mpiverse("run", *flags, program("costs"), *words).stdout)
            for rank in range(ranks):
                with self.subTest(words=words, rank=rank):
                    self.assertAlmostEqual(float(ours[rank][0]), float(theirs[rank][0]), delta=1e-6)
