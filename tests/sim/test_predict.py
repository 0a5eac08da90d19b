"""`mpiverse predict`. On the platform of test_timing.py a message of s bytes takes 2 ms + (s + 16) µs."""
import csv
import re
import resource
from xml.etree import ElementTree

from harness import SANITIZED, SOURCE, Case, program
from sim.test_timing import LARGE, PLATFORM

COLLECTIVES = ("scatter", "bcast", "gather", "reduce", "allreduce", "allgather", "alltoall")
ETHERNET = ("-platform", SOURCE / "sim/platforms/ethernet.xml")


class Predicting(Case):
    def predict(self, collective, *flags):
        return self.report("predict", *flags, collective)

    def by_hand(self, *flags, platform=PLATFORM):
        return self.predict("scatter", "-platform", self.write("p.xml", platform), *flags)


class Times(Predicting):
    def test_scatter_by_hand_under_both_models(self):
        """The root sends three pieces. Binomial sends two of them in one message, and the third while one is passed on."""
        expected = {"linear": 3 * 1.002, "linear-nonblocking": 3.002, "binomial": 2.002 - 16e-6 + 1.002}
        for model in ("flow", "analytic"):
            rows = {row["algorithm"]: row for row in self.by_hand("--sizes", LARGE, "--model", model)["rows"]}
            for algorithm, seconds in expected.items():
                self.assertAlmostEqual(rows[algorithm]["seconds"], seconds, delta=1e-6, msg=(model, algorithm))
            self.assertEqual((rows["linear"]["ranks"], rows["linear"]["link"]), (4, "c_link_0_UP"))
            self.assertAlmostEqual(rows["linear"]["link_busy"], 3 / 3.006)
            self.assertEqual([name for name, row in rows.items() if row["selected"]], ["binomial"])

    def test_the_flow_model_equals_run(self):
        hosts = self.write("hosts", "a:2\nb:1\nc:3\n")
        flags = ("-hostfile", hosts, "--cfg=smpi/os:0:1e-6:1e-10", "--cfg=smpi/or:0:2e-6:0")
        cases = [(name, ()) for name in COLLECTIVES] + [("scatter", ("--inter", "2:4"))]
        for collective, inter in cases:
            for row in self.predict(collective, *flags, *inter, "--sizes", "80000")["rows"]:
                with self.subTest(collective, inter=inter, algorithm=row["algorithm"]):
                    forced = () if row["selected"] else ("--algorithm", f"{collective}={row['algorithm']}")
                    run = self.report("run", *flags, *forced, program("one_collective"), collective, 80000, *["2"][:len(inter)])
                    self.assertAlmostEqual(run["simulated_seconds"] - 0.5, row["seconds"], delta=5e-8)

    def test_the_analytic_model_stays_close_for_scatter(self):
        flow, analytic = (self.predict("scatter", *ETHERNET, "-np", "7,16", "--sizes", "8..1MiB", "--model", model)["rows"]
                          for model in ("flow", "analytic"))
        for simulated, estimated in zip(flow, analytic):
            gap = 0.05 if simulated["bytes"] >= 1 << 20 else 0.3
            self.assertAlmostEqual(estimated["seconds"] / simulated["seconds"], 1, delta=gap, msg=simulated)

    def test_no_payload_is_allocated(self):
        if SANITIZED:
            self.skipTest("ASan cannot start under a limit on addresses")
        def limit():
            resource.setrlimit(resource.RLIMIT_AS, (32 << 30, 32 << 30))
        for collective in COLLECTIVES:
            rows = self.report("predict", "-np", 6, "--sizes", "64GiB", collective, preexec_fn=limit)["rows"]
            self.assertGreater(min(row["seconds"] for row in rows), 50)

    def test_too_many_messages_give_a_lower_bound(self):
        rows = self.predict("alltoall", "-np", 2000, "--sizes", "1MiB", "--model", "analytic", "--algorithm", "pairwise")["rows"]
        self.assertEqual([(row["lower_bound"], row["best"]) for row in rows], [(True, False)])
        self.assertGreater(rows[0]["seconds"], 1999 * 2**20 / 1.25e9)
        self.assertIn("> too many messages", self.printed.stdout)

    def test_memory_is_bounded(self):
        if SANITIZED:
            self.skipTest("ASan's own memory counts")
        self.assert_refused(["predict", "alltoall", "-np", 900, "--sizes", 8, "--algorithm", "linear-nonblocking",
                             "--max-memory", "64MiB"], "raise --max-memory")

    def test_the_analytic_model_is_bounded_too(self):
        if SANITIZED:
            self.skipTest("ASan's own memory counts")
        words = ["predict", "alltoall", "--sizes", "8..1KiB", "--algorithm", "pairwise", "--model", "analytic", "--max-memory", "64MiB"]
        self.mpiverse(*words, "-np", 20)
        self.assert_refused([*words, "-np", 800], "raise --max-memory, or take fewer ranks")


