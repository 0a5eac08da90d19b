"""Fitting measurements whose parameters are known, simulating with the result, and running the real benchmark."""
import json
import os
import random
import shlex
import shutil
import time
import unittest

from harness import BIN, SOURCE, Case, program

GOLDEN_MEASUREMENTS = SOURCE / "tests/golden/format_1.measurements"
GOLDEN_CALIBRATION = SOURCE / "tests/golden/format_1.calibration.json"

# The machine behind both golden files.
EAGER_LIMIT, ENVELOPE, COPY, ALLOCATION = 20000, 16, 5e-11, 80e-9
SEND, ISEND, RECEIVE, LARGE_ISEND = (1e-6, 2e-10), (1.5e-6, 2e-10), (0.5e-6, 1e-10), 3e-6
WAITALL = {"fast": 8e-9, "null": 20e-9, "statuses": 30e-9}
NETWORK = [(0, 10e-6, 50e6), (2500, 20e-6, 100e6), (EAGER_LIMIT, 60e-6, 110e6)]
SIZES = sorted({0, *(2**power for power in range(3, 23)), *(3 * 2**power for power in range(9, 17)),
                EAGER_LIMIT - 1, EAGER_LIMIT})


def overhead(line, size):
    return line[0] + (line[1] + COPY) * size


def ping_pong(size, latency_times=1, bandwidth_times=1):
    _, latency, bandwidth = [piece for piece in NETWORK if piece[0] <= size][-1]
    overheads = overhead(SEND, size) + overhead(RECEIVE, size) if size < EAGER_LIMIT else 0
    return overheads + latency * latency_times + (size + ENVELOPE) / (bandwidth * bandwidth_times)


def measurements(rounds=lambda seconds: [seconds], send=SEND):
    figures = [("ping-pong", size, ping_pong(size)) for size in SIZES]
    for name, line in ("send", send), ("isend", ISEND), ("receive", RECEIVE):
        figures += [(name, size, overhead(line, size)) for size in (8, 128, 2048, 8192, EAGER_LIMIT - 1)]
    figures += [("isend", EAGER_LIMIT, LARGE_ISEND), ("copy", 4096, 4096 * COPY), ("copy", 32768, 32768 * COPY),
                ("waitall-fast", 64, 64 * WAITALL["fast"]), ("waitall-fast", 65, 65 * WAITALL["fast"] + ALLOCATION)]
    figures += [(f"waitall-{path}", 1024, 1024 * each + ALLOCATION) for path, each in WAITALL.items()]
    lines = [f"{name} {size} " + " ".join(f"{each:.6e}" for each in rounds(seconds)) for name, size, seconds in figures]
    return "\n".join(["mpiverse-measurements 1", "library Some MPI 1.0", "hosts 2", f"eager-limit {EAGER_LIMIT}",
                      *lines, "end", ""])


def cluster(bandwidth, latency, sharing="SPLITDUPLEX", configuration=""):
    return (f'<platform version="4.1">{configuration}<cluster id="c" prefix="n" suffix="" radical="0-3" speed="1Gf" '
            f'bw="{bandwidth}" lat="{latency}" sharing_policy="{sharing}"/></platform>')


class Calibrating(Case):
    def fit(self, contents, *flags):
        self.printed = self.mpiverse("calibrate", "--measurements", self.write("measured.txt", contents), *flags)
        return json.loads((self.folder / "calibration.json").read_text())

    def edited(self, **members):
        return self.write("edited.json", json.dumps({**json.loads(GOLDEN_CALIBRATION.read_text()), **members}))

    def simulate(self, calibration, *flags, pattern="ping-pong", sizes=SIZES):
        self.printed = self.mpiverse("run", "-quiet", "-np", 2, "--calibration", calibration, *flags,
                                     program("stopwatch"), pattern, 3, *sizes)
        return {int(line.split()[1]): float(line.split()[3]) for line in self.printed.stdout.splitlines()}

    def assert_near(self, got, expected, part=1e-3):
        self.assertAlmostEqual(got, expected, delta=part * expected)

    def assert_ping_pongs(self, times, part=2e-3, **scales):
        self.assertEqual(list(times), SIZES)
        for size, seconds in times.items():
            with self.subTest(size=size):
                self.assert_near(seconds, ping_pong(size, **scales), part)

    def assert_is_the_machine(self, fitted, part=1e-3):
        self.assertEqual((fitted["format"], fitted["eager_limit"], fitted["hosts"]), (1, EAGER_LIMIT, 2))
        self.assertEqual(len(fitted["network"]), len(NETWORK))
        for piece, (_, latency, bandwidth) in zip(fitted["network"], NETWORK):
            self.assert_near(piece["latency"], latency, part)
            self.assert_near(piece["bandwidth"], bandwidth, part)
        for name, line in ("send", SEND), ("isend", ISEND), ("receive", RECEIVE):
            self.assert_near(fitted[f"{name}_overhead"][0]["seconds"], line[0], part)
            self.assert_near(fitted[f"{name}_overhead"][0]["seconds_per_byte"], line[1], part)
        self.assert_near(fitted["isend_overhead"][-1]["seconds"], LARGE_ISEND, part)
        self.assert_near(fitted["copy_seconds_per_byte"], COPY, part)
        for path, seconds in {**WAITALL, "allocation": ALLOCATION}.items():
            self.assert_near(fitted["waitall"][path], seconds, part)


