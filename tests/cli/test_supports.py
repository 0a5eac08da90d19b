"""`mpiverse supports`, and the table of calls in the manual."""
import os
import re
import textwrap

from harness import BIN, BUILD, SOURCE, Case, program

PAGE = SOURCE / "docs/calls.md"
HEADING = """# Calls

Every function of MPICH 4.0 and of MPI 4.1 and 5.0, and some extensions, without its `MPI_`. A `*` marks one with a
large-count `_c` form, which is modelled if it is. [mpi.md](mpi.md) says how the modelled calls behave.

`mpiverse supports PROGRAM [FILE...]` lists the calls that are not modelled, each with the first file that uses it. It looks
at the program, its libraries, and the binaries and Python scripts among the further words, so a whole command may follow.
It runs nothing: a listed call may never be made, and of a script it sees only the names of mpi4py's methods. It says which
files load, import or start others that it cannot see; name those too. It exits 3 if it lists a call or sees no use of MPI,
and otherwise 0.

`MPIVERSE_REWRITE_GOLDEN=1 ctest --test-dir build -R test_supports` rewrites this page.

| Area | Modelled | Not modelled |
|---|---|---|
"""
# The first pattern that fits a name decides.
AREAS = {
    "Extensions": r"MPIX_",
    "Files": r"File_|Register_datarep",
    "Tools": r"T_",
    "Dynamic processes": r"Comm_(accept|connect|disconnect|get_parent|join|spawn)|.*_port$|(Lookup|Publish|Unpublish)_name",
    "One-sided": r"Win_|R?(put|get|accumulate|get_accumulate)$|Fetch_and_op|Compare_and_swap",
    "Collectives": r"I?(neighbor_|all(gather|reduce|toall)|barrier|bcast|gather|scatter|reduce|scan|exscan)|Op_",
    "Point to point": r"I?[bsrpm]?(send|recv|probe)|Pready|Parrived|Buffer_|Message_",
    "Requests, statuses": r"Wait|Test|Start|Cancel|G?request_|Status_|Get_(count|elements)",
    "Datatypes": r"Type_|(Un)?pack|(Get_)?address|Aint_",
    "Topologies": r"Cart|Graph|Dist_graph|Dims_|Topo_",
    "Groups, communicators": r"Comm_|Intercomm_|Group_|Attr_|Keyval_",
    "Info, sessions": r"Info_|Session_",
    "Errors, environment": r"",
}


def table_of(names, missing):
    def cell(listed):
        return ", ".join(name.removeprefix("MPI_") + "\\*" * (name + "_c" in names) for name in listed)

    rows = {area: [] for area in AREAS}
    for name in sorted(names):
        if not (name.endswith("_c") and name[:-2] in names):
            rows[next(area for area in AREAS if re.match(AREAS[area], name.removeprefix("MPI_"), re.I))].append(name)
    return "".join(f"| {area} | {cell(n for n in rows[area] if n not in missing)} "
                   f"| {cell(n for n in rows[area] if n in missing)} |\n" for area in sorted(rows))


class Supports(Case):
    def build(self, name, symbols, *flags, defines=""):
        uses = "".join(f"void {symbol}(void);\nvoid (*use_{symbol})(void) = {symbol};\n" for symbol in symbols)
        self.write("uses.c", uses + defines + "int main(void) { return 9; }\n" * ("-shared" not in flags))
        self.call(BIN / "mpiverse-cc", "uses.c", "-o", name, "-Wl,--no-as-needed,--allow-shlib-undefined", *flags)

    def missing(self, binary, status=3):
        lines = self.mpiverse("supports", binary, status=status).stdout.splitlines()
        return {line.split()[0]: line.split()[-1] for line in lines}

    def test_a_program_with_only_modelled_calls(self):
        self.assertEqual(self.missing(program("ring"), status=0), {})

    def test_libraries_fortran_names_and_later_standards(self):
        self.build("libinner.so", ["mpi_comm_join_", "mpi_send_", "PMPI_Win_future", "mpi_sizeof_", "MPI_Comm_future",
                                   "MPI_COMM_DETACH_BUFFER", "MPI_Own_helper"], "-shared", "-fPIC")
        self.build("libouter.so", ["PMPI_Win_future"], "-shared", "-fPIC", "-L.", "-linner", "-Wl,-rpath,$ORIGIN",
                   defines=textwrap.dedent("""
                       void MPI_Own_helper(void) {}
                       __attribute__((constructor)) static void never(void) { __builtin_trap(); }
                   """))
        self.build("user", ["MPI_Send"], "-L.", "-louter", "-Wl,-rpath,$ORIGIN")
        self.assertEqual(self.missing("./user"), {"MPI_Win_future": "libouter.so", "MPI_Comm_join": "libinner.so",
                                                  "MPI_Comm_future": "libinner.so"})
        (self.folder / "libinner.so").unlink()
        self.assert_refused(["supports", "./user"], "libinner.so", "cannot be found")

    def test_what_cannot_be_seen_is_said(self):
        self.build("plugin.so", ["MPI_Comm_join", "signalfd"], "-shared", "-fPIC")
        self.build("loader", ["MPI_Send", "dlopen"])
        self.assertIn("cannot see what loader loads with dlopen", self.mpiverse("supports", "./loader").stderr)
        listed = self.mpiverse("supports", "./loader", "plugin.so", status=3).stdout.split()
        self.assertEqual(listed, "MPI_Comm_join used by plugin.so signalfd used by plugin.so".split())

    def test_scripts(self):
        self.write("launch", '#!/bin/sh\nexec "$@"\n').chmod(0o755)
        self.assertIn("no use of MPI is to be seen", self.mpiverse("supports", "./launch", status=3).stderr)
        self.assertIn("cannot see what launch starts", self.mpiverse("supports", "./launch", program("ring")).stderr)
        self.write("plain.py", "from mpi4py import MPI\nMPI.COMM_WORLD.Barrier()\n")
        self.assertIn("cannot see what plain.py imports", self.mpiverse("supports", "env", "plain.py").stderr)
        self.assertEqual(self.missing(self.write("joins.py", "MPI.Comm.Join(3)\n")), {"MPI_Comm_join": "joins.py"})

    def test_bad_input(self):
        self.assert_refused(["supports"], "takes a program")
        self.assert_refused(["supports", self.write("notes", "no program\n")], "not a compiled program")

    def test_the_table_in_the_manual_is_true(self):
        names = set(re.findall(r'"(MPIX?_\w+)"', (BUILD / "generated/modelled.h").read_text()))
        self.build("everything", sorted(names))
        missing = self.missing("./everything")
        self.assertTrue("MPI_Comm_join" in missing and "MPI_Send" in names - set(missing))
        self.assertEqual([n for n in names if n + "_c" in names and (n in missing) != (n + "_c" in missing)], [])
        page = HEADING + table_of(names, missing)
        if os.environ.get("MPIVERSE_REWRITE_GOLDEN"):
            PAGE.write_text(page)
        self.assertEqual(PAGE.read_text(), page, "MPIVERSE_REWRITE_GOLDEN=1 rewrites it")
