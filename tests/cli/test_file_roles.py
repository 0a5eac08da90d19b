"""No output takes the place of an input, no report outlasts a failed command, and no search takes another's files."""
import os
import shutil
import stat
import subprocess
import time

from harness import BIN, SOURCE, Case, program

PLATFORM = """<platform version="4.1"><zone id="z" routing="Full">
<host id="n0" speed="1Gf" state_file="states"/></zone></platform>"""
CHECK_REPORTS = "--json", "r.json", "--junit", "r.xml", "--sarif", "r.sarif"
SHARED_REPORTS = "--json", "all/", "--junit", "all/", "--sarif", "all/"
SECRET = "correct horse\n"


class Files(Case):
    def setUp(self):
        super().setUp()
        for name in "ring", "collect", "scale":
            shutil.copy(program(name), self.folder)

    def names(self, pattern):
        return sorted(path.name for path in self.folder.glob(pattern))

    def contents(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}

    def exec(self, flags, *words, **options):
        return self.call(BIN / "mpiverse-exec", *words, env={**os.environ, "MPIVERSE_FLAGS": flags}, **options)


class Inputs(Files):
    def assert_spared(self, *words, cause="cannot be both", **options):
        before = self.contents()
        self.assertIn(cause, self.mpiverse(*words, status=2, **options).stderr)
        self.assertEqual(self.contents(), before)

    def test_each_output_spares_each_input(self):
        for name, text in ("platform", PLATFORM), ("states", "0 1\n"), ("hosts", "n0\n"), ("data", "1\n"):
            self.write(name, text)
        shutil.copy(SOURCE / "tests/golden/format_1.calibration.json", self.folder / "costs")
        place = "-n", 2, "-platform", "platform", "-hostfile", "hosts"
        for before, flags, after, inputs in (
                (["check"], "json junit sarif checkpoint", ["./ring", "data"], "ring data"),
                (["run", "-trace", "--calibration", "costs"], "json timeline trace-file", ["./ring", "data"], "ring costs"),
                (["predict", "bcast", "--calibration", "costs"], "json csv plot", [], "costs")):
            for flag in flags.split():
                for name in ["platform", "states", "hosts", *inputs.split()]:
                    with self.subTest(command=before[0], flag=flag, name=name):
                        self.assert_spared(*before, *place, f"--{flag}", name, *after)

    def test_other_names_of_an_input(self):
        data = self.write("data", "1\n")
        (self.folder / "soft").symlink_to("data")
        os.link(data, self.folder / "hard")
        (self.folder / "sub").mkdir()
        for name in "soft", "hard", "sub/../data", data:
            self.assert_spared("run", "--json", name, "./ring", "data")
        for word in "--in=data", "-idata", "@data", "other,data", "soft":
            self.assert_spared("run", "--json", "data", "./ring", word)
        self.assert_spared("run", "--json", "data", "-wdir", "sub", "./ring", "../data")
        self.assert_spared("run", "--json", "new", "./ring", "--out=./new")
        with data.open() as stdin:
            self.assert_spared("check", "--json", "hard", "./ring", stdin=stdin)

    def test_a_library(self):
        shutil.copy(program("libhost_library.so"), self.folder / "library")
        self.assert_spared("check", "--json", "library", "./ring", cause="a program or a library")

    def test_another_output(self):
        (self.folder / "link").symlink_to("new")
        self.assert_spared("check", "--json", "new", "--sarif", "link", "./ring")
        self.assert_spared("check", "--json", "new", "--checkpoint", "./new", "./ring")
        self.assert_spared("predict", "bcast", "--csv", "new", "--plot", "link")
        self.assert_spared("calibrate", "--save-measurements", "new", "-o", "link")
        log = self.write("log", "so far\n")
        self.call("sh", "-c", '"$@" >>log', "sh", BIN / "mpiverse", "check", "--json", "log", "./ring", status=2)
        self.assertEqual(log.read_text(), "so far\n")

    def test_schedules_and_checkpoints_and_what_they_name(self):
        self.mpiverse("run", "-n", 2, "--json", "earlier", "./ring")
        self.mpiverse("check", "-n", 3, "./collect", "earlier", status=1)
        self.mpiverse("check", "-n", 4, "--max-executions", 1, "--checkpoint", "saved", "./scale", "race", "earlier", status=3)
        for name in "collect.deadlock.schedule", "collect", "earlier":
            self.assert_spared("replay", "--json", name, "collect.deadlock.schedule")
        for name in "saved", "scale", "earlier":
            self.assert_spared("check", "--resume", "saved", "--json", name)
        self.assert_spared("check", "--json", "earlier", "./ring", "earlier")

    def test_a_hostfile_that_mpiverse_exec_copies(self):
        hosts = self.write("hosts", "a\n")
        self.assertIn("cannot be both", self.exec("run --json hosts", "-f", "hosts", "-ppn", 2, "./ring", status=2).stderr)
        self.assertEqual(hosts.read_text(), "a\n")

    def test_a_flag_that_is_given_twice(self):
        self.assert_refused(["run", "-hostfile", "a", "-machinefile", "b", "./ring"], "given twice, as a and as b")
        self.assertIn("given twice", self.exec("", "-H", "a", "-H", "b", "./ring", status=2).stderr)
        said = self.mpiverse("run", "-n", 3, "-np", 2, "./ring").stderr
        self.assertIn("-np is given twice; '2' is used, and not '3'", said)
        self.assertIn("2 ranks finished", said)
        self.assertNotIn("twice", self.mpiverse("run", "-n", 2, "-np", 2, "./ring").stderr)
        self.assertNotIn("twice", self.exec("check -n 3 --label a", "-n", 2, "./ring").stderr)


