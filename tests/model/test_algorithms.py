"""The algorithms of the collectives: their results, their times as derived by hand, and who selects which.

Each host has a link of 1 MB/s and 1 ms each way, and the model's corrections are turned off. So a message of s bytes
takes 2 ms + (s + 16) µs between hosts. Within a host it takes 0.1 ms + (s + 16) / 10 µs, whatever else is under way.
"""
import re
from itertools import product

from harness import SOURCE, Case, by_rank, program

PLATFORM = """<platform version="4.1">
  <config>
    <prop id="smpi/bw-factor" value="0:1"/> <prop id="smpi/lat-factor" value="0:1"/>
    <prop id="network/crosstraffic" value="0"/>
  </config>
  <cluster id="c" prefix="n" suffix="" radical="0-39" speed="1Gf" bw="1MBps" lat="1ms"
           loopback_bw="10MBps" loopback_lat="0.1ms"/>
</platform>"""
PIECE = 100000  # too large to be sent eagerly
KIB = 1024
OPEN_MPI = ["--profile", "openmpi"]
NEVER_EAGER = "--cfg=smpi/send-is-detached-thresh:0"
SLOW_LIBRARY = ["--progress", "on-call", "--cfg=smpi/ois:0:1ms:0", "--cfg=smpi/or:0:2ms:0"]


def message(size, sharing=1):
    """The time of one of so many messages of one size that share a link."""
    return 0.002 + sharing * (size + 16) * 1e-6


def local_message(size):
    return 0.0001 + (size + 16) * 1e-7


def force(collective, name):
    return ["--algorithm", f"{collective}={name}"]


class Algorithms(Case):
    def run_on(self, hosts, flags, *words, platform=PLATFORM):
        """`hosts` has the number of each rank's host, or is a number of ranks with a host each."""
        hosts = range(hosts) if isinstance(hosts, int) else hosts
        hostfile = self.write("hosts", "".join(f"n{host}\n" for host in hosts))
        return self.mpiverse("run", "-platform", self.write("p.xml", platform), "-hostfile", hostfile, *flags,
                             program("algorithms"), *words)

    def times_of_calls(self, hosts, flags, *words):
        """For each call, the time of each rank."""
        printed = by_rank(self.run_on(hosts, flags, "timed", *words).stdout)
        return list(zip(*([float(line) for line in printed[rank]] for rank in sorted(printed))))

    def times(self, hosts, flags, *words):
        return self.times_of_calls(hosts, flags, *words)[0]

    def names(self, collective):
        refusal = self.mpiverse("run", *force(collective, "?"), program("algorithms"), status=2).stderr
        return refusal.strip().split("it has ")[1].split(", ")


