"""A fault ends the calls that it bears on. A rank that is stuck in any other is in a deadlock."""
from harness import Case, by_rank, program


class StuckAfterFaults(Case):
    def report_on(self, command, ranks, scenario, *flags, status=0):
        return self.report(command, "-n", ranks, *flags, program("stuck_after_faults"), scenario, status=status)

    def outcomes(self, ranks, scenario, *flags):
        """What rank 0 can print."""
        report = self.report_on("check", ranks, scenario, "--outcomes", *flags)
        return {outcome["stdout"][0].strip() for outcome in report["outcomes"]} - {""}

    def test_a_fault_elsewhere_leaves_a_deadlock(self):
        for scenario in ("in_a_fence", "in_a_lock", "in_a_constructor", "in_a_bridge", "in_a_barrier"):
            for command in ("run", "check"):
                with self.subTest(scenario=scenario, command=command):
                    [finding] = self.report_on(command, 2, scenario, status=1)["findings"]
                    self.assertEqual(finding["kind"], "deadlock")

    def test_a_revocation_reaches_a_constructor(self):
        for scenario in ("revoked_group", "revoked_window", "revoked_bridge", "revoked_far_group"):
            with self.subTest(scenario=scenario):
                self.assertEqual(self.outcomes(2, scenario), {"0: revoked"})
                self.report_on("run", 2, scenario)
                self.assertEqual(by_rank(self.printed.stdout), {0: ["revoked"]})

    def test_a_revocation_races_with_a_constructor(self):
        for scenario in ("revoked_after_group", "revoked_after_window"):
            self.assertEqual(self.outcomes(2, scenario), {"0: made", "0: revoked"})

    def test_a_death_in_the_other_group_leaves_this_one_whole(self):
        self.assertEqual(self.outcomes(3, "bridge_to_the_dead", "--fail-ranks", 1), {"0: made", "0: dead"})

    def test_any_of_two_deaths_interrupts_a_receive(self):
        self.assertLessEqual({"0: told of 1 alone", "0: told of 2 alone"}, self.outcomes(3, "two_deaths", "--fail-ranks", 2))

    def test_a_death_that_races_with_a_put_is_not_verified(self):
        findings = self.report_on("check", 2, "dies_under_a_lock", "--fail-ranks", 1, status=3)["findings"]
        self.assertIn("accessed under a lock", " ".join(finding["message"] for finding in findings))
