"""The default model of a cluster: times that are derived by hand from docs/model.md, and laws on seeded platforms."""
import json
import random

from harness import SOURCE, Case, program

FORMAT_1, FORMAT_2 = (SOURCE / f"tests/golden/format_{number}.calibration.json" for number in (1, 2))
US, MIB = 1e-6, 1 << 20


def cluster(bw="100Gbps", lat="1us", more="", core=8, **properties):
    shape = {"sockets": 2, "cores_per_cache": 2, "memory_bandwidth": "100GBps", **properties}
    props = "".join(f'<prop id="{name}" value="{value}"/>' for name, value in shape.items())
    return (f'<platform version="4.1"><cluster id="c" prefix="n" suffix="" radical="0-31" speed="20Gf" core="{core}" '
            f'bw="{bw}" lat="{lat}" sharing_policy="SPLITDUPLEX" {more}>{props}</cluster></platform>')


class Modelling(Case):
    def on(self, platform):
        return "-platform", self.write("p.xml", platform)

    def rows(self, collective, platform, *flags):
        return self.report("predict", collective, *self.on(platform), *flags)["rows"]

    def assert_near(self, got, expected, part=1e-6):
        self.assertAlmostEqual(got, expected, delta=part * expected)


class ByHand(Modelling):
    def ends(self, *words, flags=()):
        report = self.report("run", "-np", 2, *self.on(cluster()), *flags, program("costs"), *words)
        return [rank["seconds"] for rank in report["ranks"]]

    def test_a_copied_message_costs_both_ends(self):
        end = 0.2 * US + 1000 / 8e9
        receiver, sender = self.ends("ping", 1000)
        self.assert_near(receiver, end + 2 * US + (1000 + 16 + 256) / 12e9 + end, 0.01)
        self.assert_near(sender, end, 0.05)

    def test_a_direct_message_has_a_handshake_and_holds_its_sender(self):
        for size in 30000, 1000000:
            for seconds in self.ends("ping", size):
                self.assert_near(seconds, 0.2 * US + 3 * 2 * US + (size + 16 + 256) / 12e9, 0.002)

    def test_no_send_below_64_kib_waits_for_its_receive(self):
        self.assertLess(self.ends("late_receiver", 65535, "isend")[1], 20 * US)
        self.assertGreater(self.ends("late_receiver", 65536, "isend")[1], 1)

    def test_a_root_pays_for_each_message_by_its_level(self):
        cache, socket, other = (0.2 + 0.04) * US, (0.45 + 0.25) * US, (0.85 + 0.4) * US
        for model in "flow", "analytic":
            two, three, five = self.rows("bcast", cluster(), "-np", "2,3,5", "-ppn", 8, "--sizes", 1000, "--algorithm",
                                         "linear", "--model", model)
            self.assert_near(two["seconds"], cache)
            self.assert_near(two["mean_seconds"], (0.75 * cache + cache) / 2)
            self.assert_near(three["seconds"], 0.75 * cache + socket)
            self.assert_near(five["seconds"], 0.75 * (cache + 2 * socket) + other)
            self.assertEqual(five["link"], "the processor of rank 0")

    def test_a_reduction_takes_time_for_its_arithmetic(self):
        bcast, reduce = (self.rows(name, cluster(), "-np", 2, "--sizes", MIB, "--algorithm", "binomial")[0]["seconds"]
                         for name in ("bcast", "reduce"))
        self.assert_near(reduce - bcast, MIB / 10e9)

    def test_ranks_share_the_memory_of_their_socket(self):
        for model in "flow", "analytic":
            for row in self.rows("alltoall", cluster(memory_bandwidth="1 GB/s"), "-np", "4,8", "-ppn", 8, "--sizes",
                                 16 * MIB, "--algorithm", "pairwise", "--model", model):
                self.assert_near(row["seconds"], 4 * (row["ranks"] - 1) * 16 * MIB * 4 / 0.5e9, 0.01)
                self.assertEqual(row["link"], "the memory of n0's socket 0")

    def test_caches_spare_the_memory(self):
        """Two ranks share 8 MiB, and have 1 MiB each. A rank goes through twice the size."""
        slow = cluster(memory_bandwidth="2MBps")
        for row, missed in zip(self.rows("alltoall", slow, "-np", 2, "-ppn", 2, "--sizes", "1280KiB,2560KiB,5MiB",
                                         "--algorithm", "pairwise"), (0.2, 0.5, 0.8), strict=True):
            self.assert_near(row["seconds"], 2 * row["bytes"] * 4 * missed / 1e6, 0.001)

    def test_copied_messages_between_caches_load_the_memory(self):
        """Each rank has a cache of its own, and receives 31 messages."""
        [row] = self.rows("alltoall", cluster(core=32, sockets=1, cores_per_cache=1, memory_bandwidth="50GBps"), "-np", 32,
                          "-ppn", 32, "--sizes", 8192, "--algorithm", "linear-nonblocking")
        self.assertEqual(row["link"], "the memory of n0")
        self.assert_near(row["seconds"] * row["link_busy"], 32 * 31 * 2 * 8192 / 0.75 / 50e9)

    def test_an_exchange_loads_the_links_with_its_acknowledgements(self):
        scatter, alltoall = (self.rows(name, cluster(), "-np", 2, "--sizes", MIB, "--algorithm", "linear-nonblocking")[0]
                             for name in ("scatter", "alltoall"))
        self.assert_near(scatter["seconds"] * scatter["link_busy"], (MIB + 272) / 12e9)
        self.assert_near(alltoall["seconds"] * alltoall["link_busy"], 1.05 * (MIB + 272) / 12e9)

    def test_an_allreduce_first_copies_its_input(self):
        """Rank 0 copies, trades, reduces, and copies the result back."""
        [row] = self.rows("allreduce", cluster(), "-np", 2, "--sizes", MIB, "--algorithm", "recursive-doubling")
        self.assert_near(row["seconds"], 2 * MIB / 25e9 + 6.2 * US + 1.05 * (MIB + 272) / 12e9 + MIB / 10e9)

    def test_open_mpis_binomial_tree_reaches_the_far_ranks_last(self):
        """So four messages go from one host to the other, and in MPICH's tree one."""
        for profile, messages in ("mpich", 1), ("openmpi", 4):
            [row] = self.rows("bcast", cluster("1Gbps"), "-np", 8, "-ppn", 4, "--sizes", MIB, "--algorithm",
                              "binomial-nonblocking", "--profile", profile)
            self.assert_near(row["seconds"] * row["link_busy"], messages * (MIB + 272) / 120e6)

    def test_run_and_predict_agree(self):
        flags = "-np", 12, "-ppn", 6, "--profile", "openmpi", "--calibration", FORMAT_2
        for collective in "scatter", "bcast", "allreduce", "allgather", "alltoall":
            for row in self.rows(collective, cluster(), *flags, "--sizes", "64,80000", "--algorithm", "default"):
                run = self.report("run", *self.on(cluster()), *flags, program("one_collective"), collective, row["bytes"])
                self.assertAlmostEqual(run["simulated_seconds"] - 0.5, row["seconds"], delta=5e-8, msg=row)

    def test_an_option_of_smpis_model_selects_it(self):
        asked = self.ends("ping", 1000, flags=["--cfg=network/model:SMPI"])
        self.assertLess(asked[1], 0.05 * US)
        self.assertEqual(self.ends("ping", 1000, flags=["--cfg=smpi/os:0:0:0"]), asked)
        configured = cluster().replace("<cluster", '<config><prop id="network/model" value="SMPI"/></config><cluster')
        report = self.report("run", "-np", 2, *self.on(configured), program("costs"), "ping", 1000)
        self.assertEqual([rank["seconds"] for rank in report["ranks"]], asked)

    def test_bad_properties_are_refused(self):
        for name, value, phrase in (("sockets", "two", "whole number"), ("cores_per_cache", 9, "from 1 to 8"),
                                    ("memory_bandwidth", 200, "give it a unit"), ("memory_bandwidth", "fast", "number")):
            self.assert_refused(["predict", "scatter", *self.on(cluster(**{name: value}))], "p.xml:1:", phrase)


