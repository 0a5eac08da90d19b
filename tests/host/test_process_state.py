"""What the kernel and the C and C++ runtimes keep for a process, each rank has for itself, the same in every run."""
import os
import resource

from harness import BIN, Case, marked_lines, program

BOTH = ("run", "check")


def usual_stack():
    resource.setrlimit(resource.RLIMIT_STACK, (8 << 20, resource.getrlimit(resource.RLIMIT_STACK)[1]))


class Switches(Case):
    def test_the_watch_keeps_off_globals_that_are_being_moved(self):
        words = ("-n", 2, program("moved_globals"), "accumulates")
        self.assertEqual(self.mpiverse("run", *words).stdout, "sum 12000\n")
        self.assertEqual(self.report("check", *words)["verdict"], "verified")


class Scenarios(Case):
    is_about_the_search = True

    def assert_holds(self, name, *words, commands=BOTH, executions=2):
        for command in commands:
            with self.subTest(words, command=command):
                report = self.report(command, "-n", 3, program(name), *words)
                self.assertEqual(report["findings"], [])
                if command == "check":
                    self.assertEqual(report["verdict"], "verified")
                    self.assertGreaterEqual(report["executions"], executions)

    def finding(self, command, name, *words, **options):
        [finding] = self.report(command, "-n", 2, program(name), *words, status=1, **options)["findings"]
        return finding


class Timers(Scenarios):
    def test_timers_ring_in_the_ranks_time(self):
        for scenario in ("cuts_sleeps_short", "repeats", "posix_timers", "reads_clock", "exchanges", "waits_time_out"):
            self.assert_holds("timers", scenario)

    def test_handlers_masks_and_pending_signals(self):
        self.assert_holds("timers", "own_dispositions")
        self.assert_holds("timers", "hears_of_children", executions=1)

    def test_a_timer_reaches_a_rank_that_calls_nothing(self):
        for scenario in ("computes", "blocks_in_kernel"):
            self.assert_holds("timers", scenario)

    def test_a_timer_ends_a_polling_loop(self):
        self.assert_holds("timers", "polls", 20, 0, 0, executions=1)
        self.assert_holds("timers", "polls", 10000, 10000, 1, executions=1)
        for milliseconds, step in ((1000, 1), (60000, 0)):
            self.assert_holds("timers", "polls", milliseconds, 0, step, commands=["check"], executions=1)

    def test_a_long_timer_rings_before_the_clock_has_passed_it(self):
        for manner in ("spins", "polls"):
            report = self.report("check", "-n", 1, program("timers"), "outwaits_long_timer", manner)
            self.assertEqual(report["verdict"], "verified")

    def test_a_timerfd_is_unsupported(self):
        report = self.report("run", "-n", 1, program("timers"), "opens_timerfd", status=3)
        self.assertIn("timerfd_create", report["findings"][0]["message"])

    def test_a_watchdog_does_not_ring_over_loops(self):
        for kind in ("handled", "fatal"):
            self.assert_holds("timers", "is_watched", kind)

    def test_a_watchdog_hides_no_deadlock(self):
        for command in BOTH:
            self.assertEqual(self.finding(command, "timers", "is_stuck", "fatal")["kind"], "deadlock")
        self.assertIn("aborts the job with code 14", self.finding("check", "timers", "is_stuck", "handled")["message"])

    def test_the_default_action(self):
        for command in BOTH:
            finding = self.finding(command, "timers", "oversleeps")
            self.assertIn("rank 1 crashes with SIGALRM", finding["message"])
            self.assertEqual([finding["locations"][0]["line"]], marked_lines("timers.c", "oversleeps"))


class Limits(Scenarios):
    def test_limits_are_a_ranks_own(self):
        self.assert_holds("limits", "own_limits")

    def test_a_nested_function_runs_from_the_stack(self):
        self.needs("gcc")
        self.write("nested.c", """#include <mpi.h>
            int main(void) {
                int status = 1;
                void clear(void) { status = 0; }
                void (*volatile call)(void) = clear;
                MPI_Init(0, 0);
                call();
                MPI_Finalize();
                return status;
            }""")
        self.call(BIN / "mpiverse-cc", "nested.c", "-o", "nested", env={**os.environ, "MPIVERSE_CC": "gcc"})
        for command in BOTH:
            self.assertEqual(self.report(command, "-n", 2, "./nested")["findings"], [])

    def test_a_raised_limit_grows_the_stack(self):
        self.assert_holds("limits", "grows_stack")
        for command in BOTH:
            finding = self.finding(command, "limits", "outgrows_stack", preexec_fn=usual_stack)
            self.assertIn("stack overflow in rank 1, whose stack has 20480 KiB", finding["message"])


class Runtimes(Scenarios):
    def test_hidden_state_of_the_c_library(self):
        for scenario in ("hash_table", "buffers", "settings", "zones", "variables"):
            self.assert_holds("hidden_state", scenario)

    def test_what_a_launcher_and_a_cluster_provide(self):
        for scenario in "launcher", "hosts":
            self.assert_holds("hidden_state", scenario)

    def test_an_outer_launchers_variables_are_not_inherited(self):
        self.mpiverse("run", "-n", 3, program("hidden_state"), "launcher",
                      env={**os.environ, "PMI_RANK": "0", "PMI_SIZE": "1", "MPI_LOCALNRANKS": "7"})

    def test_handlers_for_a_quick_exit(self):
        self.assertEqual(self.mpiverse("run", "-n", 3, program("hidden_state"), "exits_quickly").stdout, "1: goodbye\n")

    def test_hidden_state_of_the_cxx_runtime(self):
        self.assert_holds("hidden_cxx_state")

    def test_entropy_differs_between_ranks_but_not_between_runs(self):
        for words, sources in (([program("hidden_state"), "entropy"], 6), ([program("hidden_cxx_state")], 1)):
            first, second = (self.mpiverse("run", "-n", 3, *words).stdout for _ in range(2))
            self.assertEqual(first, second)
            self.assertEqual(len({line.split()[-1] for line in first.splitlines()}), 3 * sources)
