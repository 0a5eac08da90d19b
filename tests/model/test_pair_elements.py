"""Open MPI counts a predefined pair as one element, where the standard counts two."""
from harness import Case, program


class PairElements(Case):
    def test_each_profile_counts_its_own_way(self):
        for profile, expected in (("openmpi", "3 -1 32\n3 -1 48\n6 5 16\n"), ("standard", "6 5 16\n6 3 24\n6 5 16\n")):
            printed = self.mpiverse("run", "-n", 1, "--profile", profile, program("pair_elements")).stdout
            self.assertEqual(printed, expected)