class Calibrated(Modelling):
    def test_format_2_gives_back_each_ping_pong(self):
        pairs = json.loads(FORMAT_2.read_text())["pairs"]
        for level, ppn, shape in (("same_cache", 2, {}), ("same_socket", 2, {"cores_per_cache": 1}),
                                  ("other_socket", 2, {"core": 2}), ("other_node", 1, {})):
            points = pairs[level]["ping_pong"]
            for profile in "openmpi", "mpich":
                done = self.mpiverse("run", "-quiet", "-np", 2, "-ppn", ppn, *self.on(cluster(**shape)), "--calibration",
                                     FORMAT_2, "--profile", profile, program("stopwatch"), "ping-pong", 3,
                                     *(point["bytes"] for point in points))
                self.assertEqual(done.stderr, "")
                for point, line in zip(points, done.stdout.splitlines(), strict=True):
                    self.assertAlmostEqual(float(line.split()[3]), point["seconds"], delta=1e-8, msg=(level, profile, point))

    def test_bad_files_of_format_2(self):
        point = {"bytes": 8, "seconds": 1e-6}
        for pairs, phrase in (({}, "same_cache"), ({"other_node": {"stream": [point]}}, "ping_pong is missing"),
                              ({"other_node": {"ping_pong": [point, point]}}, "pairs.other_node.ping_pong[1].bytes"),
                              ({"same_cache": {"ping_pong": [{**point, "seconds": 0}]}}, "picosecond")):
            self.write("c.json", json.dumps({"format": 2, "pairs": pairs}))
            self.assert_refused(["predict", "scatter", "--calibration", "c.json"], phrase)