class OwnFiles(Files):
    MEASURED = "--measurements", SOURCE / "tests/golden/format_1.measurements"
    SCRIPT = program("shell_script")
    OUTPUTS = [*((["check", f"--{flag}"], ["-n", 2, "./ring"]) for flag in ("json", "junit", "sarif")),
               *((["run", f"--{flag}"], ["-n", 2, "./ring"]) for flag in ("json", "timeline")),
               (["run", "-trace", "-trace-file"], ["-n", 2, "./ring"]),
               *((["predict", "bcast", "--sizes", 8, f"--{flag}"], []) for flag in ("json", "csv", "plot")),
               (["calibrate", *MEASURED, "-o"], []), (["calibrate", "--write-benchmark"], [])]

    def test_no_output_replaces_one(self):
        self.mpiverse("check", "-n", 3, "./collect", status=1)
        others = (["replay", "--json"], ["collect.deadlock.schedule"]), (["calibrate", "--save-measurements"], [])
        for text in ("int main;\n", '{"format": 1, "model": "ising", "steps": 5}', "\0\1\2", "ranks,seconds\n",
                     '<?xml version="1.0"?>\n<testsuites name="pytest"/>'):
            mine = self.write("mine", text)
            for before, after in *self.OUTPUTS, *others:
                with self.subTest(text=text, words=before):
                    self.assert_refused([*before, "mine", *after], "mine exists and is no")
                    self.assertEqual(mine.read_text(), text)

    def test_an_earlier_output_is_replaced_even_if_it_is_cut_short(self):
        for before, after in self.OUTPUTS:
            earlier = self.write("earlier", "")
            self.mpiverse(*before, earlier, *after)
            whole = earlier.read_bytes()
            for text in whole, whole[:len(whole) // 2], whole[:12], b"\n", b"\xef\xbb\xbf" + whole.replace(b"\n", b"\r\n"):
                with self.subTest(text=text[:40], words=before):
                    earlier.write_bytes(text)
                    self.mpiverse(*before, earlier, *after)
                    self.assertEqual(earlier.read_bytes()[:40], whole[:40])

    def test_a_report_replaces_no_calibration(self):
        self.mpiverse("calibrate", *self.MEASURED)
        self.assert_refused(["run", "--json", "calibration.json", "./ring"], "is no report")

    def test_what_the_program_writes_there_stays(self):
        script = self.write("script", "echo mine >>result")
        for words in ["run", "--json"], ["run", "--timeline"], ["run", "-trace", "-trace-file"], ["check", "--junit"]:
            with self.subTest(words):
                self.assertIn("result", self.mpiverse(*words, "result", "-n", 1, self.SCRIPT, f". {script}", status=2).stderr)
                self.assertEqual((self.folder / "result").read_text(), "mine\n")
                (self.folder / "result").unlink()


class StaleReports(Files):
    def test_they_go_whatever_is_wrong(self):
        for wrong in ["--bogus"], ["--bogus", "5"], ["--timeout"], ["--seed", "x"], ["-platform", "missing"], ["\u2013np", "2"]:
            with self.subTest(wrong):
                self.mpiverse("check", "-n", 2, *CHECK_REPORTS, "./ring")
                self.assertEqual(len(self.names("r.*")), 3)
                self.mpiverse("check", *wrong, *CHECK_REPORTS, "./ring", status=2)
                self.assertEqual(self.names("r.*"), [])

    def test_of_the_other_commands(self):
        self.mpiverse("check", "-n", 3, "./collect", status=1)
        tables = "predict", "bcast", "--sizes", 8, "--json", "r.json", "--csv", "r.csv", "--plot", "r.svg"
        for good, bad in ((("run", "-n", 2, "--json", "r.json", "./ring"), ("run", "--json", "r.json", "./missing")),
                          (("replay", "--json", "r.json", "collect.deadlock.schedule"), ("replay", "--json", "r.json", "x")),
                          (tables, (*tables, "--model", "none"))):
            self.mpiverse(*good, status=None)
            self.assertIn("r.json", self.names("r.*"))
            self.mpiverse(*bad, status=2)
            self.assertEqual(self.names("r.*"), [])

    def test_a_check_that_is_killed(self):
        self.mpiverse("check", "-n", 2, *CHECK_REPORTS, "./ring")
        with subprocess.Popen([BIN / "mpiverse", "check", "-n", "12", *CHECK_REPORTS, "./scale", "race"], cwd=self.folder,
                              stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as check:
            while not self.names("*.checkpoint") and check.poll() is None:
                time.sleep(0.05)
            check.kill()
        self.assertEqual(self.names("r.*"), [])

    def test_what_stays(self):
        self.mpiverse("run", "-n", 2, "--json", "r.json", "./ring")
        self.write("other.json", '{"format": 1}')
        before = self.contents()
        self.mpiverse("check", "--json", "other.json", "./missing", status=2)
        self.mpiverse("check", "--json", "r.json", "--help")
        self.mpiverse("check", "--bogus", "./ring", "--json", "r.json", status=2)
        self.assertEqual(self.contents(), before)

    def test_a_link_and_a_mode_are_kept(self):
        (self.folder / "link").symlink_to("r.json")
        self.mpiverse("run", "-n", 2, "--json", "link", "./ring")
        (self.folder / "r.json").chmod(0o640)
        self.mpiverse("run", "-n", 2, "--json", "link", "./ring")
        self.assertEqual(stat.S_IMODE((self.folder / "r.json").stat().st_mode), 0o640)

    def test_in_a_shared_folder_only_the_checks_own_go(self):
        self.mpiverse("check", *SHARED_REPORTS, "-n", 2, "./ring", "sibling")
        siblings = self.names("all/*")
        words = *SHARED_REPORTS, "-hostfile", "hosts", "./ring"
        for flags, lost in (["--bogus"], None), ([], "hosts"), ([], "ring"):
            self.write("hosts", "a:2\n")
            self.mpiverse("check", *words)
            self.assertEqual(len(self.names("all/*")), 6)
            if lost:
                (self.folder / lost).unlink()
            self.mpiverse("check", *flags, *words, status=2)
            self.assertEqual(self.names("all/*"), siblings)

    def test_under_mpiverse_exec(self):
        flags, words = "check --junit all/ --json r.json", ("-n", 2, "-x", "A=1", "./ring")
        for more_flags, more_words in (" --bogus", ()), (" stray", ()), ("", ("--bogus",)), ("", ("-H", "a", "-f", "b")):
            self.exec(flags, *words)
            self.assertEqual(len(self.names("all/*") + self.names("r.*")), 2)
            self.exec(flags + more_flags, *more_words, *words, status=2)
            self.assertEqual(self.names("all/*") + self.names("r.*"), [])


class Searches(Files):
    def schedule(self, *words, **options):
        return self.report("check", *words, status=1, **options)["findings"][0]["schedule"]

    def stop_early(self, ranks, *flags, **options):
        self.mpiverse("check", "-n", ranks, "--max-executions", 1, *flags, "./scale", "race", status=3, **options)

    def test_only_the_same_check_replaces_a_schedule(self):
        first = self.schedule("-n", 3, "./collect")
        text = (self.folder / first).read_text()
        (self.folder / "other").mkdir()
        shutil.copy(program("collect"), self.folder / "other")
        others = {self.schedule("-n", 3, "other/collect"), self.schedule("-n", 3, "./collect", "argument")}
        self.assertEqual(len(others - {first}), 2)
        self.assertEqual((self.folder / first).read_text(), text)
        with open(self.folder / "collect", "ab") as binary:
            binary.write(b"\0")
        self.assertEqual(self.schedule("-n", 3, "./collect"), "collect.deadlock.schedule")

    def test_a_name_that_will_not_do(self):
        (self.folder / "collect.deadlock.schedule").mkdir()
        shutil.copy(program("collect"), self.folder / ("c" * 250))
        for name in "collect", "c" * 250:
            self.mpiverse("replay", self.schedule("-n", 3, f"./{name}"), status=1)

    def test_checkpoints_of_other_searches_are_set_aside(self):
        texts = []
        for ranks in 4, 5, 6:
            self.stop_early(ranks, "--checkpoint", "saved")
            texts.append((self.folder / "saved").read_text())
        self.assertEqual([(self.folder / name).read_text() for name in ("saved.old", "saved.old2", "saved")], texts)

    def test_a_checkpoint_replaces_no_other_file(self):
        self.write("notes", "mine")
        self.assert_refused(["check", "--checkpoint", "notes", "./ring"], "is no checkpoint")

    def test_stdin_is_saved_whole_and_private(self):
        self.call(BIN / "mpiverse-cc", "-o", "counts", self.write("counts.c", """
            #include <stdio.h>
            int main(void) { long n = 0; while (getchar_unlocked() != EOF && stdin) n++; printf("%ld\\n", n); return 9; }"""))
        schedule = self.schedule("./counts", input=SECRET * 1000000)
        self.assertEqual(self.mpiverse("replay", schedule, status=1).stdout, f"{len(SECRET) * 1000000}\n")
        self.write("saved", "").chmod(0o644)
        self.stop_early(4, "--checkpoint", "saved", input=SECRET)
        for name in schedule, "saved":
            self.assertEqual(stat.S_IMODE((self.folder / name).stat().st_mode), 0o600)