class Fitting(Calibrating):
    def test_format_1_gives_back_its_parameters(self):
        fitted = self.fit(GOLDEN_MEASUREMENTS.read_text())
        self.assert_is_the_machine(fitted)
        self.assertTrue(2048 < fitted["network"][1]["from_bytes"] <= 3072)
        self.assertEqual(fitted["network"][2]["from_bytes"], EAGER_LIMIT)
        self.assertLess(max(series["worst_error"] for series in fitted["quality"].values()), 1e-3)
        self.assertNotIn("warning", self.printed.stderr)

    def test_a_busy_machine_spoils_most_rounds(self):
        chance = random.Random(1)

        def rounds(seconds):
            return [seconds + (0.004 * chance.random() if i != quiet else 0)
                    for quiet in [chance.randrange(5)] for i in range(5)]

        self.fit(measurements(rounds))
        self.assertIn("when the machine is quiet", self.printed.stderr)
        self.assert_ping_pongs(self.simulate("calibration.json"))

    def test_a_rare_fast_spell_does_not_set_the_cost_of_waitall(self):
        fitted = self.fit(measurements(lambda seconds: [seconds / 2] + [seconds] * 7))
        for path, seconds in WAITALL.items():
            self.assert_near(fitted["waitall"][path], seconds)

    def test_jitter_adds_no_pieces(self):
        chance = random.Random(2)
        fitted = self.fit(measurements(lambda seconds: [seconds * chance.uniform(1, 1.03) for _ in range(5)]))
        self.assertEqual(len(fitted["network"]), len(NETWORK))
        self.assert_ping_pongs(self.simulate("calibration.json"), part=0.02)

    def test_a_size_with_no_good_round_is_reported(self):
        self.fit(measurements().replace(f"ping-pong 64 {ping_pong(64):.6e}", "ping-pong 64 4e-3"))
        self.assertIn("misses the ping-pong of 64 bytes", self.printed.stderr)
        self.assert_ping_pongs(self.simulate("calibration.json"), part=0.1)

    def test_sends_that_outlast_a_ping_pong(self):
        self.fit(measurements(send=(30e-6, 2e-10)))
        self.assert_ping_pongs(self.simulate("calibration.json"), part=0.03)

    def test_the_benchmark_measures_a_simulated_machine(self):
        output = self.mpiverse("run", "-np", 3, "--calibration", GOLDEN_CALIBRATION, program("calibration_benchmark"))
        fitted = self.fit(output.stdout)
        self.assertEqual((fitted["eager_limit"], fitted["hosts"]), (EAGER_LIMIT, 2))
        for name, line in ("send", SEND), ("isend", ISEND), ("receive", RECEIVE):
            piece = fitted[f"{name}_overhead"][0]
            self.assert_near(piece["seconds"] + 1000 * piece["seconds_per_byte"], overhead(line, 1000), 0.02)
        self.assert_ping_pongs(self.simulate("calibration.json"), part=0.02)

    def test_measurements_as_they_are_saved(self):
        text = GOLDEN_MEASUREMENTS.read_text()
        clean = self.fit(text)
        labelled = "".join(f"0: {line}\n1: chatter\n" for line in text.splitlines())
        tagged = "".join(f"[1,0]<stdout>:{line}\n" for line in text.splitlines())
        for name, saved in {"Notepad": ("\ufeff" + text.replace("\n", "\r\n")).encode(),
                            "any banner": f"\x1b[32mZoë's job\x1b[0m\n{text}".encode("cp1252"),
                            "--tag-output": tagged.replace("e-05", "e-[1,0]<stdout>:05"),
                            "job log": f"Job 7 starts\n{text}Job 7 took 9 s", "srun --label": labelled,
                            "spaced": text.replace(" ", " \t\u00a0").replace("\n", " \n\n  ")}.items():
            with self.subTest(name):
                self.assertEqual(self.fit(saved), clean)

    def test_bad_measurements(self):
        text = GOLDEN_MEASUREMENTS.read_text()
        for bad, *phrases in [("", "holds no measurements"), (text[:900].rpartition("\n")[0], "cut short"),
                              (text.replace("measurements 1", "measurements 2"), "format 2", "newer mpiverse"),
                              (text.replace(".", ","), "bad.txt:5:", "not a number of seconds"),
                              (text.replace("hosts 2", "hosts many"), "bad.txt:3:", "'many'"),
                              (text.replace("ping-pong 8 ", "pong 8 "), "bad.txt:6:", "'pong'"),
                              (text.replace("waitall-null", "#"), "no line 'waitall-null 1024'")]:
            with self.subTest(phrases[0]):
                self.assert_refused(["calibrate", "--measurements", self.write("bad.txt", bad)], "bad.txt", *phrases)
        self.assertFalse((self.folder / "calibration.json").exists())