class Laws(Modelling):
    SEEDS = range(6)
    COLLECTIVES = "scatter", "alltoall", "allreduce", "bcast", "gather", "allgather"

    def job(self, seed):
        draw = random.Random(seed)
        ppn = draw.choice([2, 3, 4])
        calibration = [(), ("--calibration", FORMAT_1), ("--calibration", FORMAT_2)][(seed + seed // 6) % 3]
        flags = "-np", ppn * draw.randint(2, 4), "-ppn", ppn, "--profile", draw.choice(["mpich", "openmpi"])
        return self.COLLECTIVES[seed % 6], draw.choice(["", 'bb_bw="50Gbps" bb_lat="1us"']), (*flags, *calibration)

    def assert_never_falls(self, series, seed):
        for earlier, later in zip(series, series[1:]):
            for key in "seconds", "mean_seconds":
                self.assertLessEqual(earlier[key], later[key] * (1 + 1e-6), (seed, earlier, later))

    def test_a_faster_link_or_a_shorter_latency_is_never_slower(self):
        links = ("400Gbps", "0.3us"), ("100Gbps", "0.3us"), ("100Gbps", "5us"), ("500Mbps", "5us")
        for seed in self.SEEDS:
            collective, backbone, flags = self.job(seed)
            tables = [self.rows(collective, cluster(bw, lat, backbone), *flags, "--sizes", "64,20000,1MiB")
                      for bw, lat in links]
            for series in zip(*tables, strict=True):
                self.assert_never_falls(series, seed)

    def test_more_bytes_never_take_less_time(self):
        """All messages of these algorithms have the size that is given, so each list stays within one protocol."""
        algorithms = {"scatter": "linear,linear-nonblocking", "alltoall": "pairwise", "allreduce": "recursive-doubling",
                      "bcast": "binomial,chain", "gather": "linear", "allgather": "ring"}
        for seed in self.SEEDS:
            collective, backbone, flags = self.job(seed)
            draw = random.Random(seed)
            ranges = (8, 8192), (8200, 19992), (20000, 65528), (65536, 262136), (262144, 64 * MIB)
            sizes = [8 * draw.randint(low // 8, high // 8) for low, high in ranges for _ in range(4)] + [5000, 6000]
            rows = self.rows(collective, cluster(more=backbone), *flags, "--algorithm", algorithms[collective],
                             "--sizes", ",".join(map(str, sizes)))
            for algorithm in algorithms[collective].split(","):
                for low, high in ranges:
                    self.assert_never_falls([row for row in rows if row["algorithm"] == algorithm and
                                             low <= row["bytes"] <= high], seed)

    def test_the_limit_that_is_named_is_the_part_that_was_slowed(self):
        for seed, (slowed, name) in enumerate([({"bw": "1Gbps"}, "c_link_"), ({"more": 'bb_bw="1Gbps"'}, "c_backbone"),
                                               ({"memory_bandwidth": "100MBps"}, "the memory of ")]):
            _, _, flags = self.job(3 * seed)
            for model in "flow", "analytic":
                [row] = self.rows("alltoall", cluster(**slowed), *flags[:6], "--sizes", MIB, "--algorithm",
                                  "linear-nonblocking", "--model", model)
                self.assertIn(name, row["link"])
                self.assertGreater(row["link_busy"], 0.9)

    def test_a_lower_bound_counts_all_ranks_of_a_host(self):
        [row] = self.rows("alltoall", cluster(core=36), "-np", 32 * 36, "-ppn", 36, "--sizes", 65536, "--algorithm",
                          "pairwise", "--model", "analytic")
        self.assertTrue(row["lower_bound"])
        self.assert_near(row["seconds"] * row["link_busy"], 36 * 31 * 36 * 1.05 * (65536 + 272) / 12e9)
        self.assertIn("c_link_0_UP, 100% busy", self.printed.stdout)
        self.assertGreater(row["link_busy"], 0.9)
