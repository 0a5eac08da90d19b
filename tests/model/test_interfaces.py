"""How a program's binary interface is recognised. Small libraries with the right symbols play the real ones."""
from harness import BUILD, LIBDIR, Case

OURS = BUILD / LIBDIR / "mpiverse"
TRAP = "__attribute__((constructor)) static void never(void) { __builtin_trap(); }\n"
CALLS = "".join(f"void {p}MPI_{name}(void) {{ __builtin_trap(); }}\n" for p in ("", "P")
                for name in ("Init", "Comm_rank", "Comm_size", "Get_version", "Finalize"))
MPICH, OPEN_MPI = "void MPIR_Dup_fn(void) {}\n", "char ompi_mpi_comm_world[512];\n"


def user(world, name="main"):
    return f"""#include <stdio.h>
        int MPI_Init(void *, void *), MPI_Comm_size(long, int *), MPI_Get_version(int *, int *), MPI_Finalize(void);
        extern char ompi_mpi_comm_world[];
        int {name}(void) {{
            int size, major, minor;
            MPI_Init(0, 0);
            MPI_Comm_size((long){world}, &size);
            MPI_Get_version(&major, &minor);
            printf("%d ranks of %d.%d\\n", size, major, minor);
            return MPI_Finalize();
        }}"""


class Recognition(Case):
    def compile(self, name, text, *flags):
        """What it is linked with is found through DT_RPATH, which comes before LD_LIBRARY_PATH."""
        shared = ["-shared", "-fPIC", f"-Wl,-soname,{name}"] if ".so" in name else []
        self.call("cc", self.write("part.c", text), "-o", name, *shared,
                  "-Wl,--no-as-needed,--allow-shlib-undefined,--disable-new-dtags,-rpath,$ORIGIN", *flags)
        return f"./{name}"

    def assert_runs(self, built, version):
        self.assertEqual(self.mpiverse("run", "-np", 2, built).stdout, f"2 ranks of {version}\n" * 2)

    def test_a_later_mpich_behind_another_library(self):
        transport = self.compile("libucs.so.0", TRAP)
        real = self.compile("libmpi.so.12", TRAP + CALLS + MPICH, transport)
        (self.folder / real).rename(self.folder / "libmpi.so.12.5.2")
        (self.folder / real).symlink_to("libmpi.so.12.5.2")
        solver = self.compile("libsolver.so", user(0x44000000, "solve"), real, transport)
        self.assert_runs(self.compile("indirect", "int solve(void); int main(void) { return solve(); }", solver), "4.1")

    def test_symbols_count_and_names_do_not(self):
        for name, marks, world, version in (("libmpi_vendor.so.7", MPICH, 0x44000000, "4.0"),
                                            ("libmpi.so.12", OPEN_MPI, "ompi_mpi_comm_world", "3.1")):
            self.assert_runs(self.compile("direct", user(world), self.compile(name, TRAP + CALLS + marks)), version)

    def test_the_real_library_need_not_be_here(self):
        for name, world, version in (("libmpi_gnu_123.so.12", 0x44000000, "4.0"), ("libmpi_abi.so.1", 0x101, "5.0")):
            built = self.compile("direct", user(world), self.compile(name, CALLS))
            (self.folder / name).unlink()
            self.assert_runs(built, version)

    def test_an_unknown_library_and_a_mixture_are_refused(self):
        built = self.compile("unknown", user(1), self.compile("libmpi.so.1", TRAP + CALLS))
        self.assert_refused(["run", built], "libmpi.so.1", "unknown")
        solver = self.compile("libsolver.so", user("ompi_mpi_comm_world", "solve"), OURS / "libmpi.so.40")
        mixed = self.compile("mixed", user(0x44000000), OURS / "libmpich.so.12", solver)
        self.assert_refused(["run", mixed], "MPICH", "libsolver.so with Open MPI")
        late = self.compile("late", f'#include <dlfcn.h>\nint main(void) {{ return !dlopen("{solver}", RTLD_NOW); }}',
                            OURS / "libmpich.so.12")
        self.assertIn("another MPI", self.report("check", "-np", 1, late, status=3)["findings"][0]["message"])

    def test_a_function_that_only_has_a_name(self):
        built = self.compile("streams", "void MPIX_Stream_create(void); int main(void) { MPIX_Stream_create(); }",
                             OURS / "libmpi.so.12")
        finding = self.report("check", "-np", 1, built, status=3)["findings"][0]
        self.assertEqual(finding["kind"], "unsupported")
        self.assertIn("MPIX_Stream_create", finding["message"])

    def test_the_standard_abi_by_its_numbers(self):
        built = self.compile("standard", """#include <assert.h>
            enum { WORLD = 0x101, INT = 0x209, SUM = 0x21, NO_REQUEST = 0x180, RETURN = 0x143 };
            enum { ANY_SOURCE = -1, ANY_TAG = -2, PROC_NULL = -3, SERIALIZED = 2048, ERR_ROOT = 8 };
            int MPI_Init_thread(), MPI_Allreduce(), MPI_Irecv(), MPI_Waitall(), MPI_Comm_set_errhandler(), MPI_Bcast();
            int MPI_Error_class(), MPI_Comm_toint(), MPI_Finalize();
            int main(void) {
                int word = 1, level, statuses[2][8];
                long requests[2] = {NO_REQUEST};
                MPI_Init_thread(0L, 0L, SERIALIZED, &level);
                MPI_Allreduce(1L, &word, 1, (long)INT, (long)SUM, (long)WORLD);
                assert(level == SERIALIZED && word == 2 && MPI_Comm_toint((long)WORLD) == WORLD);
                MPI_Irecv(&word, 1, (long)INT, PROC_NULL, 0, (long)WORLD, &requests[1]);
                MPI_Waitall(2, requests, statuses);
                assert(statuses[0][0] == ANY_SOURCE && statuses[1][0] == PROC_NULL && statuses[1][1] == ANY_TAG);
                MPI_Comm_set_errhandler((long)WORLD, (long)RETURN);
                MPI_Error_class(MPI_Bcast(&word, 1, (long)INT, 2, (long)WORLD), &word);
                assert(requests[1] == NO_REQUEST && word == ERR_ROOT);
                return MPI_Finalize();
            }""", "-std=c11", OURS / "libmpi_abi.so.1")
        self.assertEqual(self.report("check", "-np", 2, built)["findings"], [])
