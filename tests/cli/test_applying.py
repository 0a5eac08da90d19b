"""After `verified`, a full disk costs the user nothing, and no file passes through contents that were never meant."""
import os
import re
import subprocess

from harness import BIN, Case, program

CHECK = BIN / "mpiverse", "check", "-n", 1, program("shell_script")
BEFORE = "echo precious >state; echo old >log; echo input >input"
SAVE = "head -c {} /dev/zero >state.new && mv state.new state"
LISTING = "find . -mindepth 1 -printf '%p %y %m %s %b %T@\\n' -type f -exec cksum {} + | sort"


class Applying(Case):
    def setUp(self):
        super().setUp()
        for name in "disk", "layers":
            (self.folder / name).mkdir()
        self.disk = self.folder / "disk"

    def on_small_disk(self, script, mount="tmpfs -o size=256k,nr_inodes=32"):
        """The status of a check of the script, and the files before and after it."""
        self.needs("unshare")
        prepare = f"mount -t {mount} none disk && cd disk"
        if subprocess.run(["unshare", "-rm", "sh", "-c", prepare], cwd=self.folder, capture_output=True).returncode:
            self.skipTest("this user cannot mount a file system")
        done = self.call("unshare", "-rm", "sh", "-c",
                         f'{prepare}; {BEFORE}; {LISTING}; echo; "$@" >&2; echo $?; echo; {LISTING}', "sh", *CHECK, script,
                         env={**os.environ, "TMPDIR": str(self.folder / "layers")})
        before, status, after = (part.strip() for part in done.stdout.split("\n\n"))
        self.said = done.stderr
        return int(status), before, after

    def test_a_full_disk_leaves_everything_as_it_was(self):
        first = "echo more >>log; chmod 600 input; echo other >input; mv input input.old; mkdir out; echo 1 >out/a; "
        for last in (f"{SAVE.format(400000)}; {SAVE.format(400000)}", "head -c 400000 /dev/zero >state",
                     "head -c 100000 /dev/zero >>log; head -c 200000 /dev/zero >>state",
                     "rm state; mkdir $(seq 40)", "rm state; for n in $(seq 40); do ln -s log $n; done"):
            with self.subTest(last):
                status, before, after = self.on_small_disk(first + last)
                self.assertEqual((status, after), (2, before))
                self.assertIn("No space left on device. Your files are untouched", self.said)

    def test_what_is_gone_again_takes_no_room(self):
        status, _, after = self.on_small_disk(f"touch $(seq 40); rm $(seq 40); {SAVE.format(400000)}; {SAVE.format(9)}")
        self.assertEqual((status, re.findall(r"^\./(\S+) f \d+ (\d+)", after, re.M)),
                         (0, [("input", "6"), ("log", "4"), ("state", "9")]))

    def test_holes_take_no_room(self):
        far = "echo end | dd of={} bs=1M seek=8 status=none"
        status, _, after = self.on_small_disk(f": >state; {far.format('state')}; {far.format('new')}")
        self.assertEqual(status, 0, self.said)
        self.call("sh", "-c", far.format("expected"))
        digest = self.call("cksum", "expected").stdout.removesuffix("expected\n")
        for name in "state", "new":
            self.assertIn(f"{digest}./{name}", after.splitlines())

    def test_a_file_system_that_sets_no_blocks_aside(self):
        status, _, after = self.on_small_disk("echo more >>log; : >state; truncate -s 5000 state", "ramfs")
        self.assertEqual(status, 0, self.said)
        self.assertIn(self.call("cksum", input="\0" * 5000).stdout.strip() + " ./state", after.splitlines())
        self.assertIn(self.call("cksum", input="old\nmore\n").stdout.strip() + " ./log", after.splitlines())

    def test_no_superseded_file_takes_the_place_of_the_users(self):
        """A step fails, since a folder has taken its name. What has been done by then is what a crash leaves."""
        state = self.write("disk/state", "precious\n")
        script = ("echo 1 >new; mv new state; echo 2 >new; mv new blocked; "
                  "echo 3 >new; mv new state")
        self.assertEqual(self.interfere(script, lambda: (self.disk / "blocked/inner").mkdir(parents=True)), 2)
        self.assertEqual(state.read_text(), "precious\n")

    def test_a_file_is_renamed_over_its_other_link(self):
        os.link(self.write("disk/a", "old\n"), self.disk / "b")
        self.call(*CHECK, "echo 1 >new; mv new a; mv b a", cwd=self.disk)
        self.assertEqual({path.name: path.read_text() for path in self.disk.iterdir()}, {"a": "old\n"})

    def test_a_log_and_a_folder_that_have_come_meanwhile_are_shared(self):
        def create():
            (self.disk / "out").mkdir()
            self.write("disk/out/log", "theirs\n")

        self.assertEqual(self.interfere("mkdir out; echo ours >>out/log", create), 0)
        self.assertEqual((os.listdir(self.disk), os.listdir(self.disk / "out")), (["out"], ["log"]))
        self.assertEqual((self.disk / "out/log").read_text(), "theirs\nours\n")

    def interfere(self, script, meanwhile):
        """Acts between the script's end and the verdict. Returns the status."""
        gate = self.folder / "gate"
        os.mkfifo(gate)
        with subprocess.Popen([*map(str, CHECK), f"{script}; cat {gate}"], cwd=self.disk, stdin=subprocess.DEVNULL,
                              stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                              env={**os.environ, "TMPDIR": str(self.folder / "layers")}) as check:
            with gate.open("w"):
                meanwhile()
        return check.returncode