class Results(Algorithms):
    COLLECTIVES = ["scatter", "bcast", "gather", "reduce", "allreduce", "allgather", "alltoall"]
    UNEVEN_HOSTS = [0, 0, 1, 2, 1, 1, 3, 0, 2, 4, 4, 4, 5, 0, 6, 6, 1, 7]

    def test_every_algorithm_gives_right_results_and_is_documented(self):
        manual = (SOURCE / "docs/collectives.md").read_text()
        for collective in self.COLLECTIVES:
            for name in self.names(collective):
                with self.subTest(collective=collective, name=name):
                    self.run_on(self.UNEVEN_HOSTS, force(collective, name), "results", collective)
                    self.assertRegex(manual, re.compile(rf"^\| `{name}` \|[^|]*\b{collective}\b", re.I | re.M))

    def test_every_selector_gives_right_results(self):
        for flags in ([], OPEN_MPI, ["--cfg=smpi/coll-selector:default"]):
            with self.subTest(flags):
                self.run_on(self.UNEVEN_HOSTS, flags, "results", "each")

    def test_long_messages_keep_their_data_whenever_they_are_read(self):
        """Their payloads are lent. They are read before the send is done, or after it, or leave only at a later call."""
        for collective in self.COLLECTIVES:
            for name in self.names(collective):
                for flags in ([NEVER_EAGER], [NEVER_EAGER, *SLOW_LIBRARY], SLOW_LIBRARY):
                    with self.subTest(collective=collective, name=name, flags=flags):
                        self.run_on(self.UNEVEN_HOSTS[:6], flags + force(collective, name), "long_results", collective)
        self.assertEqual(self.report("check", "-n", 4, program("algorithms"), "long_results", "each")["verdict"], "verified")

    def test_a_payload_that_is_overwritten_in_its_round_is_not_lent(self):
        self.run_on(5, [NEVER_EAGER], "long_sums_across")

    def test_a_death_spoils_no_result_that_is_reported_as_good(self):
        completed = set()
        for name, seconds in product(("ring", "rabenseifner", "binomial"), (0.03, 0.11, 0.17, 0.25)):
            dying = PLATFORM.replace("</platform>", f'<trace id="t" periodicity="0">{seconds} 0</trace>'
                                     '<trace_connect kind="HOST_AVAIL" trace="t" element="n2"/></platform>')
            done = self.run_on(5, [NEVER_EAGER, *force("allreduce", name)], "sums_despite_death", platform=dying)
            completed |= {lines[0] for lines in by_rank(done.stdout).values()}
        self.assertLessEqual({"0", "1"}, completed)
        report = self.report("check", "-n", 3, "--fail-ranks", 1, program("algorithms"), "sums_despite_death")
        self.assertGreater(report["executions"], 1)

    def test_alltoall_goes_on_past_one_window(self):
        self.run_on(34, force("alltoall", "scattered"), "results", "alltoall")


class Times(Algorithms):
    def assert_times(self, expected, collective, name, *words, size=PIECE, hosts=None):
        got = self.times(hosts or len(expected), force(collective, name), collective, size, *words)
        self.assertEqual(len(got), len(expected))
        for rank, seconds in enumerate(expected):
            self.assertAlmostEqual(got[rank], seconds, delta=2e-6, msg=f"rank {rank} of {got}")

    def test_linear_scatter_serves_one_rank_after_another(self):
        one = message(PIECE)
        self.assert_times([3 * one, one, 2 * one, 3 * one], "scatter", "linear")

    def test_linear_scatter_does_not_wait_for_eager_sends(self):
        self.assert_times([0] + [message(984, sharing=3)] * 3, "scatter", "linear", size=984)

    def test_nonblocking_scatter_shares_the_roots_link(self):
        self.assert_times([message(PIECE, sharing=3)] * 4, "scatter", "linear-nonblocking")

    def test_binomial_scatter_starts_with_the_largest_subtree(self):
        one, two, four = (message(pieces * PIECE) for pieces in (1, 2, 4))
        self.assert_times([four + two + one] * 8, "scatter", "binomial")
        # Of seven ranks, rank 4 gets three pieces, and passes one to rank 6 and then one to rank 5.
        three = message(3 * PIECE)
        self.assert_times([three + two + one] * 4 + [three + 2 * one] * 2 + [three + one], "scatter", "binomial")

    def test_two_level_scatter_sends_one_message_to_each_host(self):
        total = message(2 * PIECE, sharing=2) + local_message(PIECE)
        self.assert_times([total] * 6, "scatter", "two-level", hosts=[0, 0, 1, 1, 2, 2])
        self.assert_times([total] * 6, "scatter", "two-level", hosts=[0, 1, 2, 0, 1, 2])

    def test_scatter_across_an_intercommunicator(self):
        one, two, four = (message(pieces * PIECE) for pieces in (1, 2, 4))
        self.assert_times([4 * one, one, 2 * one, 3 * one, 4 * one], "scatter", "linear", "inter")
        self.assert_times([message(PIECE, sharing=4)] * 5, "scatter", "linear-nonblocking", "inter")
        self.assert_times([four] + [four + two + one] * 4, "scatter", "remote-leader", "inter")

    def test_a_pipeline_overlaps_its_segments(self):
        """Four segments take four rounds to reach rank 1, and one more for each rank after it."""
        one = message(64 * KIB)
        self.assert_times([4 * one, 5 * one, 6 * one, 6 * one], "bcast", "pipeline", size=256 * KIB)

    def test_rabenseifner_halves_and_doubles(self):
        self.assert_times([2 * (message(2 * PIECE) + message(PIECE))] * 4, "allreduce", "rabenseifner", size=4 * PIECE)

    def test_rings_take_a_round_for_each_other_rank(self):
        self.assert_times([4 * message(PIECE)] * 5, "allgather", "ring")
        self.assert_times([8 * message(PIECE)] * 5, "allreduce", "ring", size=5 * PIECE)


