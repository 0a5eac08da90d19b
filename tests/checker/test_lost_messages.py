"""A message may die with its sender, and a send may fail whatever its receiver's handler."""
from harness import Case, marked_lines, program


class LostMessages(Case):
    def check(self, flag, scenario, status):
        return self.report("check", "-n", 2, flag, 1, program("lost_messages"), scenario, status=status)

    def test_a_wildcard_waits_for_ever(self):
        [line] = marked_lines("lost_messages.c", "lost")
        for scenario in ("receives_from_anyone", "polls_for_anyone"):
            with self.subTest(scenario=scenario):
                [finding] = self.check("--fail-ranks", scenario, 1)["findings"]
                self.assertEqual(finding["kind"], "deadlock")
                self.assertIn("lost when rank 1 died", finding["message"])
                replayed = self.mpiverse("replay", finding["schedule"], status=1)
                self.assertIn(f"lost_messages.c:{line}: rank 1 had sent the lost", replayed.stdout + replayed.stderr)

    def test_what_a_probe_has_seen_stays(self):
        self.assertEqual(self.check("--fail-ranks", "has_seen_the_message", 0)["findings"], [])

    def test_a_send_fails_although_the_receiver_would_abort(self):
        [finding] = self.check("--fail-transfers", "sender_mishandles_failure", 1)["findings"]
        self.assertEqual(finding["kind"], "assertion")
        self.assertEqual([each["kind"] for each in self.report("replay", finding["schedule"], status=1)["findings"]],
                         ["assertion"])
        self.assertEqual(self.check("--fail-transfers", "sender_handles_failure", 0)["executions"], 2)
