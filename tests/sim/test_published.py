"""Output of the OSU and Intel MPI benchmarks, in calibrations and beside predictions. The figures are made up."""
import csv
import json
from xml.etree import ElementTree

from harness import Case
from sim.test_timing import PLATFORM

SIZES = [0, 8, 4096, 65536, 1 << 20, 4 << 20]


def microseconds(size):
    return 2 + size / 8192


def osu(title, header, rows):
    return f"\n# OSU MPI {title} Test v7.3\n# Datatype: MPI_CHAR.\n# Size    {header}\n" + "".join(
        f"{size:<10}" + "".join(f"{figure:18.4f}" for figure in figures) + "\n" for size, *figures in rows)


def imb(name, ranks, header, rows):
    return (f"#-----\n# Benchmarking {name} \n# #processes = {ranks} \n# ( 2 additional processes waiting in MPI_Barrier)\n"
            f"#-----\n   #bytes #repetitions  {header}\n" +
            "".join(f"{size:9} 1000 " + " ".join(f"{figure:.4f}" for figure in figures) + "\n" for size, *figures in rows))


def latency(factor=1):
    return osu("Latency", "Latency (us)", [(size, factor * microseconds(size)) for size in SIZES])


LATENCY = latency()
PING_PONG = imb("PingPong", 2, "t[usec] Mbytes/sec", [(size, microseconds(size), 1) for size in SIZES])
SCATTER = osu("Scatter Latency", "Avg Latency(us)   Min Latency(us)   Max Latency(us)", [(99984, 204000, 1, 9e6)])
SEVERAL = "".join(imb(name, ranks, "t_min[usec] t_max[usec] t_avg[usec]", [(0, 1, 1, 1), (99984, 1, 9e6, ranks * 51000)])
                  for name in ("Gather", "Scatter") for ranks in (2, 4))