class Selection(Algorithms):
    """A choice shows in the times: they are those of the algorithm when it is forced, and not those of its rival."""

    PAIRS = [host for host in range(8) for _ in range(2)]

    def compare(self, flags, hosts, call, sizes, names):
        """For each size, those of the algorithms that take as long as the one that is chosen."""
        function, *variants = call.split()
        words = [function, *sizes, *variants]
        chosen = self.times_of_calls(hosts, flags, *words)
        forced = {name: self.times_of_calls(hosts, flags + force(function.removeprefix("i"), name), *words)
                  for name in names}
        return [[name for name in names if all(abs(a - b) < 1e-8 for a, b in zip(times, forced[name][index]))]
                for index, times in enumerate(chosen)]

    def assert_selects(self, flags, hosts, call, size, name, rival):
        with self.subTest(hosts=hosts, call=call):
            self.assertEqual(self.compare(flags, hosts, call, [size], [name, rival]), [[name]])

    def assert_thresholds(self, flags, rows):
        for hosts, call, below, size, above in rows:
            with self.subTest(hosts=hosts, call=call, size=size):
                self.assertEqual(self.compare(flags, hosts, call, [size - 1, size], [below, above]), [[below], [above]])

    def test_mpich_thresholds(self):
        self.assert_thresholds([], [
            (5, "scatter inter", "remote-leader", 512, "linear"),
            (5, "gather inter", "remote-leader", 512, "linear"),
            (8, "bcast", "binomial", 12289, "scatter-doubling"),
            (8, "bcast", "scatter-doubling", 512 * KIB + 1, "scatter-ring"),
            (9, "bcast", "binomial", 12289, "scatter-ring"),
            ([0, 1, 2] * 3, "bcast", "two-level", 12288, "binomial"),
            (4, "reduce", "binomial", 2049, "rabenseifner"),
            (4, "allreduce", "recursive-doubling", 9, "rabenseifner"),
            (4, "iallreduce", "recursive-doubling", 2049, "rabenseifner"),
            (4, "allgather", "recursive-doubling", 128 * KIB, "ring"),
            (5, "allgather", "bruck", 16 * KIB, "ring"),
            (8, "alltoall", "bruck", 257, "scattered"),
            (4, "alltoall", "scattered", 32 * KIB + 1, "pairwise")])

    def test_mpich_looks_at_more_than_the_size(self):
        self.assert_selects([], 7, "bcast", PIECE, "binomial", "scatter-ring")
        self.assert_selects([], 4, "allreduce own-op", PIECE, "recursive-doubling", "rabenseifner")
        self.assert_selects([], self.PAIRS, "reduce", PIECE, "two-level", "rabenseifner")
        self.assert_selects([], self.PAIRS, "reduce ordered-op", PIECE, "binomial", "linear")
        self.assert_selects([], self.PAIRS, "allreduce", 8, "two-level", "recursive-doubling")
        self.assert_selects([], 4, "alltoall in-place", 8, "swap", "scattered")
        self.assert_selects(["--profile", "standard"], 8, "scatter", PIECE, "binomial", "linear-nonblocking")

    def test_open_mpi_thresholds(self):
        self.assert_thresholds(OPEN_MPI, [
            (8, "scatter", "binomial", 16 * KIB, "linear-nonblocking"),
            (4, "scatter", "linear-nonblocking", 1024 * KIB, "linear"),
            (4, "gather", "linear", 256 * KIB, "linear-sync"),
            (16, "bcast", "knomial", 4 * KIB, "binomial-nonblocking"),
            (8, "reduce", "binary", 8 * KIB, "binomial"),
            (8, "allreduce", "recursive-doubling", 8 * KIB, "rabenseifner"),
            (32, "allgather", "recursive-doubling", KIB, "neighbor"),
            (16, "alltoall", "bruck", 512, "linear-nonblocking")])

    def test_open_mpi_looks_at_more_than_the_size(self):
        self.assert_selects(OPEN_MPI, 5, "scatter inter", PIECE, "remote-leader", "linear")
        self.assert_selects(OPEN_MPI, 16, "reduce ordered-op", 120, "in-order-binary", "binomial")
        self.assert_selects(OPEN_MPI, 6, "allgather", 8, "bruck", "ring")
        self.assert_selects(OPEN_MPI, 33, "allgather", KIB, "ring", "bruck")
        self.assert_selects(OPEN_MPI, 4, "iallreduce", 8, "binomial", "recursive-doubling")

    def test_an_algorithm_that_does_not_apply_gives_way(self):
        for hosts, name, words in [(5, "neighbor", ["allgather", 8]), (4, "two-level", ["scatter", 8]),
                                   (4, "ring", ["allreduce", 3]), (4, "chain", ["reduce", 12, "ordered-op"])]:
            with self.subTest(name):
                self.assertEqual(self.times(hosts, force(words[0], name), *words), self.times(hosts, [], *words))


