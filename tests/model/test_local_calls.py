"""Calls that involve no other rank: packing, local reductions and queries."""
from harness import Case, program

COPIES = ("pack", "unpack", "pack_external", "unpack_external", "reduce_local")


class LocalCalls(Case):
    def findings(self, ranks, *words, status, command="check"):
        report = self.report(command, "-n", ranks, program("local_calls"), *words, status=status)
        return [(finding["kind"], finding["message"]) for finding in report["findings"]]

    def test_a_copy_races_with_a_buffer_in_flight(self):
        for call in COPIES:
            for scenario, use in (("reads_a_receive", "reads from a receive"), ("writes_a_send", "writes to a send")):
                with self.subTest(call=call, scenario=scenario):
                    self.assertEqual(self.findings(1, scenario, call, status=1),
                                     [("buffer-race", f"rank 0 {use} buffer while it is in flight")])

    def test_a_copy_may_read_a_send_or_write_beside_it(self):
        for call in COPIES:
            self.assertEqual(self.findings(1, "reads_a_send", call, status=0), [])
        self.assertEqual(self.findings(1, "packs_behind_a_send", status=0), [])

    def test_a_copy_races_with_a_put(self):
        [(kind, _)] = self.findings(2, "reads_a_window", "pack", status=1)
        self.assertEqual(kind, "rma-race")

    def test_a_receive_may_interleave_but_not_overlap_itself(self):
        for stride in (2, -2):
            self.assertEqual(self.findings(1, "receives_strided", stride, status=0), [])
        for stride in (1, 0, -1):
            self.assertEqual(self.findings(1, "receives_strided", stride, status=1),
                             [("buffer-race", "on rank 0 a receive buffer overlaps itself")])

    def test_queries_do_not_hide_that_a_loop_spins(self):
        for command in ("check", "run"):
            [(kind, _)] = self.findings(1, "asks_while_it_spins", status=1, command=command)
            self.assertEqual(kind, "deadlock")

    def test_the_tool_interface_has_error_classes(self):
        self.assertEqual(self.findings(1, "knows_the_classes_of_tools", status=0), [])
        self.call("mpiexec.mpich", "-n", 1, program("local_calls"), "knows_the_classes_of_tools")

    def test_pieces_may_not_add_up_past_63_bits(self):
        self.assertEqual(self.findings(4, "counts_too_far", status=0), [])
