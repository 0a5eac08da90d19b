"""Hostfiles, sizes, schedules and calibrations as people write them, files that are no plain files, and limits."""
import json
import os
import random
import re

from harness import BIN, SOURCE, Case, program

GOLDEN = SOURCE / "tests/golden"
PLATFORM = SOURCE / "sim/platforms/ethernet.xml"
READERS = (["run", "-platform", "FILE", program("ring")], ["run", "-hostfile", "FILE", program("ring")],
           ["run", "--calibration", "FILE", program("ring")], ["replay", "FILE"],
           ["calibrate", "--measurements", "FILE"])


class Hostfiles(Case):
    def hosts(self, text, *flags):
        report = self.report("run", "-hostfile", self.write("hosts", text), *flags, program("host_state"), "identity")
        return " ".join(rank["host"] for rank in report["ranks"])

    def test_forms_of_libraries_and_batch_systems(self):
        for text in ("n08\nn08\nn09\nn09\n", "n08:2 ifhn=eth0\nn09:2 binding=user:0,1",
                     "me@n08 Slots = 2\nn09 cpu=2 port=22",
                     "n[08-09]:2", "n0[8,9] slots=2", "n08*2,n09*2", "n08, n08,\nn09,n09", "n08 2\nn09\t2",
                     "n08 2 all.q@n08 UNDEFINED\nn09 2 all.q@n09 UNDEFINED", "\u200bn08\u00a0slots=2\nn09:2\x1a"):
            with self.subTest(text):
                self.assertEqual(self.hosts(text), "n08 n08 n09 n09")
        self.assertEqual(self.hosts("r[1-2]n[0,9-10],x"), "r1n0 r1n9 r1n10 r2n0 r2n9 r2n10 x")

    def test_the_grammar_of_open_mpi(self):
        for text in ("a max_slots=2\nb max-cpu = 1", "a slots=2 max_slots=9\nb user_name=me cores_per_socket=4",
                     "a:2 max_count=3\nb", "// rack\na slots=2// fast\nb // slots=3",
                     "/* x\ny slots=3 # */ a:2 /**/ b /* z",
                     "a:2 # /* x\nb // /*", "^x\na:2\nx slots=4\nb\nme@y\n^me@y", "a:2,x[1-3],b\n^x[1-3] # down",
                     "rank 0=a slot=0\nrank 1 = a slot=1:0-2\nrank 2=b slot=*"):
            with self.subTest(text):
                self.assertEqual(self.hosts(text), "a a b")

    def test_exclusions_alone_apply_to_the_platform(self):
        self.write("p.xml", '<platform version="4.1"><cluster id="c" prefix="n" radical="0-3" speed="1Gf" bw="1Gbps" '
                   'lat="1us"/></platform>')
        self.assertEqual(self.hosts("^n1\n^elsewhere", "-platform", "p.xml"), "n0 n2 n3")
        self.assertEqual(self.hosts("n3\nelsewhere\n^elsewhere", "-platform", "p.xml"), "n3")

    def test_an_ipv6_address_is_a_name(self):
        for name in ("2001:db8::1", "::1", "2001:db8::", "2001:db8:0:0:0:0:0:7", "2001:db8::1:4"):
            for text in ("{0}\nme@{0}", "{0} slots=2", "[{0}]:2", "{0}*2"):
                with self.subTest(text.format(name)):
                    self.assertEqual(self.hosts(text.format(name)), f"{name} {name}")

    def test_encodings(self):
        for encoding in ("utf-8", "utf-8-sig"):
            self.assertEqual(self.hosts("zoë:2\r\n".encode(encoding)), "zoë zoë")
        for encoding, line in (("utf-16", 1), ("utf-16-le", 1), ("utf-32", 1), ("cp1252", 2)):
            self.write("hosts", "a\r\nzoë:2\r\n".encode(encoding))
            self.assert_refused(["run", "-hostfile", "hosts", program("ring")], f"hosts:{line}:", "plain text in UTF-8")

    def test_mpiexec_takes_lists_too(self):
        printed = self.call(BIN / "mpiverse-exec", "-hosts", "n[1,3],b:1", program("host_state"), "identity").stdout
        self.assertEqual(printed, "0: n1\n1: n3\n2: b\n")
        printed = self.call(BIN / "mpiverse-exec", "-hosts", "1,2", program("host_state"), "identity").stdout
        self.assertEqual(printed, "0: 1\n1: 2\n")

    def test_a_long_one(self):
        self.assertEqual(self.hosts("".join(f"node{i} slots=2\n" for i in range(100000)), "-n", 3), "node0 node0 node1")

    def test_refusals(self):
        for text, *phrases in (("a,4", "a host or a number of slots"), ("a slost=2", "mean 'slots'"),
                               ("a:2 slots=3", "both 3 and 2"), ("a slots=3 max_slots=2", "max_slots is 2"),
                               ("+n0", "batch job"),
                               ("a;4", "HOST:N"), ("a:-1", "'-1'"), ("n[3-1]", "node[01-04,07]"),
                               ("n[1-3", "node[01-04,07]"),
                               ("n[0-9999][0-9999]", "limit"), ("a:2000001", "2000000"), ("<platform/>", "-platform")):
            self.write("hosts", f"# first\n{text}\n")
            self.assert_refused(["run", "-hostfile", "hosts", program("ring")], "hosts:2:", *phrases)

    def test_a_near_name_is_suggested(self):
        self.write("p.xml", '<platform version="4.1"><cluster id="c" prefix="node" suffix=".lab.org" radical="0-9" '
                   'speed="1Gf" bw="1Gbps" lat="1us"/></platform>')
        for typed in ("node3", "NODE3.lab.org", "node03.lab.org"):
            self.write("hosts", typed)
            self.assert_refused(["run", "-platform", "p.xml", "-hostfile", "hosts", program("ring")],
                                "mean 'node3.lab.org'")