class Importing(Case):
    def calibration(self, *words):
        self.printed = self.mpiverse("calibrate", *words, "--output", "c.json")
        return json.loads((self.folder / "c.json").read_text())

    def imported(self, text):
        return self.calibration("--import", self.write("other_node.txt", text))

    def test_the_report_has_the_latency_and_the_bandwidth(self):
        self.imported(LATENCY)
        self.assertRegex(self.printed.stdout, r"other_node +6 +2\.000 +8192\.00")

    def test_a_prediction_says_what_it_rests_on(self):
        self.imported(LATENCY)
        for words, calibrated, has_error in ((["scatter"], False, True), (["scatter", "--calibration", "c.json"], True, True),
                                             (["scan"], False, False), (["scatter", "--model", "analytic"], False, False),
                                             (["scatter", "--cfg=network/model:SMPI"], False, False)):
            report = self.report("predict", *words, "-np", 2, "--sizes", 8)
            self.assertEqual((report["calibrated"], report["median_error"] is not None), (calibrated, has_error), words)
            line = self.printed.stdout.splitlines()[1]
            self.assertEqual((line.startswith("calibrated;"), line.endswith("%")), (calibrated, has_error), line)

    def test_a_version_of_open_mpi_in_the_log_picks_its_rules(self):
        def selected(*flags):
            [row] = self.report("predict", "scatter", "-np", 64, "-ppn", 32, "--sizes", 4096, "--algorithm", "default",
                                "--calibration", "c.json", "--model", "analytic", *flags)["rows"]
            return row["algorithm"]
        for line, algorithm in (("# MPI Version : 3.1", "linear-nonblocking"), ("1) OpenMPI/4.1.4-GCC-11.3.0", "linear-nonblocking"),
                                ("# /opt/openmpi-3.1.6/bin/IMB-MPI1 pingpong", "linear"), ("mpirun (Open MPI) 5.0.5", "han")):
            self.imported(f"{line}\n{LATENCY}")
            self.assertEqual(selected("--profile", "openmpi"), algorithm, line)
        self.assertIn("* what Open MPI 5 selects", self.printed.stdout)
        self.assertEqual(selected("--profile", "openmpi", "--selector", "openmpi-4.0"), "linear")
        self.assertEqual(selected(), "binomial")

    def test_forms_of_one_measurement(self):
        expected = self.imported(LATENCY)
        for form in (PING_PONG, PING_PONG + "  8388608 out-of-mem.; needed X= 1.0 GB\n" + SEVERAL,
                     LATENCY.replace("Latency (us)", "Avg Latency(us)"), LATENCY.replace("\n", "\r\n"),
                     LATENCY.replace("\n", "\n 0: "), LATENCY.replace("\n", "\n[1,0]<stdout>:"),
                     "job 17 starts\n" + LATENCY.replace("\n8 ", "\n[1.5] UCX WARN\n8 ") + "2 total processes\n12:00:01 done\n",
                     LATENCY.replace("\n", "\x1b[0m\n\x1b[1;32m"), latency(3) + LATENCY + latency(0.5)):
            with self.subTest(form):
                self.assertEqual(self.imported(form), expected)

    def test_bandwidths_and_message_rates_agree(self):
        by_osu = self.imported(LATENCY + osu("Bandwidth", "Bandwidth (MB/s)", [(8, 32), (4096, 4096)]))
        self.assertRegex(self.printed.stdout, r"other_node .* 0\.250\n")
        self.assertEqual(self.imported(PING_PONG + imb("Uniband", 2, "Mbytes/sec Msg/sec", [(8, 32, 4e6), (4096, 4096, 1e6)])), by_osu)

    def test_a_message_rate_counts_only_of_one_pair(self):
        def rate(pairs):
            table = osu("Multiple Bandwidth / Message Rate", "MB/s  Messages/s", [(8, 32, 4e6)])
            return self.write("rate.txt", table.replace("# Size", f"# [ pairs: {pairs} ] [ window size: 64 ]\n# Size"))
        alone = self.imported(LATENCY)
        self.assertEqual(self.calibration("--other-node", "other_node.txt", rate(16)), alone)
        self.assertIn("rate.txt is passed over", self.printed.stderr)
        self.calibration("--other-node", "other_node.txt", rate(1))
        self.assertRegex(self.printed.stdout, r"other_node .* 0\.250\n")

    def test_links_that_are_faster_than_the_calibration(self):
        self.imported(LATENCY)
        done = self.mpiverse("predict", "bcast", "--nodes", 4, "-np", "2,4", "-bandwidth", "800Gbps", "--calibration", "c.json",
                             "--sizes", "16MiB", "--algorithm", "linear")
        self.assertEqual(done.stderr.count("gets the lesser"), 1)
        self.assertRegex(done.stdout, r"2 +16 MiB .* each message's own rate; ")

    def test_a_name_or_a_flag_says_which_pair_it_is(self):
        named = self.calibration("--import", self.write("same_socket.a", latency(0.25)), self.write("Other-Node.b", LATENCY))
        self.assertRegex(self.printed.stdout, r"same_socket +6 +0\.500")
        self.assertNotIn("warning", self.printed.stderr)
        self.assertEqual(self.calibration("--same-socket", self.write("x", latency(0.25)), "--import", self.write("y", LATENCY)), named)
        self.assertIn("y is taken to be of ranks on two nodes", self.printed.stderr)

    def test_what_is_refused(self):
        for text, phrase in (("", "no table"), (SCATTER, "only scatter"), (LATENCY.replace("2.0000", "2,0000"), ":5: '2,0000'"),
                             (LATENCY.replace("\n4096 ", "\n4,096 "), "no number of bytes"), (LATENCY + "8 1 2\n", "3 figures"),
                             (LATENCY.replace("OSU", "My"), "no title"), (LATENCY.replace("Latency Test", "Multi Latency Test"), "multi"),
                             (PING_PONG.replace("= 2", "= 4"), "two ranks"), (LATENCY.replace("2.0000", "1e30"), "cannot take")):
            with self.subTest(phrase):
                self.assert_refused(["calibrate", "--import", self.write("other_node", text)], phrase)
        self.mpiverse("calibrate", "--import", self.write("other_node", LATENCY), "-o", "other_node", status=2)
        self.assertEqual((self.folder / "other_node").read_text(), LATENCY)


class Comparing(Case):
    def rows(self, text, *flags):
        return self.report("predict", "scatter", "-platform", self.write("p.xml", PLATFORM), "--measured", self.write("m", text), *flags)["rows"]

    def test_the_mean_is_held_against_osus(self):
        """Both ranks take 2 ms + 100,000 µs, which is half of what was measured."""
        row, = self.rows(SCATTER, "-np", 2, "--plot", "p.svg", "--csv", "p.csv")
        self.assertEqual((row["bytes"], row["selected"], row["measured_seconds"]), (99984, True, 0.204))
        self.assertAlmostEqual(row["mean_seconds"], 0.102, delta=1e-6)
        self.assertRegex(self.printed.stdout, r"102 ms +204 ms +-50%")
        with open(self.folder / "p.csv", newline="") as table:
            self.assertEqual([line["measured_seconds"] for line in csv.DictReader(table)], ["0.204"])
        plot = ElementTree.parse(self.folder / "p.svg")
        self.assertEqual(len(plot.findall(".//{*}circle")), 2)  # and one in the key

    def test_imb_gives_the_rank_counts(self):
        self.assertEqual([(row["ranks"], row["bytes"], row["measured_seconds"]) for row in self.rows(SEVERAL)],
                         [(2, 99984, 0.102), (4, 99984, 0.204)])

    def test_what_is_refused(self):
        self.assert_refused(["predict", "scatter", "--measured", self.write("m", SCATTER)], "-np")
        self.assert_refused(["predict", "bcast", "--measured", self.write("m", SEVERAL)], "gather, scatter")
