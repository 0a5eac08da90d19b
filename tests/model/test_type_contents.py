"""Taking datatypes apart, external32 and Fortran's kinds."""
from harness import Case, by_rank, program

TYPES = program("type_contents")


class TypeContents(Case):
    def test_every_constructor_gives_back_what_mpich_does(self):
        real = by_rank(self.call("mpiexec.mpich", "-n", 1, TYPES, "portable").stdout)
        self.assertEqual(len(real[0]), 24)
        self.assertEqual(by_rank(self.mpiverse("run", "-n", 1, TYPES, "portable").stdout), real)

    def test_external32_misuse_and_no_leak(self):
        self.assertEqual(self.report("check", "-n", 1, TYPES, "all")["findings"], [])

    def test_only_mpich_rejects_a_message_that_ends_inside_an_element(self):
        for profile, second in (("mpich", "rejected"), ("openmpi", "taken")):
            done = self.mpiverse("run", "-n", 1, "--profile", profile, TYPES, "split_element")
            self.assertEqual(by_rank(done.stdout)[0], ["taken", second])
