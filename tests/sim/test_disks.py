"""The time that MPI-IO takes under `run`. The program reads while it sleeps for 0.1 s."""
from harness import Case, by_rank, program

SLOW = '<disk id="slow" read_bw="4MBps" write_bw="2MBps"/>'
FAST = '<disk id="fast" read_bw="20MBps" write_bw="10MBps"><prop id="mount" value="{}"/></disk>'


class Disks(Case):
    def times(self, hosts, a="", b="", server="", link="1GBps", speed=""):
        """What each rank takes to write 2 MB, and to read them. `speed` gives the platform to SimGrid's own kernel."""
        routes = "".join(f'<route src="{x}" dst="{y}"><link_ctn id="wire"/></route>' for x, y in ("ab", "as", "bs"))
        self.write("speed", "0 1\n")
        self.write("platform.xml", f"""<platform version="4.1"><zone id="all" routing="Full">
            <host id="a" speed="1Gf" {speed}>{a}</host><host id="b" speed="1Gf">{b}</host>
            <host id="s" speed="1Gf">{server}</host><link id="wire" bandwidth="{link}" latency="1us"/>{routes}
            </zone></platform>""")
        self.write("hosts", "".join(host + "\n" for host in hosts))
        printed = self.mpiverse("run", "-n", len(hosts), "--platform", "platform.xml", "--hostfile", "hosts",
                                program("io_calls"), "timed", 2, "data").stdout
        return [tuple(map(float, lines[0].split())) for _, lines in sorted(by_rank(printed).items())]

    def test_no_disk_takes_no_time(self):
        self.assertEqual(self.times("ab"), [(0, 0.1)] * 2)

    def test_ranks_share_the_disk_of_their_host(self):
        for speed in "", 'speed_file="speed"':
            with self.subTest(speed):
                self.assertEqual(self.times("aab", a=SLOW, b=SLOW, speed=speed), [(2, 1), (2, 1), (1, 0.5)])

    def test_hosts_without_a_disk_share_that_of_a_server(self):
        self.assertEqual(self.times("ab", server=SLOW), [(2, 1)] * 2)
        [(writing, reading)] = self.times("a", server=SLOW, link="1MBps")
        self.assertGreater(min(writing, reading), 2)

    def test_a_mount_point_picks_the_disk(self):
        self.assertEqual(self.times("a", a=SLOW + FAST.format(self.folder)), [(0.2, 0.1)])
        self.assertEqual(self.times("a", a=FAST.format("/elsewhere") + SLOW), [(1, 0.5)])
