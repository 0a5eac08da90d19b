"""That a sanitized build sees into the library's own arena, and that the test which caused a report fails."""
import unittest

from harness import Case, program


class Reports(unittest.TestCase):
    def test_a_report_fails_a_test_that_expects_any_status(self):
        class Careless(Case):
            def runTest(self):
                self.mpiverse("check", program("misbehaviour"), "sends_past_argument", "short", status=None)

        [(_, message)] = Careless().run().failures
        self.assertIn("AddressSanitizer: use-after-poison", message)
