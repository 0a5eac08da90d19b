"""What `run` reports when the program goes wrong."""
from harness import BIN, SOURCE, Case, marked_lines, program

FAULTS = {  # scenario: exit status, kind, words of the message
    "both_receive": (1, "deadlock", "a message that rank 1 does not send"),
    "both_send_much": (1, "deadlock", "for rank 1 to receive"),
    "spin": (1, "deadlock", "does not send"),
    "lone_barrier": (1, "deadlock", "rank 0 does not enter"),
    "null_pointer": (1, "crash", "SIGSEGV"),
    "overflow": (1, "crash", "stack overflow"),
    "assertion": (1, "assertion", "rank == 0"),
    "bad_rank": (1, "mpi-error", "dest is 5"),
    "truncation": (1, "mpi-error", "MPI_ERR_TRUNCATE"),
    "after_finalize": (1, "mpi-error", "after MPI_Finalize"),
    "aborts": (42, "exit", "code 42"),
    "exits": (7, "exit", "status 7"),
    "joins": (3, "unsupported", "MPI_Comm_join"),
}


class Findings(Case):
    def test_each_fault_has_its_status_kind_and_line(self):
        for scenario, (status, kind, words) in FAULTS.items():
            with self.subTest(scenario):
                stack = "--cfg=contexts/stack-size:8192"
                [finding] = self.report("run", "-n", 2, stack, program("faults"), scenario, status=status)["findings"]
                self.assertEqual((finding["kind"], finding["severity"]), (kind, "warning" if status == 3 else "error"))
                self.assertIn(words, finding["message"])
                lines = {place["line"] for place in finding["locations"] if (place["file"] or "").endswith("faults.c")}
                self.assertTrue(lines & set(marked_lines("faults.c", scenario)), finding)

    def test_a_deadlock_names_each_ranks_call(self):
        [line] = marked_lines("faults.c", "both_receive")
        done = self.mpiverse("run", "-n", 2, program("faults"), "both_receive", status=1, cwd=SOURCE)
        for rank in (0, 1):
            self.assertIn(f"--> tests/programs/faults.c:{line}: rank {rank} is blocked in MPI_Recv(count=1, "
                          f"datatype=MPI_INT, source={1 - rank}, tag=7, comm=MPI_COMM_WORLD)", done.stderr)
        self.assertEqual(done.stdout, "")

    def test_a_larger_stack_can_be_asked_for(self):
        stack = "--cfg=contexts/stack-size:65536"
        self.assertEqual(self.report("run", "-n", 2, stack, program("faults"), "overflow")["findings"], [])

    def test_a_leak_is_no_finding(self):
        self.assertEqual(self.report("run", "-n", 2, program("faults"), "leaks")["findings"], [])

    def test_without_debug_information_functions_are_named(self):
        self.call(BIN / "mpiverse-cc", "-I", SOURCE, SOURCE / "tests/programs/faults.c", "-o", "plain")
        message = self.mpiverse("run", "-n", 2, "./plain", "bad_rank", status=1).stderr
        self.assertIn("bad_rank() in plain", message)
        self.assertIn("-g", message)
