"""The hints of a communicator allow what they say, and bind the program."""
from harness import Case, marked_lines, program


class Hints(Case):
    def check(self, *words, status=1, flags=()):
        return self.report("check", "-n", 2, *flags, program("hints"), *words, status=status)

    def error(self, *words):
        [error] = [finding for finding in self.check(*words)["findings"] if finding["severity"] == "error"]
        return error

    def assert_shows(self, *marks):
        for mark in marks:
            [line] = marked_lines("hints.c", mark)
            self.assertIn(f"hints.c:{line}:", self.printed.stdout + self.printed.stderr)

    def test_messages_overtake_however_the_hint_was_given(self):
        for way in ("set", "dup", "idup", "graph", "group"):
            with self.subTest(way=way):
                error = self.error("relies_on_order", way)
                self.assertEqual(error["kind"], "assertion")
                self.assert_shows("overtaken", "numbered")
        self.printed = self.mpiverse("replay", error["schedule"], status=1)
        self.assert_shows("overtaken", "numbered")

    def test_a_hint_is_not_inherited_and_can_be_withdrawn(self):
        for way in ("inherited", "withdrawn"):
            self.assertEqual(self.check("relies_on_order", way, status=0)["executions"], 1)
            self.check("receives_too_little", way, status=0)

    def test_a_later_receive_may_take_the_only_message(self):
        self.assertEqual(self.error("waits_for_its_first_receive")["kind"], "deadlock")

    def test_a_ready_send_is_overtaken_too(self):
        self.assertEqual(self.error("sends_ready", "set", "in_order")["kind"], "assertion")
        self.assertEqual(self.check("sends_ready", "set", status=0)["executions"], 2)

    def test_a_profile_narrows_what_overtakes(self):
        self.check("relies_on_order", status=0, flags=("--profile", "mpich"))
        self.check("relies_on_order", flags=("--profile", "openmpi"))
        self.check("waits_for_its_first_receive", status=0, flags=("--profile", "openmpi"))

    def test_each_order_takes_one_execution(self):
        self.assertEqual(self.check("takes_four_in_any_order", status=0)["executions"], 4 * 3 * 2)
        self.assertEqual(self.check("takes_many_that_are_alike", status=0)["executions"], 1)

    def test_a_receive_gets_what_its_probe_has_seen(self):
        self.assertEqual(self.check("probes_for_each_length", status=0)["executions"], 3 * 2)

    def test_a_broken_assertion_is_an_error(self):
        self.assertIn("4 bytes into a buffer of 8", self.error("receives_too_little", "dup")["message"])
        self.assert_shows("too long", "numbered", "hinted")
        self.assertIn("mpi_assert_no_any_tag", self.error("starts_a_wildcard_after_the_hint")["message"])

    def test_run_ignores_them(self):
        for scenario in ("relies_on_order", "receives_too_little"):
            self.mpiverse("run", "-n", 2, program("hints"), scenario)
