"""The fluid model gives the times of SimGrid's kernel, and leaves to that what it does not cover."""
import random
import re

from harness import SOURCE, Case, by_rank, program

# SimGrid's lazy default misses some changes of shares.
KERNEL = "--cfg=network/optim:Full"
SMPI = "--cfg=network/TCP-gamma:4194304"  # its default, which selects SMPI's model and leaves network/model free
SETTINGS = [[], ["--cfg=network/model:LV08"], ["--cfg=network/model:CM02"], ["--cfg=network/crosstraffic:0"],
            ["--cfg=network/TCP-gamma:20000"], ["--cfg=network/weight-S:0"]]


def tangle(seed):
    """Unequal hosts, whose routes each take a few of some unequal links. The fat pipe is never the narrowest."""
    draw = random.Random(seed)
    policies = [draw.choice(["SHARED", "SPLITDUPLEX"]) for _ in range(5)] + ["FATPIPE"]
    hosts = [f'<host id="h{i}" speed="{draw.randint(1, 4)}Gf" core="{draw.randint(1, 2)}"/>' for i in range(5)]
    links = [f'<link id="l{i}" bandwidth="{draw.randint(50, 2000) if i < 5 else 2001}MBps" latency="{draw.randint(1, 60)}us" '
             f'sharing_policy="{policy}"/>' for i, policy in enumerate(policies)]

    def hop(link):
        direction = draw.choice(["UP", "DOWN"]) if policies[link] == "SPLITDUPLEX" else "NONE"
        return f'<link_ctn id="l{link}" direction="{direction}"/>'

    def hops():
        return "".join(map(hop, [draw.randrange(5), *draw.choices(range(6), k=draw.randint(0, 2))]))

    routes = [f'<route src="h{a}" dst="h{b}" symmetrical="NO">{hops()}</route>' for a in range(5) for b in range(5) if a != b]
    return f'<platform version="4.1"><zone id="z" routing="Full">{"".join(hosts + links + routes)}</zone></platform>'


def pair(host="", link="", traces=""):
    return (f'<platform version="4.1"><zone id="z" routing="Full"><host id="a" speed="1Gf" {host}/><host id="b" speed="1Gf"/>'
            f'<link id="l" bandwidth="100MBps" latency="10us" {link}/>'
            f'<route src="a" dst="b"><link_ctn id="l"/></route>{traces}</zone></platform>')


class FluidTest(Case):
    def times(self, seed, *flags):
        printed = by_rank(self.mpiverse("run", *flags, program("traffic"), seed).stdout)
        return [float(time) for rank in sorted(printed) for time in printed[rank]]

    def assert_same_times(self, seed, *flags):
        """The precision of time lets either end some flows 1 ns early."""
        ours, theirs = self.times(seed, SMPI, *flags), self.times(seed, KERNEL, *flags)
        self.assertEqual(len(ours), len(theirs))
        self.assertGreater(len(set(ours)), 5)
        for our, their in zip(ours, theirs):
            self.assertAlmostEqual(our, their, delta=1e-6 * their + 5e-9, msg=f"seed {seed} with {flags}")

    def test_the_documented_platforms(self):
        for seed, platform in enumerate(sorted((SOURCE / "sim/platforms").glob("*.xml"))):
            self.assert_same_times(seed, "-np", 24, "-platform", platform)
        self.assert_same_times(9, "-np", 8)

    def test_tangled_platforms_under_each_setting(self):
        for seed in range(18):
            self.assert_same_times(seed, "-np", 12, "-platform", self.write("p.xml", tangle(seed)),
                                   *SETTINGS[seed % len(SETTINGS)])

    def test_latencies_from_none_to_very_long(self):
        """A flow's share follows its latency, so the shares then lie many powers of ten apart."""
        for seed in range(6):
            draw = random.Random(seed)
            platform = re.sub(r'(?<=latency=")\w+', lambda _: draw.choice(["0s", "1ns", "20us", "30ms"]), tangle(seed))
            self.assert_same_times(seed, "-np", 12, "-platform", self.write("p.xml", platform), *SETTINGS[seed])

    def test_routes_without_links(self):
        hosts = "".join(f'<host id="h{i}" speed="1Gf" coordinates="{i} {i * i} 1"/>' for i in range(4))
        platform = self.write("p.xml", f'<platform version="4.1"><zone id="z" routing="Vivaldi">{hosts}</zone></platform>')
        self.assert_same_times(1, "-np", 4, "-platform", platform)

    def test_a_fat_pipe_gives_each_flow_all_its_bandwidth(self):
        """Three ranks send 1 MB each through a pipe of 1 MB/s, on routes of different latencies."""
        hosts = "".join(f'<host id="h{i}" speed="1Gf"/>' for i in range(4))
        links = "".join(f'<link id="l{i}" bandwidth="1GBps" latency="{i}ms"/>' for i in range(1, 4))
        routes = "".join(f'<route src="h{i}" dst="h0"><link_ctn id="l{i}"/><link_ctn id="fat"/></route>' for i in range(1, 4))
        platform = self.write("p.xml", f'<platform version="4.1"><zone id="z" routing="Full">{hosts}{links}<link id="fat" '
                              f'bandwidth="1MBps" latency="0s" sharing_policy="FATPIPE"/>{routes}</zone></platform>')
        report = self.report("run", "-platform", platform, "--cfg=network/model:CM02", program("timing"), "converge", 999984)
        self.assertEqual([round(rank["seconds"], 6) for rank in report["ranks"]], [1.003, 1.001, 1.002, 1.003])

    def test_the_kernel_can_be_asked_for(self):
        flags = ["run", "-np", 2, "--log=res_network.thres:debug", program("timing"), "converge", 8]
        self.assertNotIn("Latency paid", self.mpiverse(*flags).stderr)
        self.assertIn("Latency paid", self.mpiverse(flags[0], "--cfg=mpiverse/simgrid-kernel:yes", *flags[1:]).stderr)

    def test_what_varies_in_time_takes_effect(self):
        steady = self.times(1, "-platform", self.write("p.xml", pair()))
        self.write("speeds", "0 1\n0.0001 0.001\n")
        self.write("bandwidths", "0 1e8\n0.001 1e6\n")
        self.write("latencies", "0 1e-5\n0.001 0.1\n")
        trace = '<trace id="t" file="speeds" periodicity="0"/><trace_connect kind="SPEED" trace="t" element="a"/>'
        for platform in (pair(host='speed_file="speeds"'), pair(link='bandwidth_file="bandwidths"'),
                         pair(link='latency_file="latencies"'), pair(traces=trace)):
            self.assertGreater(max(self.times(1, "-platform", self.write("p.xml", platform))), 2 * max(steady), platform)

    def test_other_options_of_the_kernel_take_effect(self):
        self.assertNotEqual(self.times(1, "-np", 4, "--cfg=maxmin/concurrency-limit:1"), self.times(1, "-np", 4, SMPI))