class Flags(Case):
    def test_sizes(self):
        for text in ("1024,2048,4096", "1\u00a0KiB..4 KiB", "1k...4K", "1KiB\u20264KiB",
                     "1024 bytes; 2 KiByte; 4.096 kB,\r"):
            rows = self.report("predict", "--sizes", text, "--algorithm", "binomial", "--model", "analytic",
                               "bcast")["rows"]
            self.assertEqual([row["bytes"] for row in rows], [1024, 2048, 4096], text)
        for text, phrase in (("8-16MiB", "two dots"), ("8 16", "commas"),
                             ("2TiB", "between")):
            self.assert_refused(["predict", "bcast", "--sizes", text], "--sizes", phrase)
        self.assertEqual(self.report("predict", "bcast", "-np", 2, "--sizes", "1Kb")["rows"][0]["bytes"], 1000)
        self.assertIn("taken for bytes, as 1kB", self.printed.stderr)

    def test_flags_that_are_mistyped_or_pasted(self):
        self.assertEqual(len(self.report("run", "-np", " 2\r", program("ring"))["ranks"]), 2)
        self.assert_refused(["run", "--platfrom", "p.xml", program("ring")], "mean 'platform'")
        self.assert_refused(["run", "\u2013np", 2, program("ring")], "typographic dash")


class Calibrations(Case):
    text = (GOLDEN / "format_1.calibration.json").read_text()

    def seconds(self, text):
        return self.report("run", "-n", 2, "--calibration", self.write("c.json", text),
                           program("ring"))["simulated_seconds"]

    def test_as_people_edit_them(self):
        for edited in (self.text.replace("5e7", '"400 Mbit/s"').replace("1e-5", '"10 µs"'),
                       json.dumps({**json.loads(self.text), "library": "a // b, } \\"})):
            self.assertAlmostEqual(self.seconds(edited), self.seconds(self.text), delta=1e-15)

    def test_faults_are_located(self):
        for old, new, *phrases in (("1e8", '"1gbps"', "c.json: network[1].bandwidth", "bits or bytes"),
                                   ('"latency": 2e-5', '"latancy": 2e-5', "c.json: network[1].latency", "'latancy'"),
                                   ('"latency": 2e-5,', "", "c.json: network[1].latency is missing"),
                                   ("1e8", "1e8 // fast", "c.json:17:", "no comments"),
                                   ("1e8", "1e8,", "c.json:18:", "no comma before"),
                                   ("1e8", "NaN", "c.json:17:", "not valid JSON"), (self.text, "\n", "empty")):
            self.write("c.json", self.text.replace(old, new, 1))
            self.assert_refused(["run", "--calibration", "c.json", program("ring")], *phrases)