class Outputs(Predicting):
    def test_a_crossover_lies_where_latency_stops_mattering(self):
        """With 20 ms a send, the tree's two sends beat three; it moves two pieces where they move one."""
        report = self.by_hand("--sizes", "8,60000", "--algorithm", "linear,binomial", "--cfg=smpi/os:0:0.02:0")
        self.assertEqual([row["algorithm"] for row in report["rows"] if row["best"]], ["binomial", "linear"])
        self.assertEqual(report["crossovers"], [{"below": {"ranks": 4, "bytes": 8, "algorithm": "binomial"},
                                                 "above": {"ranks": 4, "bytes": 60000, "algorithm": "linear"}}])
        self.assertIn("on 4 ranks, between 8 B and 58.59 KiB: linear overtakes binomial", self.printed.stdout)

    def test_sweeps(self):
        rows = self.predict("bcast", "-np", "2..6,3", "--sizes", "1kB, 1.5 KiB,0..2,1k", "--algorithm", "binomial")["rows"]
        self.assertEqual([(row["ranks"], row["bytes"]) for row in rows],
                         [(ranks, size) for ranks in (2, 3, 4, 6) for size in (0, 1, 2, 1000, 1024, 1536)])

    def test_default_is_the_selected_row(self):
        flags = "-np", 8, "--sizes", "8,64KiB,1MiB"
        selected = [(row["algorithm"], round(row["seconds"], 8)) for row in self.predict("bcast", *flags)["rows"] if row["selected"]]
        report = self.predict("bcast", *flags, "--algorithm", "default")
        self.assertEqual([(row["algorithm"], round(row["seconds"], 8)) for row in report["rows"]], selected)
        self.assertEqual((len(selected), report["crossovers"]), (3, []))
        self.assertEqual(len(self.predict("bcast", *flags, "--algorithm", "default,binomial")["rows"]), 5)

    def test_crossovers_along_the_ranks(self):
        report = self.by_hand("-np", "2,4", "--sizes", "8,60000", "--algorithm", "linear,binomial", "--cfg=smpi/os:0:0.02:0",
                              "--along", "ranks")
        self.assertEqual(report["crossovers"], [{"below": {"ranks": 2, "bytes": 60000, "algorithm": "binomial"},
                                                 "above": {"ranks": 4, "bytes": 60000, "algorithm": "linear"}}])

    def test_many_algorithms_fit_a_terminal_and_differ_in_the_plot(self):
        rows = self.predict("bcast", "-np", 4, "-ppn", 2, "--sizes", "8,1MiB", "--plot", "t.svg")["rows"]
        self.assertLessEqual(max(map(len, self.printed.stdout.splitlines())), 100)
        self.assertEqual(len(re.findall(r"\d [nµm]?s\b", self.printed.stdout)), len(rows))
        colours = set(re.findall(r"<g fill='none' stroke='(#\w+)'", (self.folder / "t.svg").read_text()))
        self.assertEqual(len(colours), len(rows) / 2)

    def test_names_stay_text_in_csv_and_svg(self):
        platform = self.write("a<b>&.xml", PLATFORM.replace('id="c"', 'id="=x,y"'))
        rows = self.predict("scatter", "-platform", platform, "--sizes", "8,1MiB", "--csv", "t.csv", "--plot", "t.svg")["rows"]
        with open(self.folder / "t.csv", newline="") as table:
            lines = list(csv.DictReader(table))
        self.assertEqual([(line["algorithm"], float(line["seconds"]), line["link"]) for line in lines],
                         [(row["algorithm"], row["seconds"], "'=x,y_link_0_UP") for row in rows])
        texts = [element.text for element in ElementTree.parse(self.folder / "t.svg").iter() if element.tag.endswith("text")]
        self.assertLessEqual({"Scatter on a<b>&.xml, flow model", "binomial", "1 KiB", "1 s"}, set(texts))

    def test_bad_requests_are_refused(self):
        for words, phrase in (([], "no collective"), (["shuffle"], "allreduce"), (["scatter", "--sizes", "1,024"], "1024"),
                              (["scatter", "--sizes", "8 bits"], "unit"), (["scatter", "--sizes", "9..8"], "range"),
                              (["scatter", "--sizes", ""], "like"), (["scatter", "-np", "0"], "between 1"),
                              (["scatter", "--algorithm", "ring"], "binomial"), (["scatter", "--inter", "4"], "two groups"),
                              (["scatter", "--inter", "1:4", "-np", "4"], "5 ranks"), (["scatter", "8"], "'8'"),
                              (["scatter", "--plot", "a.png"], "SVG"), (["scatter", "--csv", "no/such.csv"], "no/such")):
            with self.subTest(words):
                self.assert_refused(["predict", *words], phrase)
