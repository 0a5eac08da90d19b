"""Windows that are not freed: epochs that stay open, and targets that have gone."""
from harness import Case, marked_lines, program


class UnfreedWindows(Case):
    def errors(self, command, *words, status=1):
        report = self.report(command, "-n", 2, program("unfreed_window"), *words, status=status)
        return [finding for finding in report["findings"] if finding["severity"] == "error"]

    def assert_at(self, errors, mark, phrase):
        self.assertEqual([(error["kind"], error["locations"][0]["line"]) for error in errors],
                         [("rma-epoch", *marked_lines("unfreed_window.c", mark))])
        self.assertIn(phrase, errors[0]["message"])

    def test_an_open_epoch_is_an_error(self):
        for epoch in ("single", "every", "fence,put", "post"):
            for model, last in (("", "MPI_Finalize"), (",session", "MPI_Session_finalize")):
                with self.subTest(epoch + model):
                    self.assert_at(self.errors("check", epoch + model), epoch, f"calls {last} while an epoch")
        self.assertEqual(self.errors("run", "single", status=0), [])
        self.assertIn("warning[rma-epoch]", self.printed.stderr)

    def test_a_last_fence_opens_no_epoch(self):
        self.assertEqual(self.errors("check", "fence", status=0), [])

    def test_a_target_may_have_finalized(self):
        for scenario in ("get", "get,atomic"):
            for target in (0, 1):
                with self.subTest(scenario=scenario, target=target):
                    self.assert_at(self.errors("check", scenario, target), scenario, f"window of rank {target} after")
                    self.assertEqual(self.errors("check", scenario + ",barrier", target, status=0), [])

    def test_a_run_reads_the_value_or_says_why_not(self):
        self.assertEqual(self.errors("run", "get", status=0), [])
        self.assert_at(self.errors("run", "get,exit"), "get", "which has exited")
        self.assert_at(self.errors("run", "get,session"), "get", "after that rank's MPI_Session_finalize")

    def test_a_request_needs_a_passive_epoch(self):
        for epoch in ("fence", "start"):
            (error,) = self.errors("check", epoch + ",request")
            self.assertIn(f"needs a passive epoch, and MPI_Win_{epoch} opens an active one", error["message"])
