"""Platforms by name, from flags, and from the files of Slurm and hwloc; and -ppn."""
import re
from xml.etree import ElementTree

from harness import SOURCE, Case, program

PLAIN = ["-bandwidth", "1MBps", "-latency", "1ms", "--cfg=smpi/bw-factor:0:1", "--cfg=smpi/lat-factor:0:1",
         "--cfg=network/crosstraffic:0"]
TOPOLOGY = """# two racks
SwitchName=s0 Nodes=c[08-09]
SwitchName=s1 Nodes=c10,c11 LinkSpeed=100
SwitchName=top Switches=s[0-1]
"""


def hwloc(socket, cache):
    cores = '<object type="Core"><object type="PU"/><object type="PU"/></object>' * 3
    caches = f'<object {cache}><object type="Cache" depth="2"/>{cores}</object>' * 2
    sockets = f'<object type="{socket}">{caches}</object>' * 2
    return f'<!DOCTYPE topology SYSTEM "hwloc2.dtd"><topology><object type="Machine">{sockets}</object></topology>'


class Placing(Case):
    def hosts(self, *flags):
        return " ".join(rank["host"] for rank in self.report("run", *flags, program("timing"), "converge", 1)["ranks"])

    def test_ranks_for_each_host(self):
        self.assertEqual(self.hosts("-np", 5, "-ppn", 2), "n0 n0 n1 n1 n2")
        self.assertEqual(self.hosts("-N", 2, "-hostfile", self.write("h", "b:5\na\nb\n")), "b b a a")
        self.assertEqual(self.hosts("-np", 3, "-ppn", 1, "-platform", "ethernet"), "node0 node1 node2")
        self.assertEqual(self.hosts("-np", 5, "-ppn", 2, "-hostfile", "h"), "b b a a b")
        self.assertIn("start over", self.printed.stderr)

    def test_a_described_cluster_has_a_slot_for_each_core(self):
        self.assertEqual(self.hosts("--nodes", 2, "--cores", 2), "node0 node0 node1 node1")
        self.assertEqual(self.hosts("-np", 3, "--cores", 4, "-ppn", 2), "node0 node0 node1")
        self.assertEqual(self.hosts("--topology", self.write("t", TOPOLOGY)), "c08 c09 c10 c11")

    def test_every_ready_platform_by_name(self):
        manual = (SOURCE / "docs/platforms.md").read_text()
        for path in (SOURCE / "sim/platforms").glob("*.xml"):
            self.assertIn(f"| `{path.stem}` |", manual)
            self.assertEqual(self.hosts("-np", 2, "-ppn", 2, "-platform", path.stem), "node0 node0")
        self.assertEqual(self.mpiverse("platform", "roce").stdout, (SOURCE / "sim/platforms/roce.xml").read_text())
        self.assert_refused(["predict", "bcast", "-platform", "infinyband"], "infiniband, roce")


class Describing(Case):
    def platform(self, *flags):
        return self.mpiverse("platform", *flags).stdout

    def test_flags_and_the_printed_file_predict_alike(self):
        flags = "--nodes", 3, "--cores", 4, "--sockets", 2, "--memory-bandwidth", "50GBps", "--network", "infiniband-hdr"
        self.assertRegex(self.platform(*flags), r'(?s)radical="0-2" core="4".*bw="200Gbps".*"memory_bandwidth" value="50GBps"')
        question = "predict", "bcast", "--sizes", "1MiB", "--algorithm", "chain"
        self.assertEqual(self.report(*question, *flags)["rows"],
                         self.report(*question, "-platform", self.write("p.xml", self.platform(*flags)), "-ppn", 4)["rows"])

    def test_links_above_a_switch_by_hand(self):
        """Both nodes of a switch send 1 MB to those of the other, in the second of two rounds."""
        def seconds(*flags):
            return self.report("predict", "allreduce", "--sizes", 999984, "--algorithm", "recursive-doubling", *PLAIN, *flags)["rows"][0]["seconds"]
        for tree in (["--topology", self.write("t", TOPOLOGY)], ["--nodes", 4, "--nodes-per-switch", 2]):
            self.assertAlmostEqual(seconds(*tree), 1.002 + 1.002002, delta=1e-6)
            self.assertAlmostEqual(seconds(*tree, "--oversubscription", "2:1"), 1.002 + 2.002002, delta=1e-6)

    def test_routes_through_trees_of_any_depth(self):
        """Two nodes' links take 1 ms each, and each further link 1 µs."""
        deep = TOPOLOGY + "SwitchName=core Nodes=login Switches=top,far\nSwitchName=far Nodes=d\n"
        for text, hosts, links in ((deep, "c08 c09", 0), (deep, "c08 c11", 2), (deep, "login c10", 2), (deep, "c09 d", 3),
                                   ("SwitchName=a Nodes=a,b", "b a", 0)):
            flags = "--topology", self.write("t", text), "-hostfile", self.write("h", hosts.replace(" ", "\n"))
            row, = self.report("predict", "bcast", "--sizes", 984, "--algorithm", "chain", *PLAIN, *flags)["rows"]
            self.assertAlmostEqual(row["seconds"], 0.003 + links * 1e-6, delta=1e-8, msg=hosts)

    def test_forms_of_a_topology(self):
        def routes(text):
            return sorted(re.findall(r'[_ ]src="(?!zone)(.*?)" \w*dst="(.*?)"', self.platform("--topology", self.write("t", text))))
        expected = routes(TOPOLOGY)
        self.assertEqual(expected[3:], [("c11", "switch_s1"), ("switch_s0", "switch_top"), ("switch_s1", "switch_top")])
        for form in (TOPOLOGY.lower().replace("=", " = "), TOPOLOGY.replace(" Nodes", " \\\r\n  Nodes"),
                     "\n".join(reversed(TOPOLOGY.splitlines())), TOPOLOGY + "SwitchName=spare Switches=s0,s1\n",
                     TOPOLOGY.replace("top ", "top Level=1 Nodes=c[08-11] ")):
            with self.subTest(form):
                self.assertEqual(routes(form), expected)
        self.assertEqual(len(routes("BlockName=a Nodes=x[1-2]\nBlockName=b Nodes=y\nBlockSizes=2\n")), 5)

    def test_hwloc_of_either_version(self):
        for text in (hwloc("Package", 'type="L3Cache"'), hwloc("Socket", 'type="Cache" depth="3"')):
            cluster = ElementTree.fromstring(self.platform("--nodes", 1, "--hwloc", self.write("n.xml", text)))[0]
            self.assertEqual((cluster.get("core"), {prop.get("id"): prop.get("value") for prop in cluster}),
                             ("12", {"sockets": "2", "cores_per_cache": "3"}))

    def test_what_is_refused(self):
        for text, phrase in (("", "no node"), ("SwitchName=a Nodes=n[3-1]", "t:1:"), ("NodeName=n1", "not expected"),
                             (TOPOLOGY.replace("s[0-1]", "s[0-2]"), "t:4: no line defines the switch 's2'"),
                             (TOPOLOGY * 2, "defined twice")):
            self.assert_refused(["platform", "--topology", self.write("t", text)], phrase)
        for flags, phrase in ((["--network", "token-ring"], "slingshot"), (["--sockets", 2], "--cores"),
                              (["--nodes", 2, "-platform", "torus"], "either"), (["--oversubscription", 2], "several switches"),
                              (["--hwloc", self.write("n.xml", "<topology/>")], "lstopo")):
            self.assert_refused(["predict", "bcast", *flags], phrase)
