"""Memory that was never set holds a pattern under `check`, and an error that comes of it says so."""
from harness import SANITIZED, Case, marked_lines, program

PROGRAM = program("unset_memory")
GOES_AWAY = "this error goes away if new memory holds zeroes"


def on_stack(scenario):
    """A sanitized library makes no tail calls, so its frames stay below the program's."""
    return () if SANITIZED else (scenario,)


class Patterns(Case):
    def test_each_execution_finds_them(self):
        for scenario in ("blocks", "growth", *on_stack("stack")):
            with self.subTest(scenario):
                report = self.report("check", "-n", 3, "--no-certificate", PROGRAM, scenario)
                self.assertEqual((report["verdict"], report["executions"]), ("verified", 2))
                self.assertGreater(self.report("check", "-n", 3, PROGRAM, scenario)["states"], 0)

    def test_freed_memory_and_mpis_have_them_and_a_huge_block_costs_no_pages(self):
        for scenario in ("freed", "from_mpi", "huge"):
            with self.subTest(scenario):
                self.assertEqual(self.report("check", "-n", 2, PROGRAM, scenario)["findings"], [])

    def test_they_may_be_sent_and_reduced_if_nobody_looks(self):
        self.assertEqual(self.report("check", "-n", 2, PROGRAM, "ignored")["findings"], [])

    def test_run_has_none(self):
        self.assertEqual(self.report("run", "-n", 2, PROGRAM, "maximum")["findings"], [])


class Errors(Case):
    def finding(self, scenario):
        found = self.report("check", "-n", 2, PROGRAM, scenario, status=1)["findings"][0]
        self.text = self.printed.stdout + self.printed.stderr
        again = self.report("replay", found["schedule"], status=1)["findings"][0]
        self.assertEqual(again["message"], found["message"])
        return found

    def test_a_wrong_result_shows_the_reduction(self):
        for scenario in ("maximum", *on_stack("sum")):
            with self.subTest(scenario):
                self.assertEqual(self.finding(scenario)["kind"], "exit")
                self.assertIn(GOES_AWAY, self.text)
                [line] = marked_lines("unset_memory.c", "reduction")
                self.assertRegex(self.text, rf":{line}: .* never set to MPI_Allreduce")

    def test_a_pointer(self):
        found = self.finding("pointer")
        self.assertIn("follows a pointer that was never set", found["message"])
        self.assertEqual([found["locations"][0]["line"]], marked_lines("unset_memory.c", "pointer"))
        self.assertIn("frees memory that malloc has not given it", self.finding("pointer_freed")["message"])
        self.assertIn(GOES_AWAY, self.text)

    def test_arguments(self):
        self.assertIn("(memory that was never set), not a request", self.finding("request")["message"])
        self.finding("count")
        self.assertIn("`count` has the value of memory that was never set", self.text)

    def test_other_errors_get_no_such_note(self):
        self.finding("other_error")
        self.assertNotIn("never set", self.text)
