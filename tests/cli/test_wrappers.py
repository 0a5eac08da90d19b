"""Tools that `run -wrapper` puts around the ranks."""
from harness import SANITIZED, Case, program


class Valgrind(Case):
    def test_a_program_in_c_that_changes_a_file(self):
        self.needs("valgrind")
        if SANITIZED:
            self.skipTest("valgrind cannot run a sanitized library")
        self.mpiverse("run", "-n", 2, "-wrapper", "valgrind -q --error-exitcode=9", program("shell_script"), "echo 1 >>log")
        self.assertEqual((self.folder / "log").read_text(), "1\n")
