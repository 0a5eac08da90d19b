"""Programs that are built with Debian's Open MPI, and the table of its interface against its headers."""
import re
import shutil
import unittest
from pathlib import Path

from harness import BUILD, LIBDIR, SOURCE, Case, marked_lines

PROGRAMS = SOURCE / "tests/programs/interfaces"
OURS = BUILD / LIBDIR / "mpiverse"


def facts(prefix):
    """The pairs of all sections of the table whose heading starts so."""
    sections = re.findall(rf"^\[{prefix}.*\]\n((?:[^[].*\n|\n)*)", (SOURCE / "src/abi/openmpi.txt").read_text(), re.M)
    return re.findall(r"(\S+)=(\S+)", "".join(sections))


@unittest.skipUnless(shutil.which("mpicc.openmpi"), "needs Open MPI")
class OpenMpi(Case):
    def build(self, source, *flags, compiler="mpicc.openmpi"):
        self.call(compiler, "-g", "-w", "-I", SOURCE, PROGRAMS / source, "-o", "built", *flags)
        return "./built"

    def test_the_table_has_the_values_of_c(self):
        header = self.call("mpicc.openmpi", "-E", "-dD", "-x", "c", "-", input="#include <mpi.h>\n").stdout
        known = set(re.findall(r"\bMPIX?_\w+", header))
        fields = dict(facts("fields"))
        wanted = [(name, f"&{value.split(',')[0]}") for name, value in facts("handles") if "short_float" not in value]
        wanted += facts("constants") + facts("marks c") + [
            ("MPI_ERR_LASTCODE", fields["last_code"]), ("MPI_BSEND_OVERHEAD", fields["header.bsend_overhead"]),
            ("MPI_MAX_ERROR_STRING", fields["header.error_string_bytes"]),
            ("MPI_MAX_OBJECT_NAME", fields["header.object_name_bytes"]),
            ("MPI_MAX_INFO_KEY", fields["header.longest_info_key"] + " + 1"),
            ("MPI_MAX_INFO_VAL", fields["header.longest_info_value"] + " + 1")]
        checks = [f'if ((long)({name}) != (long)({value})) puts("{name}");\n' for name, value in wanted
                  if name in known and not re.search("_INTEGER$|MPI_[LU]B$|COMPLEX4", name)]
        self.assertGreater(len(checks), 270)
        self.write("values.c", f"#include <mpi.h>\n#include <stdio.h>\nint main(void) {{{''.join(checks)}}}")
        self.call("mpicc.openmpi", "values.c", "-o", "values")
        self.assertEqual(self.call("./values").stdout, "")

    def test_the_table_has_the_handles_of_fortran(self):
        folder = Path(self.call("mpicc.openmpi", "--showme:incdirs").stdout.split()[0])
        text = "".join((folder / name).read_text() for name in ("mpif-handles.h", "mpif-io-handles.h"))
        theirs = dict(re.findall(r"parameter \((\w+)=(\d+)\)", text))
        ours = {name: value.split(",")[1] for name, value in reversed(facts("handles"))}
        aliases = {name for name in theirs if name not in ours}
        self.assertEqual(aliases, {"MPI_CXX_COMPLEX", "MPI_C_COMPLEX", "MPI_LONG_LONG"})
        self.assertEqual({name: ours.get(name, value) for name, value in theirs.items()}, theirs)

    def test_every_public_symbol_exists(self):
        def exported(*libraries):
            return set(self.call("nm", "-D", "--defined-only", "-j", *libraries).stdout.split())

        def theirs(name):
            return exported(self.call("cc", f"-print-file-name={name}").stdout.strip())

        ours = exported(*(OURS / name for name in ("libmpiverse.so", "libmpi.so.40", "libmpi_mpifh.so.40")))
        public = r"P?MPIX?_[A-Z]_?[a-z].*|OMPI_C_.*|p?mpix?_(?!.*_f90_$).*[^_]_|ompix?_(?!.*_fn_f|test_fortran).*_f"
        wanted = {name for name in theirs("libmpi.so.40") | theirs("libmpi_mpifh.so.40")
                  if re.fullmatch(public, name) and not re.fullmatch("P?MPI.*_f(08)?", name)}
        self.assertGreater(len(wanted), 2000)
        self.assertEqual(wanted - ours, set())

    def test_calls_work_as_on_the_real_library(self):
        built = self.build("calls.c")
        self.call("mpiexec.openmpi", "--allow-run-as-root", "--oversubscribe", "-n", 3, built, "all")
        self.mpiverse("run", "-np", 3, built, "all")
        self.assertEqual(self.report("check", "-np", 3, built, "all")["findings"], [])

    def test_findings_are_about_the_programs_own_memory(self):
        built = self.build("faults.c", "-no-pie")
        for scenario, kind, mark, phrase in (
            ("has_too_few_statuses", "buffer-bounds", "overruns", "24 bytes past the end"),
            ("changes_its_datatypes", "buffer-race", "lends", "changes the datatypes"),
            ("counts_its_polls", "deadlock", "spins", "MPI_Testany"),
        ):
            finding = self.report("check", "-np", 2, built, scenario, status=1)["findings"][0]
            self.assertEqual((finding["kind"], [finding["locations"][0]["line"]]),
                             (kind, marked_lines("interfaces/faults.c", mark)))
            self.assertIn(phrase, self.printed.stdout)
        self.mpiverse("run", "-np", 2, built, "relies_on_an_early_return")
        self.assertIn("deadlock", self.mpiverse("run", "--profile", "mpich", "-np", 2, built, "relies_on_an_early_return",
                                                status=1).stderr)

    def test_the_bindings_of_cxx(self):
        built = self.build("bindings.cc", compiler="mpicxx.openmpi")
        self.assertEqual(self.report("check", "-np", 2, built)["findings"], [])

    def test_what_only_fortran_has(self):
        self.mpiverse("run", self.build("texts.f90", "-fallow-argument-mismatch", compiler="mpifort.openmpi"))

    def test_a_profiling_library_sees_the_programs_calls(self):
        self.write("layer.c", """#include <mpi.h>
            #include <stdio.h>
            int MPI_Get_version(int *major, int *minor) { puts("asked"); return PMPI_Get_version(major, minor); }""")
        self.call("mpicc.openmpi", "-shared", "-fPIC", "layer.c", "-o", "liblayer.so")
        built = self.build("calls.c", "-L.", "-llayer", "-Wl,-rpath,$ORIGIN")
        self.assertEqual(self.mpiverse("run", "-np", 2, built, "version").stdout, "asked\nasked\n")
