"""--summary, --timeline and -trace. As in test_timing.py, a message of s bytes takes 2 ms + (s + 16) µs."""
import json
import os
import shutil
from collections import Counter

from harness import BIN, SOURCE, Case, marked_lines, program

PLATFORM = """<platform version="4.1">
  <config>
    <prop id="smpi/bw-factor" value="0:1"/> <prop id="smpi/lat-factor" value="0:1"/>
    <prop id="network/crosstraffic" value="0"/>
  </config>
  <cluster id="c" prefix="n" suffix="" radical="0-3" speed="1Gf" bw="1MBps" lat="1ms"/>{}
</platform>"""
HOST_OFF = '<trace id="off" periodicity="0">1.5 0</trace><trace_connect kind="HOST_AVAIL" trace="off" element="n0"/>'
TRACED = program("traced")
SEND, RECEIVE, WAITALL = (marked_lines("traced.c", mark)[0] for mark in ("send", "receive", "waitall"))


def rounded(seconds):
    """Leaves out the nanoseconds that MPI's own work takes."""
    return round(float(seconds), 5)


class Traces(Case):
    def record(self, *words, ranks=2, flags=(), extra="", status=0):
        """Runs with all three, and requires that the two traces are sound and tell the same."""
        platform = self.write("p.xml", PLATFORM.format(extra))
        self.result = self.report("run", "-n", ranks, "-platform", platform, "--summary", "--timeline", "t.json",
                                  "-trace", *flags, TRACED, *words, status=status)
        self.read_timeline()
        self.read_paje()
        self.assertEqual(sorted(self.states), sorted(call for rank in range(ranks) for call in self.calls(rank)))
        self.assertEqual(sorted(link for link in self.links if link[2] != "unreceived"), self.arrows)

    def read_timeline(self):
        self.events = json.loads((self.folder / "t.json").read_text())["traceEvents"]
        self.slices = [event for event in self.events if event["ph"] == "X"]
        starts, ends, self.arrows = {}, Counter(), []
        for event in self.slices:
            rank, time = event["tid"] - 1, rounded(event["ts"] / 1e6)
            if event["cat"] == "call":
                self.assertGreaterEqual(round(event["ts"] * 1000), ends[rank], "calls overlap")
                ends[rank] = round((event["ts"] + event["dur"]) * 1000)
            elif event.get("flow_out"):
                self.assertNotIn(event["bind_id"], starts)
                starts[event["bind_id"]] = rank, time
            elif event.get("flow_in"):
                self.arrows.append((*starts.pop(event["bind_id"]), rank, time))
        self.arrows.sort()

    def read_paje(self, name="smpi_simgrid.trace"):
        lines = [line.split() for line in (self.folder / name).read_text().splitlines() if line[0].isdigit()]
        times = [float(words[1]) for words in lines if words[1][0].isdigit()]
        self.assertEqual(times, sorted(times))
        self.rows = [line.split(", ") for line in self.call("pj_dump", "-l", 9, name).stdout.splitlines()]

        def rank(container):
            return int(container[len("rank-"):]) if container.startswith("rank-") else container

        self.states = [(rank(row[1]), row[7].removeprefix("P"), rounded(row[3]), rounded(row[4]))
                       for row in self.rows if row[0] == "State"]
        self.links = [(rank(row[7]), rounded(row[3]), rank(row[8]), rounded(row[4]))
                      for row in self.rows if row[0] == "Link"]
        self.fates = sorted((rank(row[1]), row[4], rounded(row[3])) for row in self.rows if row[0] == "Event")

    def calls(self, rank):
        return [(rank, each["name"], rounded(each["ts"] / 1e6), rounded((each["ts"] + each["dur"]) / 1e6))
                for each in self.slices if each["cat"] == "call" and each["tid"] == rank + 1]

    def arguments(self, rank, name):
        return [each["args"] for each in self.slices if each["name"] == name and each["tid"] == rank + 1]

    def site(self, call):
        [row] = [row for row in self.result["summary"] if row["call"] == call]
        return row