class Simulating(Calibrating):
    def on(self, *platform, **more):
        return "-platform", self.write("platform.xml", cluster(*platform, **more))

    def test_format_1_on_the_default_cluster(self):
        self.assert_ping_pongs(self.simulate(GOLDEN_CALIBRATION))
        self.assertEqual(self.printed.stderr, "")

    def test_on_a_platform_like_the_measured_one(self):
        for calibration in GOLDEN_CALIBRATION, self.edited(nominal_bandwidth="1Gbps", nominal_latency="4us"):
            for sharing in "SPLITDUPLEX", "SHARED":
                self.assert_ping_pongs(self.simulate(calibration, *self.on("1Gbps", "4us", sharing)))
                self.assertEqual(self.printed.stderr, "")

    def test_nominal_figures_carry_the_efficiency_over(self):
        self.fit(measurements(), "--bandwidth", "1Gbps", "--latency", "4us")
        self.assert_ping_pongs(self.simulate("calibration.json"))
        for flags in self.on("4Gbps", "12us"), ("-bandwidth", "4Gbps", "-latency", "12us"):
            self.assert_ping_pongs(self.simulate("calibration.json", *flags), latency_times=3, bandwidth_times=4)
            self.assertEqual(self.printed.stderr, "")

    def test_without_them_another_rate_gets_a_warning(self):
        self.assert_ping_pongs(self.simulate(GOLDEN_CALIBRATION, *self.on("4Gbps", "12us")))
        self.assertIn("from n0 to n1 has 500 MB/s and the calibration 110 MB/s", self.printed.stderr)

    def test_ranks_that_shared_a_host(self):
        hosts = self.write("hosts", "n0:2")
        for flags in (), self.on("1Gbps", "4us"):
            self.assert_ping_pongs(self.simulate(self.edited(hosts=1), "-hostfile", hosts, *flags))

    def test_it_wins_over_the_platform_and_loses_to_the_command_line(self):
        configuration = '<config><prop id="network/model" value="CM02"/><prop id="smpi/os" value="0:1:0"/></config>'
        platform = self.on("1Gbps", "4us", configuration=configuration)
        self.assert_ping_pongs(self.simulate(GOLDEN_CALIBRATION, *platform))
        halved = self.simulate(GOLDEN_CALIBRATION, *platform, "--cfg=smpi/bw-factor:0:0.5", sizes=[10**6])
        self.assert_near(halved[10**6], 60e-6 + 10**6 / 62.5e6)
        self.simulate(GOLDEN_CALIBRATION, *platform, "--cfg=network/model:CM02", sizes=[8])
        self.assertIn("need network/model:SMPI", self.printed.stderr)

    def test_waitall(self):
        for path, each in WAITALL.items():
            times = self.simulate(GOLDEN_CALIBRATION, pattern=f"waitall-{path}", sizes=[1024])
            self.assert_near(times[1024], 1024 * each + ALLOCATION, 0.01)

    def test_predict(self):
        for model in "flow", "analytic":
            self.mpiverse("predict", "scatter", "-np", 2, "--sizes", "4MiB", "--model", model, "--json", "rows.json",
                          "--calibration", GOLDEN_CALIBRATION)
            rows = json.loads((self.folder / "rows.json").read_text())["rows"]
            self.assert_near(next(row["seconds"] for row in rows if row["selected"]), ping_pong(4 << 20), 0.01)

    def test_calibrations_as_they_are_saved(self):
        text = GOLDEN_CALIBRATION.read_text()
        self.assert_ping_pongs(self.simulate(self.write("saved.json", "\ufeff" + text.replace("\n", "\r\n"))))
        self.simulate(self.edited(nominal_bandwith=1e9), sizes=[8])
        self.assertIn("nominal_bandwith is unknown", self.printed.stderr)

    def test_bad_calibrations(self):
        def refused(path, *phrases):
            self.assert_refused(["run", "--calibration", path, program("ring")], path.name, *phrases)

        piece = {"from_bytes": 0, "latency": 1e-6, "bandwidth": 1e9}
        refused(self.folder / "absent.json", "cannot read")
        refused(GOLDEN_MEASUREMENTS, "--measurements")
        refused(self.write("cut.json", '{\n"format": 1,\n'), "cut.json:3:", "not valid JSON")
        refused(self.write("report.json", '{"format": 1, "rows": []}'), "not a calibration")
        refused(self.write("new.json", '{"format": 3}'), "format 3", "newer mpiverse")
        refused(self.edited(network=[]), "network", "one piece or more")
        refused(self.edited(network=[piece, piece]), "network[1].from_bytes")
        refused(self.edited(network=[{**piece, "bandwidth": 0}]), "network[0].bandwidth")
        refused(self.edited(network=[{**piece, "latency": "1,5us"}]), "network[0].latency", "comma")
        refused(self.edited(waitall={"fast": 0}), "waitall.null is missing")
        refused(self.edited(copy_seconds_per_byte=-1), "copy_seconds_per_byte, -1,")