class Schedules(Case):
    text = (GOLDEN / "format_2.schedule").read_text()

    def replay(self, text):
        return ["replay", "--program", program("failures"), self.write("s", text)]

    def test_as_people_pass_them_on(self):
        for text in (self.text.replace("die 2 0", "die\t2  0").replace("=", " = "), self.text.replace("\n", "\n    "),
                     self.text.replace(" ", "\u00a0")):
            report = self.report(*self.replay(text), status=1)
            self.assertEqual([finding["kind"] for finding in report["findings"]], ["deadlock"])

    def test_faults_are_found_on_their_line(self):
        for old, new, *phrases in (("=any", "=some", "s:12:", "any, zero or infinite"),
                                   ("7e220baf", "7e22\n0baf", "s:8:", "wrapped"),
                                   ("1=abandon", "0=abandon", "s:20:", "twice"), ("die 2", "die 3", "s:19:", "3 ranks"),
                                   ("end=yes", "end=yes\n2=whole 0 0", "s:22:", "follows"),
                                   ("leaves_on", "100%", "s:10:", "%25"), ("=any", "=\033[1many", "s:12:", "escape codes"),
                                   ("end=yes", "end=yes\n[schedule]", "s:22:", "one schedule")):
            self.assert_refused(self.replay(self.text.replace(old, new)), *phrases)

    def test_any_well_formed_choices_can_be_replayed(self):
        chance = random.Random(1)
        counts = {"receive": 3, "probe": 3, "wait": 3, "cancel": 2, "abandon": 2, "notice": 2, "whole": 1,
                  "unbuffered": 1,
                  "polls": 1, "interrupt": 2, "other": 1, "spoil": 2, "die": 3, "grant": 1}
        for _ in range(60):
            lines = [" ".join([kind, str(chance.randrange(3))] +
                              [str(chance.choice([0, 0, 0, 1, 1, 2, 3, 70, 2 ** 31 - 1])) for _ in range(counts[kind])])
                     for kind in chance.choices(list(counts), k=12)]
            text = self.text.replace("end=yes",
                                     "".join(f"{i + 2}={line}\n" for i, line in enumerate(lines)) + "end=yes")
            done = self.mpiverse(*self.replay(text), status=None)
            self.assertIn(done.returncode, (0, 1, 3), text + done.stderr)
            self.assertIsNone(re.search(r"crash|internal|ended before", done.stderr), text + done.stderr)


class Files(Case):
    def refused_by_all(self, path, *phrases):
        for words in READERS:
            self.assert_refused([path if word == "FILE" else word for word in words], str(path), *phrases)

    def test_what_is_no_text(self):
        self.assert_refused(["run", "-hostfile", "/dev/zero", program("ring")], "/dev/zero", "limit of 512 MiB")
        self.refused_by_all(self.folder, "Is a directory")
        self.refused_by_all(program("ring"), ":1:", "this is not")

    def test_a_file_past_the_limit(self):
        os.truncate(self.write("large", "x"), 1300 << 20)
        self.refused_by_all("large", "larger than the limit")

    def test_lines_past_the_limits(self):
        for text, phrase in (("\n" * 10 ** 7 + "a", "more lines"), ("a " * (9 << 20), "limit of 16 MiB")):
            self.assert_refused(["run", "-hostfile", self.write("hosts", text), program("ring")], phrase)

    def test_a_pipe_with_no_writer(self):
        os.mkfifo(self.folder / "pipe")
        self.assert_refused(["run", "-platform", "pipe", program("ring")], "nothing writes")

    def test_pipes_serve_a_whole_sweep(self):
        script = '"$0" predict bcast -np 2,3 --sizes 8 -platform $1 -hostfile $2 --csv /dev/stdout | grep ^bcast,'
        self.write("hosts", "".join(f"{rank['host']}\n" for rank in
                                    self.report("run", "-n", 3, "-platform", PLATFORM, program("ring"))["ranks"]))
        self.write("p.xml", PLATFORM.read_text())
        outputs = [self.call("bash", "-c", script.replace("$1", platform).replace("$2", hosts), BIN / "mpiverse").stdout
                   for platform, hosts in (("p.xml", "hosts"), ("<(cat p.xml)", "<(sleep 0.1; cat hosts)"))]
        self.assertEqual(outputs[0], outputs[1])


class Datatypes(Case):
    def test_nesting_up_to_the_limit_works(self):
        for how, depth in (("vector", 2000), ("struct", 2000), ("dup", 2000), ("subarray", 999)):
            self.assertEqual(self.mpiverse("run", program("nested_types"), how, depth).stdout, "7 9\n")

    def test_deeper_nesting_is_unsupported(self):
        for command in ("run", "check"):
            for how, depth in (("vector", 2001), ("struct", 10 ** 6), ("dup", 10 ** 6), ("empty", 10 ** 6),
                               ("subarray", 10 ** 6)):
                finding, = self.report(command, program("nested_types"), how, depth, status=3)["findings"]
                self.assertEqual(finding["kind"], "unsupported")
                self.assertIn("more than 2000 levels", finding["message"])
