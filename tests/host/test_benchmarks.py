"""A benchmark that multiplies its work until the clock has moved comes to an end."""
from harness import SANITIZED, Case, program

PROGRAM = program("benchmarks")


class Benchmarks(Case):
    def test_each_clock_and_form(self):
        for words in (("MPI_Wtime", 1e-3, 2, "alone"), ("clock", 0.2, 2, "barriers"), ("time", 2, 2, "reduced"),
                      ("gettimeofday", 1, 10, "alone"), ("chrono", 10, 4, "barriers"),
                      ("MPI_Wtime", 0.01, 2, "messages"), ("MPI_Wtime", 0.01, 2, "late")):
            with self.subTest(words):
                self.assertEqual(len(set(self.mpiverse("run", "-n", 3, PROGRAM, *words).stdout.split())), 1)
                self.assertEqual(self.report("check", "-n", 2, PROGRAM, *words)["verdict"], "verified")

    def test_the_count_is_the_same_in_each_run(self):
        """The first lap that takes time takes 1 ms, and each further one eight times as long."""
        first, again, later = (int(self.mpiverse("run", "-n", 1, PROGRAM, "MPI_Wtime", seconds, 2, "alone").stdout)
                               for seconds in (9e-4, 9e-4, 0.5))
        self.assertIn(first, (1024, 2048, 4096))
        self.assertEqual((again, later), (first, 8 * first))

    def test_a_sweep_of_message_sizes_keeps_its_times(self):
        free_sends = "--cfg=network/model:SMPI"
        self.assertEqual(self.report("run", "-n", 2, free_sends, PROGRAM, "MPI_Wtime", 0, 0, "sweep")["findings"], [])

    def test_a_sweep_that_only_computes_keeps_its_times(self):
        # ASan's large frames put the program's pointers out of sight.
        for form in ["printed_sweep", "growing_data"] + ["stored_sweep"] * (not SANITIZED):
            with self.subTest(form):
                self.assertEqual(self.report("run", "-n", 2, PROGRAM, "MPI_Wtime", 0, 0, form)["findings"], [])

    def test_other_counts(self):
        for form in ("double", "heap", "gentle", "predicted"):
            for command in ("run", "check"):
                with self.subTest(form, command=command):
                    self.assertEqual(self.report(command, "-n", 2, PROGRAM, "MPI_Wtime", 0.05, 0, form)["findings"], [])