class Measuring(Calibrating):
    def script(self, name, body):
        path = self.write(name, f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return path

    def calibrate(self, launcher, *flags, **options):
        """With a compiler that only creates the file that it is asked for."""
        done = self.mpiverse("calibrate", "--mpicc", self.script("cc", ': > "$4"'), "--mpiexec", launcher, *flags,
                             **options)
        self.assertEqual(list(self.folder.glob("mpiverse-calibrate-*")), [])
        return done

    @unittest.skipUnless(shutil.which("mpiexec.mpich"), "needs MPICH")
    def test_real_mpich(self):
        self.mpiverse("calibrate", "--mpicc", "mpicc.mpich", "--mpiexec", "mpiexec.mpich", "-o", "real.json",
                      "--save-measurements", "saved.txt", "--timeout", 220)
        real = json.loads((self.folder / "real.json").read_text())
        self.assertEqual(list(real), list(json.loads(GOLDEN_CALIBRATION.read_text())))
        self.assertIn("MPICH", real["library"])
        self.assertEqual(self.fit((self.folder / "saved.txt").read_text()), real)
        self.assertEqual(list(self.simulate("real.json")), SIZES)

    def test_the_source_stands_alone(self):
        self.mpiverse("calibrate", "--write-benchmark", "benchmark.c")
        self.call(BIN / "mpiverse-cc", "-std=c99", "-Wall", "-Werror", "benchmark.c", "-o", "benchmark")
        self.assertIn("needs two ranks", self.mpiverse("run", "-np", 1, "./benchmark", status=1).stderr)

    def test_only_known_launchers_get_a_number_of_ranks(self):
        for name, given, expected in [("srun", "-N 2", "-n 2 -N 2"), ("mpiexec", "-f hosts", "-n 2 -f hosts"),
                                      ("mpirun.openmpi", "-np 4", "-np 4"), ("network", "2 100", "2 100")]:
            launcher = self.script(name, f'printf "%s " "$@" > words; cat "{GOLDEN_MEASUREMENTS}"')
            self.calibrate(f"'{launcher}' {given}")
            self.assertRegex((self.folder / "words").read_text(), f"^{expected} /.*/benchmark $")

    def test_a_launcher_that_hangs_is_ended(self):
        launcher = self.script("hangs", "echo $$ > pid; exec sleep 200")
        self.assertIn("no measurements in 1 s", self.calibrate(launcher, "--timeout", 1, status=2).stderr)
        self.assertRaises(ProcessLookupError, os.kill, int((self.folder / "pid").read_text()), 0)

    def test_one_that_hangs_at_the_end_loses_nothing(self):
        start = time.monotonic()
        self.calibrate(self.script("hangs", f'cat "{GOLDEN_MEASUREMENTS}"; exec sleep 200'))
        self.assertLess(time.monotonic() - start, 100)
        self.assert_is_the_machine(json.loads((self.folder / "calibration.json").read_text()))

    def test_failures_show_what_the_command_said(self):
        self.assertRegex(self.calibrate(self.script("fails", "echo no slots; exit 7"), status=2).stderr,
                         "no slots\n.*exited with 7")
        self.assert_refused(["calibrate", "--mpicc", "false", "--mpiexec", "true"], "built no benchmark")

    def test_bad_usage(self):
        for words, phrase in [(["--mpicc", shlex.quote(f"{BIN}/sbin/mpicc")], "mpiverse's own"),
                              (["--mpicc", "true", "--mpiexec", shlex.quote(f"{BIN}/mpiverse-exec")], "mpiverse's own"),
                              (["--mpicc", "absent-mpicc"], "cannot find"), (["--mpicc", "'"], "takes a command"),
                              (["--mpiexec", "srun", "two"], "quote a command"), (["--bandwidth", "fast"], "number"),
                              (["-o", "absent/file"], "cannot write"),
                              (["--measurements", "m", "--mpicc", "cc"], "without measuring"),
                              (["--measurements", "m", "-o", "m"], "would replace")]:
            with self.subTest(phrase):
                self.assert_refused(["calibrate", *words], phrase)
