"""Simulated times, derived by hand.

Each host has a link of 1 MB/s and 1 ms each way, and the model's corrections are turned off. So a message of s bytes
takes 2 ms + (s + 16) µs.
"""
from harness import SOURCE, Case, by_rank, program

PLATFORM = """<platform version="4.1">
  <config>
    <prop id="smpi/bw-factor" value="0:1"/> <prop id="smpi/lat-factor" value="0:1"/>
    <prop id="network/crosstraffic" value="0"/>
  </config>
  <cluster id="c" prefix="n" suffix="" radical="0-3" speed="1Gf" bw="1MBps" lat="1ms"/>
</platform>"""
SMALL, LARGE = 984, 999984
ON_CALL = ["--progress", "on-call"]


class Timing(Case):
    def assert_times(self, expected, *words, flags=(), delta=1e-6):
        command = ["-n", len(expected), "-platform", self.write("p.xml", PLATFORM), *flags, program("timing"), *words]
        report = self.report("run", *command)
        printed = by_rank(self.printed.stdout)
        for rank, seconds in enumerate(expected):
            self.assertAlmostEqual(float(printed[rank][0]), seconds, delta=delta)
            self.assertAlmostEqual(report["ranks"][rank]["seconds"], seconds, delta=delta)
        self.assertAlmostEqual(report["simulated_seconds"], max(expected), delta=delta)
        return report

    def test_an_eager_send_returns_at_once_and_travels_at_once(self):
        self.assert_times([0.003, 0], "converge", SMALL)
        self.assert_times([1, 0], "late_receiver", SMALL)

    def test_a_large_send_waits_for_its_receive(self):
        report = self.assert_times([2.002, 2.002], "late_receiver", LARGE)
        self.assertEqual([round(rank["mpi_seconds"], 6) for rank in report["ranks"]], [1.002, 2.002])

    def test_senders_share_the_receivers_link(self):
        self.assert_times([3.002] * 4, "converge", LARGE)

    def test_transfers_go_on_while_their_rank_sleeps(self):
        self.assert_times([1.002, 10], "sleeping_sender", LARGE)
        self.assert_times([10] * 4, "sleeping_collective", LARGE)

    def test_on_call_a_large_message_waits_for_both_ranks(self):
        self.assert_times([11.002, 11.002], "sleeping_sender", LARGE, flags=ON_CALL)
        self.assert_times([10, 2.002], "sleeping_receiver", LARGE, flags=["--progress", "async"])
        self.assert_times([11.002, 11.002], "sleeping_receiver", LARGE, flags=ON_CALL)
        self.assert_times([4.002, 4.002], "sender_that_only_asks", LARGE, flags=ON_CALL, delta=1e-4)
        self.assert_times([0.003, 10], "sleeping_sender", SMALL, flags=ON_CALL)

    def test_on_call_a_collective_waits_for_its_ranks(self):
        """Only small messages, and only those of the first round, leave before the sleep. Large ones take four rounds."""
        self.assert_times([10 + 2 * (0.502008 + 0.252012)] * 4, "sleeping_collective", LARGE, flags=ON_CALL)
        self.assert_times([10 + 0.003] * 4, "sleeping_collective", SMALL, flags=ON_CALL)

    def test_on_call_tests_restore_the_overlap(self):
        """The tests come every 2 s. The first starts the message, or the collective's first round."""
        self.assert_times([3.002, 10], "testing_sender", LARGE, flags=ON_CALL)
        self.assert_times([10] * 4, "testing_collective", LARGE, flags=ON_CALL)

    def test_on_call_ranks_need_not_meet(self):
        """Rank 0 answers at 2 s and rank 1 starts the data at 3 s. Each sees the end at its first test past 4 s."""
        self.assert_times([6, 5], "taking_turns", LARGE, flags=ON_CALL)

    def test_on_call_a_rank_that_leaves_sends_what_it_owes(self):
        for kind in ("freed", "buffered", "unfinalized"):
            with self.subTest(kind):
                self.assert_times([4.002, 3], "forgetful_sender", LARGE, kind, flags=ON_CALL)

    def test_on_call_blocking_calls_take_no_longer(self):
        self.assert_times([2.002, 2.002], "late_receiver", LARGE, flags=ON_CALL)
        self.assert_times([3.002] * 4, "converge", LARGE, flags=ON_CALL)

    def test_on_call_changes_no_result(self):
        for name, ranks, eager_limit in (("point_to_point", 2, 65536), ("collectives", 7, 0), ("communicators", 5, 0)):
            with self.subTest(name):
                words = ["-n", ranks, f"--cfg=smpi/send-is-detached-thresh:{eager_limit}", program(name), "all"]
                self.assertEqual(by_rank(self.mpiverse("run", *ON_CALL, *words).stdout),
                                 by_rank(self.mpiverse("run", *words).stdout))

    def test_polling_and_reading_the_clock_pass_time(self):
        self.assert_times([2.003, 2], "polling_receiver", SMALL)
        self.assert_times([0.1], "polls_while_working", delta=1e-4)
        self.assert_times([3], "spins_on_clock", delta=1e-3)

    def test_declared_computation_shares_its_host(self):
        self.assert_times([6, 6, 3], "declared", flags=["-hostfile", self.write("hosts", "n0:2\nn1\n")])

    def test_other_computation_is_free_unless_measured(self):
        self.assert_times([0], "undeclared")
        flags = ["--cfg=smpi/simulate-computation:yes", "--cfg=smpi/host-speed:1Pf"]
        self.assertGreater(self.report("run", *flags, program("timing"), "undeclared")["simulated_seconds"], 10)

    def test_ping_takes_as_long_as_under_smpi(self):
        self.write("p.xml", '<?xml version="1.0"?>\n<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">\n'
                   '<platform version="4.1"><cluster id="c" prefix="n" suffix="" radical="0-1" speed="1Gf" '
                   'bw="10Gbps" lat="20us"/></platform>')
        self.write("mpiverse.h", "#define mpiverse_compute(flops)\n")
        self.call("smpicc", "-I.", "-I", SOURCE, SOURCE / "tests/programs/timing.c", "-o", "theirs")
        flags = ["-np", 2, "-platform", "p.xml", "--cfg=smpi/simulate-computation:no", "--cfg=network/model:SMPI"]
        for size in (8, 5000, 1 << 20):
            theirs = float(by_rank(self.call("smpirun", *flags, "./theirs", "converge", size).stdout)[0][0])
            ours = float(by_rank(self.mpiverse("run", *flags, program("timing"), "converge", size).stdout)[0][0])
            self.assertAlmostEqual(ours / theirs, 1, delta=0.001)

    def test_every_platform_runs_every_example_repeatably(self):
        examples = sorted((SOURCE / "examples").glob("*.c"))
        for platform in sorted((SOURCE / "sim/platforms").glob("*.xml")):
            for example in examples:
                with self.subTest(platform=platform.name, example=example.name):
                    first, second = (self.mpiverse("run", "-n", 8, "-platform", platform, program(example.stem))
                                     for _ in range(2))
                    self.assertTrue(first.stdout)
                    self.assertEqual((first.stdout, first.stderr), (second.stdout, second.stderr))
