"""The header and the library against Debian's MPICH."""
import re

from harness import BIN, BUILD, LIBDIR, SOURCE, Case


class BinaryInterface(Case):
    def test_every_constant_has_mpichs_value(self):
        header = (SOURCE / "include/mpi.h").read_text()
        names = re.findall(r"^#define (MPIX?_\w+) ", header, re.M)
        values = [name for name in names if not re.search("INCLUDED|FMT|DUP_FN", name)]
        values += [f"sizeof({name})" for name in re.findall(r"^typedef \w+ (MPIX?_\w+);", header, re.M)]
        values += [f"offsetof(MPI_Status, {field})" for field in ("MPI_SOURCE", "MPI_TAG", "MPI_ERROR")]
        self.assertGreater(len(values), 350)
        lines = "".join(f'printf("{value} %ld\\n", (long)({value}));\n' for value in [*values, "sizeof(MPI_Status)"])
        self.write("values.c", f"#include <mpi.h>\n#include <stddef.h>\n#include <stdio.h>\nint main(void) {{{lines}}}")
        self.call("mpicc.mpich", "values.c", "-o", "theirs")
        self.call(BIN / "mpiverse-cc", "values.c", "-o", "ours")
        self.assertEqual(self.call("./ours").stdout, self.call("./theirs").stdout)

    def test_every_prototype_agrees_with_mpichs(self):
        self.write("both.c", f'#include <mpi.h>\n#include "{BUILD}/include/mpiverse/mpi_calls.h"\n')
        self.call("mpicc.mpich", "-fsyntax-only", "both.c")

    def test_every_symbol_of_mpich_exists(self):
        def exported(library):
            return {line.split()[-1] for line in self.call("nm", "-D", "--defined-only", library).stdout.splitlines()}

        theirs = exported(self.call("mpicc.mpich", "-print-file-name=libmpich.so").stdout.strip())
        wanted = {name for name in theirs if not name.startswith("MPII_Version")}
        self.assertGreater(len(wanted), 1200)
        self.assertEqual(wanted - exported(BUILD / LIBDIR / "mpiverse/libmpich.so.12"), set())

    def test_a_profiling_layer_sees_the_programs_calls_only(self):
        self.write("layer.c", """#include <mpi.h>
            #include <stdio.h>
            int MPI_Send(const void *b, int n, MPI_Datatype t, int d, int g, MPI_Comm c) {
                puts("send");
                return PMPI_Send(b, n, t, d, g, c);
            }
            int main(void) {
                MPI_Init(0, 0);
                MPI_Barrier(MPI_COMM_WORLD);
                MPI_Send(0, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
                return MPI_Finalize();
            }""")
        self.call(BIN / "mpiverse-cc", "layer.c", "-o", "layer")
        self.assertEqual(self.mpiverse("run", "-n", 2, "./layer").stdout, "send\nsend\n")