class Calls(Traces):
    def test_calls_and_arrows_have_their_times(self):
        self.record("exchange")
        self.assertEqual(self.calls(0)[1:-1], [(0, "MPI_Send", 1, 1), (0, "MPI_Recv", 1, 2.005)])
        self.assertEqual(self.calls(1)[1:-1], [(1, "MPI_Recv", 0, 1.003), (1, "MPI_Send", 1.003, 2.005)])
        self.assertEqual(self.arrows, [(0, 1, 1, 1.003), (1, 1.003, 0, 2.005)])
        [arguments] = self.arguments(0, "MPI_Recv")
        self.assertTrue(arguments.pop("site").endswith(f"traced.c:{RECEIVE}"))
        self.assertEqual(arguments, {"count": 999984, "datatype": "MPI_BYTE", "source": "MPI_ANY_SOURCE", "tag": 7,
                                     "comm": "MPI_COMM_WORLD"})

    def test_a_collective_shows_its_messages_while_the_ranks_sleep(self):
        self.record("background", ranks=4, flags=["--algorithm", "bcast=binomial"])
        # The root's two messages share its link, and rank 2 passes the data on.
        self.assertEqual(self.arrows, [(0, 0, 1, 0.004), (0, 0, 2, 0.004), (2, 0.004, 3, 0.007)])
        self.assertEqual(self.arguments(2, "sent")[0]["call"], "MPI_Ibcast")
        self.assertEqual({row[6] for row in self.rows if row[0] == "Link"}, {"COLL"})

    def test_a_message_that_waits_for_progress_leaves_late(self):
        self.record("background", ranks=4, flags=["--algorithm", "bcast=binomial", "--progress", "on-call"])
        self.assertEqual(self.arrows[-1], (2, 1, 3, 1.003))

    def test_a_run_of_missed_polls_is_one_slice(self):
        self.record("poll", 10000, 0)
        misses, hit = self.calls(0)[2:-1]
        self.assertEqual((misses, hit), ((0, "MPI_Iprobe", 0, hit[2]), (0, "MPI_Test", misses[3], 0.013)))
        missed = self.arguments(0, "MPI_Iprobe")[0]["missed_polls"]
        self.assertGreater(missed, 1000)
        self.assertEqual(self.site("MPI_Iprobe")["calls"] + self.site("MPI_Test")["calls"], missed + 1)

    def test_a_long_pause_ends_a_run_of_polls(self):
        self.record("poll", 150000, 100000)
        self.assertEqual([(start, end) for _, _, start, end in self.calls(0)[2:-1]], [(0, 0), (0.1, 0.1), (0.2, 0.2)])

    def test_recording_changes_no_time(self):
        for words in (["batches"], ["poll", 10000, 3]):
            self.record(*words)
            del self.result["summary"]
            self.assertEqual(self.report("run", "-n", 2, "-platform", "p.xml", TRACED, *words), self.result)


class Endings(Traces):
    def test_calls_that_never_return_last_to_the_end(self):
        for how, status, also in (("deadlock", 1, [1]), ("crash", 1, []), ("abort", 9, [1]), ("error", 1, [])):
            with self.subTest(how):
                self.record(how, status=status)
                self.assertEqual(self.calls(0)[-1], (0, "MPI_Recv", 0, 2))
                self.assertTrue(self.arguments(0, "MPI_Recv")[0]["never_returned"])
                self.assertEqual(self.fates, [(rank, "never-returned", 2) for rank in [0, *also]])
                self.assertEqual(self.links, [(0, 0, "unreceived", 2)])
                self.assertEqual((self.site("MPI_Recv")["never_returned"], rounded(self.site("MPI_Recv")["seconds"])),
                                 (1, 2))
        self.assertEqual(self.arguments(1, "MPI_Send")[0]["error"], "MPI_ERR_RANK")

    def test_a_call_ends_with_its_host(self):
        self.record("deadlock", extra=HOST_OFF)
        self.assertEqual(self.calls(0)[-1], (0, "MPI_Recv", 0, 1.5))
        self.assertEqual(self.fates, [(0, "died", 1.5), (0, "never-returned", 1.5)])
        self.assertEqual(rounded(self.site("MPI_Recv")["seconds"]), 1.5)

    def test_polling_in_vain_is_still_a_deadlock(self):
        self.record("poll", -1, 0, status=1)
        self.assertEqual(self.result["findings"][0]["kind"], "deadlock")
        self.assertEqual([fate[:2] for fate in self.fates], [(0, "never-returned"), (1, "never-returned")])

    def test_the_files_are_whole_when_the_process_is_killed(self):
        self.record("killed", status=3)
        self.assertIn("may lack the last calls", self.printed.stderr)