class Options(Algorithms):
    def assert_scatters_as(self, name, *flags):
        words = ["scatter", PIECE]
        self.assertEqual(self.times(8, flags, *words), self.times(8, force("scatter", name), *words))

    def test_smpis_options_map_onto_the_algorithms(self):
        self.assert_scatters_as("linear-nonblocking", "--cfg=smpi/coll-selector:ompi")
        self.assert_scatters_as("linear-nonblocking", "--cfg=smpi/coll-selector:default")
        self.assert_scatters_as("binomial", *OPEN_MPI, "--cfg=smpi/coll-selector:mpich")
        self.assert_scatters_as("linear", "--cfg=smpi/scatter:ompi_basic_linear")

    def test_the_narrower_choice_wins(self):
        self.assert_scatters_as("binomial", "--cfg=smpi/scatter:mpich", "--cfg=smpi/coll-selector:ompi")
        self.assert_scatters_as("linear", *force("scatter", "linear"), "--cfg=smpi/scatter:ompi_binomial")
        self.assert_scatters_as("linear", *force("scatter", "binomial"), *force("scatter", "linear"),
                                *force("scatter", "remote-leader"), *force("bcast", "chain"))

    def test_what_only_smpi_has_gets_a_warning(self):
        for option in ("smpi/coll-selector:impi", "smpi/bcast:NTSB", "smpi/scatter:automatic"):
            with self.subTest(option):
                done = self.run_on(2, [f"--cfg={option}"], "timed", "bcast", 8)
                self.assertIn(f"{option} is not supported", done.stderr)

    def test_unknown_names_are_refused_with_the_known_ones(self):
        for flags, phrase in [(force("scatter", "ring"), "linear, linear-nonblocking, binomial, two-level"),
                              (force("shuffle", "linear"), "scatter, bcast, gather"),
                              (["--algorithm", "binomial"], "COLLECTIVE=NAME"),
                              (["--cfg=smpi/coll-selector:lam"], "mpich, ompi, default"),
                              (["--cfg=smpi/scatter:fast"], "ompi_binomial")]:
            with self.subTest(flags):
                self.assert_refused(["run", *flags, program("algorithms")], phrase)
