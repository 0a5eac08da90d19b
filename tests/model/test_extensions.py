"""Endpoints and extended generalized requests, under both engines."""
from harness import Case, by_rank, program

EXTENSIONS = program("extensions")


class Extensions(Case):
    def findings(self, command, scenario):
        return [(finding["kind"], finding["message"])
                for finding in self.report(command, "-n", 2, EXTENSIONS, scenario, status=1)["findings"]]

    def test_endpoints_are_ranks_of_their_own(self):
        expected = {0: ["0 of 3 heard from 2 in process 1, sum 3"],
                    1: ["1 of 3 heard from 0 in process 0, sum 3", "2 of 3 heard from 1 in process 1, sum 3"]}
        self.assertEqual(by_rank(self.mpiverse("run", "-n", 2, EXTENSIONS, "endpoints").stdout), expected)
        report = self.report("check", "-n", 3, EXTENSIONS, "endpoints")
        self.assertEqual((report["executions"], report["findings"]), (1, []))

    def test_a_blocking_collective_on_two_endpoints_is_a_deadlock(self):
        for command in ("run", "check"):
            self.assertEqual(self.findings(command, "endpoints_block"),
                             [("deadlock", "rank 0 waits for ever in a collective that rank 0 does not enter")])

    def test_each_completion_call_drives_an_extended_request(self):
        expected = [f"call {call}: {10 + call}, waited for {int(call == 1)}, freed 1" for call in range(6)] + ["done"]
        self.assertEqual(by_rank(self.call("mpiexec.mpich", "-n", 2, EXTENSIONS, "driven").stdout)[0], expected)
        self.assertEqual(by_rank(self.mpiverse("run", "-n", 2, EXTENSIONS, "driven").stdout)[0], expected)
        report = self.report("check", "-n", 2, "--outcomes", EXTENSIONS, "driven")
        self.assertEqual([by_rank(outcome["stdout"][0])[0] for outcome in report["outcomes"]], [expected])
        self.assertEqual(report["bounds"], [])

    def test_a_request_that_its_callback_never_completes(self):
        for command in ("run", "check"):
            self.assertEqual([kind for kind, _ in self.findings(command, "driven_in_vain")], ["deadlock"])

    def test_an_error_of_the_callback_is_the_calls(self):
        [(kind, message)] = self.findings("run", "driver_fails")
        self.assertEqual((kind, "MPI_ERR_IO" in message), ("mpi-error", True))
