"""What the kernel and the C and C++ runtimes keep for a process, each rank has for itself, the same in every run."""
from harness import Case, program


class Switches(Case):
    def test_the_watch_keeps_off_globals_that_are_being_moved(self):
        words = ("-n", 2, program("moved_globals"), "accumulates")
        self.assertEqual(self.mpiverse("run", *words).stdout, "sum 12000\n")
        self.assertEqual(self.report("check", *words)["verdict"], "verified")
