"""The tool interface, and the calls that MPI 4.1 has added."""
from harness import Case, program


class RecentCalls(Case):
    def test_right_uses(self):
        for scenario in ("tools", "buffers", "looks", "classes"):
            for command in ("run", "check"):
                with self.subTest(scenario=scenario, command=command):
                    self.assertEqual(self.report(command, "-np", 2, program("recent_calls"), scenario)["findings"], [])

    def test_a_flush_may_wait_for_the_receive(self):
        [finding] = self.report("check", "-np", 2, program("recent_calls"), "flush_first", status=1)["findings"]
        self.assertEqual((finding["kind"], finding["locations"][0]["call"]), ("deadlock", "MPI_Comm_flush_buffer"))
