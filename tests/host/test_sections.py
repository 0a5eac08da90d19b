"""Several programs in one world: `-np 1 ./a : -np 2 ./b`."""
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import BIN, BUILD, LIBDIR, SOURCE, Case, by_rank, marked_lines
from checker.test_resume import sealed

SOURCES = SOURCE / "tests/programs/sections"
GOLDEN = SOURCE / "tests/golden"
PAIR = "-np", 1, "./a", "x", ":", "-np", 3, "./b"


def build(folder, source, output, *flags, compiler=BIN / "mpiverse-cc"):
    subprocess.run([compiler, "-g", SOURCES / source, "-o", output, *flags], cwd=folder, check=True)


def build_part(folder, output, part, *flags, library="."):
    build(folder, "part.c", output, f"-DPART={part}", f"-L{library}", "-lpart", f"-Wl,-rpath,$ORIGIN/{library}", *flags)


def lines_of(rank, section, name, part, argument="none", role="none", value=7):
    return [f"section {section}, argument {argument}, role {role}", f"names {name} {name} ./{name}",
            f"part {part} {part} {part}",
            f"values {100 * rank + 40 + part} {100 * rank + 40 + part} {100 * rank + value} 11", f"weak {int(part == 1)}",
            f"part {part} ends"]


class Parts(Case):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.built = Path(folder.name)
        build(cls.built, "library.c", "libpart.so", "-shared", "-fPIC")
        build_part(cls.built, "a", 0)
        build_part(cls.built, "b", 1)

    def setUp(self):
        super().setUp()
        shutil.copytree(self.built, self.folder, dirs_exist_ok=True)

    def said(self, *words):
        return by_rank(self.mpiverse("run", *words).stdout)

    def test_each_has_its_own_arguments_variables_and_symbols(self):
        said = self.said("--env", "ROLE=head", "./a", "x", ":", "-np", 2, "./b", "y", ":", "--env", "ROLE=tail", "./a", "\\:")
        self.assertEqual(said, {0: lines_of(0, 0, "a", 0, "x", "head"), 1: lines_of(1, 1, "b", 1, "y"),
                                2: lines_of(2, 1, "b", 1, "y"), 3: lines_of(3, 2, "a", 0, ":", "tail")})

    def test_one_binary_twice(self):
        self.assertEqual(self.said("./b", "x", ":", "./b", "y"), {0: lines_of(0, 0, "b", 1, "x"), 1: lines_of(1, 1, "b", 1, "y")})

    def test_other_ways_of_linking(self):
        (self.folder / "own place").mkdir()
        build(self.folder, "library.c", "own place/libpart.so", "-shared", "-fPIC", "-DVALUE=8", "-ftls-model=initial-exec")
        build_part(self.folder, "stripped", 2, "-s", "-O2", "-Wl,--hash-style=sysv,-z,now", library="own place")
        build_part(self.folder, "fixed", 3, "-no-pie")
        self.assertEqual(self.said("./b", ":", "./stripped", ":", "./fixed"),
                         {0: lines_of(0, 0, "b", 1), 1: lines_of(1, 1, "stripped", 2, value=8), 2: lines_of(2, 2, "fixed", 3)})
        shutil.copy(self.folder / "fixed", self.folder / "other")
        self.assert_refused(["check", "./fixed", ":", "./other"], "./fixed and ./other", "-fPIE -pie")

    def test_a_library_belongs_only_to_its_program(self):
        build(self.folder, "profiler.c", "libprofiler.so", "-shared", "-fPIC")
        build_part(self.folder, "profiled", 2, "-lprofiler")
        for words, rank in (("./a", ":", "./profiled"), 1), (("./profiled", ":", "./a"), 0):
            self.assertEqual([each for each, lines in self.said(*words).items() if "profiled" in lines], [rank])
        report = self.report("check", "./profiled", ":", "./a", "-l", "./libprofiler.so", status=3)
        self.assertIn("loaded with dlopen", report["findings"][0]["message"])

    def test_a_wrapper_runs_none_of_their_code(self):
        self.assertEqual(self.said("-wrapper", """sh -c '"$@"' sh""", "./a", ":", "./b")[1], lines_of(1, 1, "b", 1))

    def test_mpiverse_exec(self):
        done = self.call(BIN / "mpiverse-exec", "-genv", "ROLE", "all", "-n", 2, "./a", ":", "-env", "ROLE", "last", "./b")
        self.assertEqual(by_rank(done.stdout), {0: lines_of(0, 0, "a", 0, role="all"), 1: lines_of(1, 0, "a", 0, role="all"),
                                                2: lines_of(2, 1, "b", 1, role="last")})

    def test_what_is_refused(self):
        for words, cause in ((["./a", ":"], "each side"), (["./a", ":", "--quiet", "./b"], "whole job"),
                             (["./a", ":", "./missing"], "./missing"), (["./a", ":", "--env", "X", "./b"], "NAME=VALUE"),
                             (["--json", "b", "./a", ":", "./b"], "cannot be both")):
            self.assert_refused(["run", *words], cause)
        (self.folder / "libpart.so").unlink()
        self.assert_refused(["check", *PAIR], "needs the library libpart.so")

    def test_a_search_in_parts_and_on_two_cores(self):
        whole = self.report("check", "--outcomes", *PAIR)
        self.assertEqual((whole["verdict"], whole["executions"], len(whole["outcomes"])), ("verified", 6, 1))
        self.mpiverse("check", "--outcomes", "--max-executions", 2, "--checkpoint", "saved", *PAIR, status=3)
        self.assertEqual(self.report("check", "--resume", "saved", "-j", 2, *PAIR), whole)
        self.assert_refused(["check", "--resume", "saved", *PAIR, "more"], "differs")
        with open(self.folder / "b", "ab") as binary:
            binary.write(b"\0")
        self.assert_refused(["check", "--resume", "saved"], "b has changed")

    def test_on_a_real_mpi(self):
        if not (BUILD / LIBDIR / "mpiverse/mpiverse-carrier-mpich").exists():
            self.skipTest("needs the relay for MPICH")
        done = self.call("mpiexec.mpich", "-n", 2, "sh", "-c", '"$0" check --distributed ./a : -np 3 ./b', BIN / "mpiverse")
        self.assertIn("verified: no error in 6 executions on 4 ranks", done.stdout)

    def test_a_finding_has_its_lines_and_replays(self):
        for flag, kind, mark in ("-p", "assertion", "picky"), ("-d", "deadlock", "waits"):
            (finding,) = self.report("check", *PAIR, flag, status=1)["findings"]
            place = next(each for each in finding["locations"] if each["rank"] == 1)
            self.assertEqual((finding["kind"], [place["line"]]), (kind, marked_lines("sections/part.c", mark)))
            self.assertIn("\nformat=5\n", (self.folder / finding["schedule"]).read_text())
            self.assertEqual(self.report("replay", finding["schedule"], status=1)["findings"][0]["kind"], kind)

    def test_findings_at_equal_offsets_stay_apart(self):
        for name in "cd":
            self.write(f"{name}.c", """#include <mpi.h>
                int main(void) { MPI_Comm kept; MPI_Init(0, 0); MPI_Comm_dup(MPI_COMM_SELF, &kept); return MPI_Finalize(); }""")
            self.call(BIN / "mpiverse-cc", "-g", f"{name}.c", "-o", name)
        findings = self.report("check", "--keep-going", "./c", ":", "./d", status=None)["findings"]
        self.assertEqual(sorted(Path(each["locations"][0]["file"]).name for each in findings), ["c.c", "d.c"])

    def test_a_schedule_of_format_5_still_opens(self):
        report = self.report("replay", "--program", "./a", GOLDEN / "format_5.schedule", status=1)
        self.assertEqual(report["findings"][0]["message"], "`!is_picky || first != rank` is false on rank 1")

    def test_a_checkpoint_of_format_2_still_opens(self):
        """What depends on the compiler or the folder is taken from a new file."""
        varying = r"(?m)^(?:section 1 )?(?:program|sha256|directory|node \d+)=\S+"
        self.mpiverse("check", "--max-executions", 2, "--checkpoint", "saved", *PAIR, status=3)
        fresh = (found[0] for found in re.finditer(varying, (self.folder / "saved").read_text()))
        adapted = re.sub(varying, lambda _: next(fresh), (GOLDEN / "format_2.checkpoint").read_text())
        old = self.write("old", sealed(adapted.replace("/checked", str(self.folder))))
        self.assert_refused(["check", "--resume", old], "my input has changed")
        self.write("my input", "x\n")
        self.assertEqual(self.report("check", "--resume", old)["executions"], 6)


class Languages(Case):
    def test_cxx(self):
        for part in 0, 1:
            build(self.folder, "part.cpp", f"p{part}", f"-DPART={part}", compiler=BIN / "mpiverse-c++")
        words = "./p0", ":", "-np", 2, "./p1"
        self.assertEqual(by_rank(self.mpiverse("run", *words).stdout),
                         {0: ["first zero 255 1"], 1: ["second one ff 1"], 2: ["second one 255 1"]})
        finding = self.report("check", *words, "throws", status=1)["findings"][0]
        self.assertIn("exception of type Failure", finding["message"])
        self.assertEqual([finding["locations"][0]["line"]], marked_lines("sections/part.cpp", "throws"))

    def test_fortran(self):
        self.needs("mpifort.mpich", "gfortran")
        for part in 0, 1:
            build(self.folder, "part.F90", f"p{part}", f"-DPART={part}", compiler="mpifort.mpich")
        words = "./p0", "air", ":", "-np", 2, "./p1", "sea"
        self.assertEqual(by_rank(self.mpiverse("run", *words).stdout),
                         {0: ["air 21 2 0"], 1: ["sea 21 0 0"], 2: ["sea 21 1 0"]})
        self.mpiverse("check", *words)
