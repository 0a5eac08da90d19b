"""--suppressions: which findings it sets aside, and that the search finds what lies behind them."""
import json
import os
import xml.etree.ElementTree as xml

from harness import BIN, marked_lines, program
from searches import Searches, in_units_of

KNOWN = program("known_findings")


def place(mark):
    return f"file:known_findings.c:{marked_lines('known_findings.c', mark)[0]}"


class Suppressions(Searches):
    def with_rules(self, rules, *steps, flags=(), **options):
        return self.check("--suppressions", self.write("rules", rules), *flags, "-np", 4, KNOWN, *steps, **options)

    def test_each_finding_gives_the_line_that_leads_to_the_next(self):
        lines = []
        while (report := self.with_rules("\n".join(lines), "heads", "mistype", "tails", "leak"))["findings"]:
            line = report["findings"][0]["suppression"]
            self.assertIn(f"= line for --suppressions: {line}\n", self.printed.stdout)
            self.assertNotIn(line, lines)
            lines.append(line)
        self.assertEqual(sorted(line.split()[0] for line in lines), ["deadlock", "deadlock", "leak", "type-mismatch"])
        self.assertEqual([line for line in lines if line.startswith("deadlock")],
                         ["deadlock " + place("heads"), "deadlock " + place("tails")])
        self.assertEqual((report["verdict"], report["bounds"]), ("verified", []))

    def test_no_pattern_spoils_the_data_of_a_suppressed_race(self):
        report = self.with_rules("buffer-race function:add_in_flight", "add", "gather", status=0)
        self.assertEqual((report["findings"], report["executions"]), ([], 6))
        self.with_rules("buffer-race function:add_in_flight", "add", "trust", status=1)
        [schedule] = self.folder.glob("*.schedule")
        findings = self.report("replay", schedule, status=1)["findings"]
        self.assertEqual([finding["message"] for finding in findings if finding["kind"] == "assertion"],
                         ["`first != 1` is false on rank 0"])

    def test_conditions(self):
        for rule, fits in (("type-mismatch", True), ("* function:mis*", True), ("TYPE-* File: programs/known_*.c", True),
                           ("type-mismatch library:known_findings function:mistype", True),
                           ("leak function:mistype", False), ("type-mismatch function:main", False),
                           ("type-mismatch file:findings.c", False), ("type-mismatch file:known_findings.c:1", False),
                           ("type-mismatch function:mistype library:libc*", False)):
            with self.subTest(rule):
                report = self.with_rules(rule, "mistype")
                self.assertEqual((report["verdict"], report["suppressed"]), ("verified", 1) if fits else ("failed", 0))
                self.assertEqual("unused suppression: " in self.printed.stdout, not fits)

    def test_a_deadlock_beside_a_suppressed_one_is_found_and_replays(self):
        finding, = self.with_rules("deadlock function:swap_heads", "heads", "tails")["findings"]
        self.assertEqual(finding["suppression"], "deadlock " + place("tails"))
        again = self.report("replay", finding["schedule"], status=1)
        self.assertEqual(again["findings"][0]["locations"], finding["locations"])

    def test_the_search_goes_on_after_an_assertion(self):
        finding, = self.with_rules("assertion " + place("early"), "trust")["findings"]
        self.assertEqual(finding["suppression"], "assertion " + place("late"))

    def test_what_ends_an_execution_is_a_bound_and_leaves_the_files(self):
        result = self.write("result.txt", "precious")
        for rule, step, count in (("assertion function:trust_order", "trust", 2), ("deadlock function:hang", "hang", 1)):
            report = self.with_rules(rule, "file", step, status=0)
            self.assertEqual((report["bounds"], report["suppressed"]), (["suppressions"], count))
            self.assertEqual(result.read_text(), "precious")

    def test_a_certificate_past_suppressed_findings(self):
        self.is_about_the_search = False
        steps = ["mistype", "heads", "leak"] + ["halo"] * 6
        report = self.with_rules("type-mismatch\nleak\ndeadlock " + place("heads"), *steps, status=0)
        self.assertEqual(report["suppressed"], 3)
        self.assertGreater(report["states"], 0)

    def test_workers_and_checkpoints(self):
        rules, steps = "type-mismatch\nassertion function:trust_order\ncrash", ("mistype", "gather", "trust")
        whole = self.with_rules(rules, *steps, status=0, flags=["--no-certificate"])
        self.assertEqual([rule["findings"] for rule in whole["suppressions"]], [1, 2, 0])
        self.assertEqual(self.with_rules(rules, *steps, flags=("--no-certificate", "-j", 2), env=in_units_of(2)), whole)
        self.with_rules(rules, *steps, status=3, flags=("--no-certificate", "--max-executions", 2, "--checkpoint", "c"))
        self.assert_refused(["check", "--resume", "c", "--suppressions", self.write("other", "leak")],
                            "--suppressions differs")
        self.assertEqual(self.check("--resume", "c", status=0), whole)

    def test_reports_for_ci(self):
        self.write("rules", "\ufeff# known\r\n\r\n\ttype-mismatch\u00a0function:mistype  # harmless\r\n")
        flags = "check --suppressions rules --junit j.xml --sarif s.sarif"
        done = self.call(BIN / "mpiverse-exec", "-n", 2, KNOWN, "mistype", env={**os.environ, "MPIVERSE_FLAGS": flags})
        self.assertIn("  suppressed 1 finding: type-mismatch function:mistype\n", done.stdout)
        self.assertEqual(xml.parse(self.folder / "j.xml").find(".//property").attrib, {"name": "suppressed", "value": "1"})
        run, = json.loads((self.folder / "s.sarif").read_text())["runs"]
        self.assertEqual((run["results"], run["properties"]["suppressed"]), ([], 1))

    def test_bad_input(self):
        for line, phrase in (("deadlok", "did you mean 'deadlock'"), ("unsupported", "cannot be suppressed"),
                             ("leak main", "does not start with"), ("leak funtion:f", "did you mean 'function'"),
                             ("leak file:", "lacks a name"), ("leak file:a.c:x", "number of a line")):
            self.write("rules", f"# first\n{line}\n")
            self.assert_refused(["check", "--suppressions", "rules", KNOWN], "rules:2: ", phrase)
        for flag in "--json", "--checkpoint":
            rules = self.write("rules", "leak\n")
            self.assert_refused(["check", "--suppressions", "rules", flag, "./rules", KNOWN], "rules")
            self.assertEqual(rules.read_text(), "leak\n")
