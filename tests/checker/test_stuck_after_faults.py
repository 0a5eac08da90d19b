"""Where the model may not carry a fault to a rank, a standstill is no proof of a deadlock."""
from harness import Case, program


class StuckAfterFaults(Case):
    def test_only_a_fragile_call_is_unsupported(self):
        for scenario, status, kind, phrase in (("in_a_fence", 3, "unsupported", "reaches MPI_Win_fence"),
                                               ("in_a_constructor", 3, "unsupported", "reaches MPI_Comm_create_group"),
                                               ("in_a_barrier", 1, "deadlock", "waits for ever")):
            for command in ("run", "check"):
                with self.subTest(scenario=scenario, command=command):
                    [finding] = self.report(command, "-n", 2, program("stuck_after_faults"), scenario,
                                            status=status)["findings"]
                    self.assertEqual(finding["kind"], kind)
                    self.assertIn(phrase, finding["message"])
