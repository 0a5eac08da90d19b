"""A platform that is one flat cluster gets SimGrid's routes without SimGrid."""
import os

from harness import Case, program

SHAPES = ['', 'sharing_policy="SHARED"', 'limiter_link="9Gbps" bb_bw="25Gbps" bb_lat="3us"',
          'sharing_policy="SHARED" limiter_link="7Gbps" bb_bw="5Gbps" bb_sharing_policy="FATPIPE"',
          'loopback_bw="3GBps" loopback_lat="70ns" bb_bw="12Gbps"']
IDLE = '<cluster id="idle" prefix="z" suffix="" radical="0" speed="1Gf" bw="1Gbps" lat="1us"/>'


class PlainCluster(Case):
    def platform(self, shape, beside=""):
        """With another cluster beside it, it is left to SimGrid."""
        return "-platform", self.write("p.xml", (
            '<platform version="4.1"><zone id="all" routing="Full"><cluster id="c" prefix="n-" suffix=".lab" radical="7,9-11" '
            f'speed="3Gf,1Gf" core="2" bw="10Gbps" lat="2us" {shape}>{self.properties}</cluster>{beside}</zone></platform>'))

    properties = ""

    def test_times_are_those_of_simgrids_routes(self):
        for seed, shape in enumerate(SHAPES):
            self.properties = '<prop id="sockets" value="2"/>' if seed % 2 else ""
            for flags in [], ["--cfg=network/model:SMPI"]:
                with self.subTest(shape, flags=flags):
                    own, simgrids = (self.mpiverse("run", "-np", 8, "-ppn", 2, *self.platform(shape, beside), *flags,
                                                   program("traffic"), seed).stdout for beside in ("", IDLE))
                    self.assertGreater(len(set(own.split())), 20)
                    self.assertEqual(own, simgrids)

    def test_links_have_simgrids_names(self):
        for shape, name in (("", "c_link_7_UP"), (SHAPES[1], "c_link_7"), (SHAPES[2], "c_link_7_limiter"),
                            ('bb_bw="1Gbps"', "c_backbone")):
            for beside in "", IDLE:
                self.assertIn(f" {name} ", self.mpiverse(
                    "predict", "scatter", "-np", 4, "-ppn", 1, *self.platform(shape, beside), "--sizes", "1MiB",
                    "--algorithm", "linear").stdout.replace(",", " "))

    def test_simgrid_is_loaded_only_when_it_is_needed(self):
        for flags, is_loaded in ([], False), (self.platform(""), False), (["--cfg=network/model:CM02"], True):
            said = self.mpiverse("run", "-np", 2, *flags, program("traffic"), 1, env={**os.environ, "LD_DEBUG": "files"})
            self.assertEqual("libsimgrid" in said.stderr, is_loaded, flags)
