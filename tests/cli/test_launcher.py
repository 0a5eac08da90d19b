"""Flags, hostfiles, platforms and programs: what is taken, and what is refused."""
import shlex

from harness import BIN, SOURCE, Case, by_rank, program

WHERE = [program("host_state"), "identity"]


def cluster(**changes):
    attributes = {"id": "c", "prefix": "n", "suffix": "", "radical": "0-11", "speed": "1Gf", "bw": "8Gbps", "lat": "2us"}
    listed = " ".join(f'{name}="{value}"' for name, value in {**attributes, **changes}.items())
    return f'<?xml version="1.0"?>\n<platform version="4.1">\n<cluster {listed}/>\n</platform>\n'


class Launcher(Case):
    def hosts(self, *flags):
        printed = by_rank(self.mpiverse("run", *flags, *WHERE).stdout)
        return [printed[rank][0] for rank in sorted(printed)]

    def test_flags_take_any_spelling(self):
        for flags in (["-np", "2"], ["--np=2"], ["-n=2"], ["--n", "2", "--"]):
            self.assertEqual(self.hosts(*flags), ["n0", "n1"])

    def test_arguments_pass_untouched(self):
        arguments = ["two words", "", "--help", "--cfg=a:b", "-np", "$HOME", "é"]
        printed = self.mpiverse("run", *WHERE, *arguments).stdout
        self.assertEqual(printed.splitlines()[1:], [f"[{argument}]" for argument in arguments])

    def test_ranks_are_placed_as_smpirun_places_them(self):
        self.write("p.xml", cluster())
        self.assertEqual(self.hosts("-platform", "p.xml")[:5], ["n0", "n1", "n10", "n11", "n2"])
        self.write("hosts", "n3:2\nn1\n")
        self.assertEqual(self.hosts("-platform", "p.xml", "-hostfile", "hosts", "-np", 5), ["n3", "n3", "n1", "n3", "n3"])
        self.assertIn("[rank 2] -> n1", self.mpiverse("run", "-map", "-machinefile", "hosts", *WHERE).stderr)

    def test_hostfiles_as_people_save_them(self):
        text = "# rack 1\n\n  a\tslots=2 max_slots=4 # fast\nb : 1\nunused:0\nc"
        forms = [text.encode(), text.replace("\n", "\r\n").encode("utf-8-sig"), text.replace("\n", "\r").encode()]
        for form in forms:
            self.assertEqual(self.hosts("-hostfile", self.write("hosts", form)), ["a", "a", "b", "c"])

    def test_platforms_as_people_save_them(self):
        def seconds(contents):
            flags = ["-n", 2, "-platform", self.write("p.xml", contents)]
            return self.report("run", *flags, program("timing"), "converge", 50000)["simulated_seconds"]

        forms = [cluster().encode("utf-16"), cluster().replace("\n", "\r\n").encode("utf-8-sig"), cluster(bw="8 Gb/s"),
                 cluster(bw="1GBps"), cluster(lat="2µs")]
        self.assertEqual({seconds(form) for form in forms}, {seconds(cluster())})

    def test_a_platform_finds_the_files_beside_it(self):
        (self.folder / "site a").mkdir()
        self.write("site a/speed.txt", "0 0.5\n")
        self.write("site a/p.xml", '<platform version="4.1"><zone id="z" routing="Full">'
                   '<host id="h" speed="1Gf" speed_file="speed.txt"/></zone></platform>')
        report = self.report("run", "-platform", "site a/p.xml", program("timing"), "declared")
        self.assertAlmostEqual(report["simulated_seconds"], 6, delta=1e-6)

    def test_bad_flags_are_refused(self):
        self.assert_refused(["walk"], "walk")
        self.assert_refused(["run"], "no program")
        self.assert_refused(["run", "-np"], "needs a value")
        for flags, words in ((["-np", "0"], "whole number"), (["-np", "4x"], "4x"), (["--nope"], "--nope"),
                             (["--profile", "lam"], "mpich"), (["--cfg=plain"], "KEY:VALUE"),
                             (["--cfg=no/such:1"], "no/such"), (["--cfg=network/model:Nope"], "Nope"),
                             (["--cfg=smpi/host-speed:fast"], "fast"), (["--json", "no/such/a.json"], "no/such"),
                             (["-platform", "absent.xml"], "absent.xml"), (["-hostfile", "absent"], "absent")):
            with self.subTest(flags):
                self.assert_refused(["run", *flags, *WHERE], words)

    def test_options_without_effect_get_a_warning(self):
        message = self.mpiverse("run", "-quiet", "-no-privatize", "--cfg=smpi/papi-events:x", *WHERE).stderr
        self.assertEqual([line.split()[:2] for line in message.splitlines()], [["mpiverse:", "warning:"]] * 2)

    def test_bad_hostfiles_are_refused(self):
        self.write("p.xml", cluster())
        for text, words in (("n0\nn99\n", "hosts:2: p.xml has no host 'n99'"), ("n0:two", "hosts:1"),
                            ("n0 n1", "'n1'"), ("# nothing\n", "names no host")):
            self.write("hosts", text)
            self.assert_refused(["run", "-platform", "p.xml", "-hostfile", "hosts", *WHERE], words)

    def test_bad_platforms_are_refused(self):
        apart = ('<platform version="4.1"><zone id="z" routing="Full"><host id="a" speed="1Gf"/>'
                 '<host id="b" speed="1Gf"/></zone></platform>')
        for text, *words in ((cluster(bw="1,5GBps"), "p.xml:3", "comma"), (cluster(bw="0Gbps"), "zero"),
                             (cluster(lat="-1us"), "negative"), (cluster(speed="2GHz"), "GHz"), ("", "empty"),
                             (cluster(radical="3-1"), "radical"), (cluster(colour="red"), "p.xml:3", "colour"),
                             (cluster()[:70], "p.xml:3"), (apart, "from b to a")):
            with self.subTest(words):
                self.write("p.xml", text)
                self.assert_refused(["run", "-n", 2, "-platform", "p.xml", program("timing"), "converge", 1], *words)

    def test_programs_that_cannot_run_are_refused(self):
        self.write("empty.c", "int main(void) { return 0; }")
        self.call("cc", "-static", "empty.c", "-o", "static")
        for name, words in (("./static", "statically"), ("empty.c", "not a compiled program"),
                            ("./absent", "cannot find"), (".", "not a program")):
            self.assert_refused(["run", name], words)

    def test_a_wrapper_runs_around_the_program(self):
        printed = self.mpiverse("run", "-n", 2, "-wrapper", "sh -c 'echo before; exec \"$0\" \"$@\"'", *WHERE).stdout
        self.assertEqual(printed, "before\n0: n0\n1: n1\n")

    def test_the_compiler_shows_a_command_that_works(self):
        command = shlex.split(self.call(BIN / "mpiverse-cc", "-show", SOURCE / "examples/ring.c", "-o", "a b").stdout)
        self.call(*command)
        self.assertTrue(self.mpiverse("run", "-n", 2, "a b").stdout)
