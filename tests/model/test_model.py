"""Programs that check their own results."""
from harness import Case, program


class Model(Case):
    def test_random_datatypes_agree_with_their_type_maps(self):
        done = self.mpiverse("run", program("datatype_properties"), "all")
        self.assertEqual(done.stdout.splitlines()[-1], "seed 2999")

    def test_collectives_on_any_number_of_ranks(self):
        for ranks in (1, 2, 4, 5, 6, 7, 8, 13):
            with self.subTest(ranks):
                self.assertIn(f"{ranks - 1}: maxloc", self.mpiverse("run", "-n", ranks, program("collectives"), "all").stdout)

    def test_collectives_when_no_send_is_buffered(self):
        done = self.mpiverse("run", "-n", 7, "--cfg=smpi/send-is-detached-thresh:0", program("collectives"), "all")
        self.assertIn("6: maxloc", done.stdout)

    def test_errors_name_their_argument(self):
        self.assertIn("has been completed", self.mpiverse("run", "-n", 2, program("errors"), "bad_requests").stdout)
