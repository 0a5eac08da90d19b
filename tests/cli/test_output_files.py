"""Every file is written whole or not at all, and output that is lost is an error of its own."""
import json
import os
import resource
import stat
import subprocess

from harness import BIN, Case, program

RING = ["-n", 2, program("ring")]
CRASH = ["-n", 2, program("faults"), "assertion"]
SWEEP = ["bcast", "-n", 4, "--sizes", "8..1MiB"]
WRITERS = {  # the words before the path, those after it, and how the file starts
    "json of run": (["run", "--json"], ["-n", 16, program("ring")], "{"),
    "timeline": (["run", "--timeline"], RING, "{"),
    "trace": (["run", "-trace", "-trace-file"], RING, "#"),
    "json of check": (["check", "--json"], RING, "{"),
    "junit": (["check", "--junit"], RING, "<?xml"),
    "sarif": (["check", "--sarif"], RING, "{"),
    "csv": (["predict", *SWEEP, "--csv"], [], "collective"),
    "svg": (["predict", *SWEEP, "--plot"], [], "<"),
    "benchmark": (["calibrate", "--write-benchmark"], [], "/*"),
}


def limit_files_to(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


class Files(Case):
    def each_writer(self):
        for name, (before, after, start) in WRITERS.items():
            yield name, (lambda path, **options: self.mpiverse(*before, path, *after, **options)), start

    def test_a_link_stays_and_its_target_is_replaced_with_its_mode(self):
        (self.folder / "link").symlink_to("older")
        for name, write, start in self.each_writer():
            with self.subTest(name):
                older = self.write("older", "\n")
                older.chmod(0o640)
                with older.open() as reader:
                    write("link")
                    self.assertEqual(reader.read(), "\n")
                self.assertTrue(older.read_text().startswith(start))
                self.assertEqual(stat.S_IMODE(older.stat().st_mode), 0o640)
                self.assertEqual(sorted(os.listdir(self.folder)), ["link", "older"])

    def test_a_link_to_nothing_is_followed(self):
        (self.folder / "link").symlink_to("new")
        self.mpiverse("run", "--json", "link", *RING)
        self.assertEqual(json.loads((self.folder / "new").read_text())["findings"], [])

    def test_a_name_that_is_too_long_is_refused_before_the_run(self):
        self.mpiverse("run", "--timeline", "t" * 248, *RING)
        done = self.mpiverse("run", "--timeline", "t" * 249, *RING, status=2)
        self.assertIn("longer than 248 bytes", done.stderr)
        self.assertEqual((done.stdout, os.listdir(self.folder)), ("", ["t" * 248]))

    def test_devices_and_pipes(self):
        os.mkfifo(self.folder / "pipe")
        for name, write, start in self.each_writer():
            with self.subTest(name), subprocess.Popen(["cat", "pipe"], cwd=self.folder, stdout=subprocess.PIPE) as cat:
                self.addCleanup(cat.kill)
                write("pipe")
                self.assertTrue(cat.stdout.read().decode().startswith(start))
                self.assertIn("/dev/full: No space left on device", write("/dev/full", status=2).stderr)
                write("/dev/null")
        self.assertTrue(stat.S_ISFIFO((self.folder / "pipe").stat().st_mode))

    def test_stdout_keeps_what_it_holds_when_it_is_a_file(self):
        self.call("sh", "-c", '{ echo before; "$@"; echo after; } >all', "sh", BIN / "mpiverse", "check", "--json",
                  "/dev/stdout", *RING)
        self.assertRegex((self.folder / "all").read_text(), r'(?s)^before\nverified: .*"verdict".*}\nafter\n$')

    def test_a_failure_keeps_the_older_file(self):
        many = ["-n", 100, program("ring")]
        for words in (["run", "--json", "older", *many], ["run", "--timeline", "older", *many],
                      ["run", "-trace", "-trace-file", "older", *many], ["predict", *SWEEP, "--plot", "older"],
                      ["calibrate", "--write-benchmark", "older"]):
            with self.subTest(words[:2]):
                older = self.write("older", "")
                self.mpiverse(*words)
                size = older.stat().st_size
                self.write("older", "\n")
                message = self.mpiverse(*words, status=2, preexec_fn=limit_files_to(size - 1)).stderr
                self.assertIn("File too large", message)
                self.assertEqual((os.listdir(self.folder), older.read_text()), (["older"], "\n"))

    def test_a_finding_outlasts_a_schedule_that_cannot_be_written(self):
        done = self.mpiverse("check", *CRASH, " " * 9000, status=1, preexec_fn=limit_files_to(12000))
        self.assertRegex(done.stderr, "cannot write the schedule faults.assertion.schedule: File too large")
        self.assertIn("error[assertion]", done.stdout)
        self.assertNotIn("mpiverse replay", done.stdout)


class Streams(Case):
    def lose(self, stream, *words):
        """What mpiverse says on the other stream when this one is full, and when it is a pipe that nobody reads."""
        reader, pipe = os.pipe()
        os.close(reader)
        for cause, sink in (("No space left on device", os.open("/dev/full", os.O_WRONLY)), ("Broken pipe", pipe)):
            streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, stream: sink}
            done = subprocess.run([BIN / "mpiverse", *map(str, words)], cwd=self.folder, stdin=subprocess.DEVNULL,
                                  text=True, timeout=120, **streams)
            os.close(sink)
            self.assertEqual(done.returncode, 2, (words, cause, done.stderr))
            if stream == "stdout":
                self.assertIn(cause, done.stderr)
                self.assertNotIn("crash", done.stderr)

    def test_a_lost_report(self):
        for words in (["check", *RING], ["check", *CRASH], ["predict", *SWEEP], ["--help"], ["run", "--help"]):
            self.lose("stdout", *words)
        self.lose("stderr", "run", *RING)
        self.lose("stderr", "replay", "faults.assertion.schedule")

    def test_a_stdout_that_was_never_open(self):
        done = self.call("sh", "-c", '"$@" >&-', "sh", BIN / "mpiverse", "check", *RING, status=2)
        self.assertIn("Bad file descriptor", done.stderr)