class Summary(Traces):
    def test_sites_come_largest_first(self):
        self.record("exchange")
        rows = [(row["call"], row["line"], row["calls"], rounded(row["seconds"]), rounded(row["longest_seconds"]),
                 row["longest_rank"]) for row in self.result["summary"][:2]]
        self.assertEqual(rows, [("MPI_Recv", RECEIVE, 2, 2.008, 1.005, 0), ("MPI_Send", SEND, 2, 1.002, 1.002, 1)])
        self.assertRegex(self.printed.stderr.splitlines()[1],
                         rf"^ +2\.008 s +1\.005 s +0 +2  MPI_Recv +.*traced\.c:{RECEIVE}$")

    def test_waitall_tells_why_it_left_the_fast_path(self):
        self.record("batches")
        self.assertEqual((self.site("MPI_Waitall")["line"], self.site("MPI_Waitall")["calls"]), (WAITALL, 8))
        self.assertEqual(self.site("MPI_Waitall")["fast_path"],
                         {"fast_calls": 2, "slow_calls": 6, "fast_batches": 6, "slow_batches": 6,
                          "reasons": {"a null request": 4, "statuses are not ignored": 2}})
        self.assertRegex(self.printed.stderr, r"6 left the fast path \(6 of 12 batches\)\n +4: a null request\n")
        self.assertAlmostEqual(sum(row["seconds"] for row in self.result["summary"] if row["call"] != "MPI_Finalize"),
                               sum(rank["mpi_seconds"] for rank in self.result["ranks"]), delta=1e-12)
        self.record("batches", flags=["--profile", "openmpi"])
        self.assertIsNone(self.site("MPI_Waitall")["fast_path"])


class Files(Traces):
    def test_the_trace_has_the_name_that_smpirun_gives_it(self):
        self.needs("pj_dump")
        on = ["--cfg=tracing:yes", "--cfg=tracing/smpi:yes"]
        for flags, names in ((["-trace"], ["smpi_simgrid.trace"]), (["-trace", "-trace-file", "a b"], ["a b"]),
                             (on, ["simgrid.trace"]), ([*on, "--cfg=tracing/filename:c"], ["c"]),
                             (["-trace", "--cfg=tracing:no"], [])):
            with self.subTest(flags):
                self.assertEqual(self.mpiverse("run", "-quiet", "-n", 2, *flags, TRACED, "exchange").stderr, "")
                self.assertEqual(os.listdir(self.folder), names)
                for name in names:
                    self.read_paje(name)
                    os.remove(self.folder / name)
        for flags in (["-trace-file", "a"], ["-trace", "--cfg=tracing/smpi:no"]):
            self.assertIn("no trace is written", self.mpiverse("run", "-n", 2, *flags, TRACED, "exchange").stderr)

    def test_bad_paths_are_refused_before_the_run(self):
        for flags, words in ((["--timeline", "no/such/t.json"], "no/such"), (["--timeline", "."], "not the name"),
                             (["-trace", "-trace-file", "no/such/t"], "no/such"),
                             (["--timeline", "a", "--json", "./a"], "both"),
                             (["--timeline", "a", "-trace", "-trace-file", "a"], "both"),
                             (["--timeline", "a", "--cfg=network/model:Nope"], "Nope")):
            self.assert_refused(["run", "-n", 2, *flags, TRACED, "exchange"], words)
        self.assertEqual(os.listdir(self.folder), [])

    def test_a_full_disk_is_an_error(self):
        for flags in (["--timeline", "/dev/full"], ["-trace", "-trace-file", "/dev/full"]):
            for case in ("exchange", "batches"):
                message = self.mpiverse("run", "-n", 2, *flags, TRACED, case, status=2).stderr
                self.assertIn("/dev/full: No space left on device", message)

    def test_ranks_are_grouped_by_host_and_names_stay_text(self):
        source = 'a "b\\\x1b[2J.c'
        shutil.copy(SOURCE / "tests/programs/traced.c", self.folder / source)
        self.call(BIN / "mpiverse-cc", "-g", "-I", SOURCE, source, "-o", "odd")
        self.write("hosts", 'x"\\é:2\ny\n')
        printed = self.mpiverse("run", "-hostfile", "hosts", "--summary", "--timeline", "t.json", "./odd", "batches")
        self.assertIn('a "b\\\\x1b[2J.c:', printed.stderr)
        self.read_timeline()
        hosts = {each["pid"]: each["args"]["name"] for each in self.events if each["name"] == "process_name"}
        self.assertEqual({each["args"]["name"]: hosts[each["pid"]] for each in self.events if each["name"] == "thread_name"},
                         {"rank 0": 'x"\\é', "rank 1": 'x"\\é', "rank 2": "y"})
        self.assertEqual(self.arguments(2, "MPI_Waitall")[0]["site"], f"{source}:{WAITALL}")
