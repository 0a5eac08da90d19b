"""Libraries that a rank loads with dlopen."""
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import BIN, SANITIZED, SOURCE, Case, by_rank, marked_lines

SOURCES = SOURCE / "tests/programs/plugins"
FRESH = 100 + 10 + 7 + 1000  # the sum of the plug-in's variables; a step adds to four of them


class Plugins(Case):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.built = Path(folder.name)
        (cls.built / "lib").mkdir()
        library = "-shared", "-fPIC", f"-Wl,-rpath,{cls.built}/lib", "-Llib"
        for compiler, source, output, *flags in (("cc", "base.c", "lib/libbase.so", *library),
                                                 ("cc", "plugin.c", "lib/plugin.so", *library, "-lbase"),
                                                 ("cc", "plugin.c", "lib/other.so", *library, "-lbase", "-DFIRST=200"),
                                                 ("c++", "thrower.cpp", "lib/thrower.so", *library),
                                                 ("cc", "loader.c", "loader", "-Wl,--enable-new-dtags,-rpath,$ORIGIN/lib")):
            subprocess.run([BIN / f"mpiverse-{compiler}", "-g", SOURCES / source, "-o", output, *flags], cwd=cls.built,
                           check=True)

    def setUp(self):
        super().setUp()
        shutil.copytree(self.built, self.folder, dirs_exist_ok=True)

    def said(self, ranks, *words):
        self.assertEqual(self.report("check", "-np", ranks, "./loader", *words)["verdict"], "verified")
        return self.mpiverse("run", "-np", ranks, "./loader", *words).stdout

    def test_each_rank_has_its_own_globals_and_constructors(self):
        self.assertEqual(by_rank(self.said(3, "count", "lib/plugin.so")),
                         {rank: [str(FRESH + 4 * (rank + 1) * (3 - rank))] for rank in range(3)})

    def test_the_callers_run_path_is_searched(self):
        if SANITIZED:
            self.skipTest("AddressSanitizer's dlopen is the caller")
        self.assertEqual(by_rank(self.said(1, "local", "plugin.so")), {0: [str(FRESH)]})

    def test_closing_destructs_and_opening_again_starts_afresh(self):
        self.assertEqual(self.said(1, "reload", "lib/plugin.so").splitlines(),
                         2 * [str(FRESH + 4), "handler sees 111", "base ends", "closed"])

    def test_a_late_cxx_runtime(self):
        self.assertEqual(by_rank(self.said(2, "local", "lib/thrower.so")), {0: ["0"], 1: ["1"]})

    def test_a_library_that_runs_code_on_the_stack(self):
        self.write("nested.c", "static int call(int (*volatile f)(void)) { return f(); }\n"
                               "int plugin_add(int step) { int inner(void) { return step + 5; } return call(inner); }\n")
        self.call("gcc", "-shared", "-fPIC", "nested.c", "-o", "nested.so")
        self.assertEqual(by_rank(self.said(2, "local", "./nested.so")), {0: ["5"], 1: ["6"]})

    def test_profilers_that_look_up_the_next_call(self):
        if SANITIZED:
            self.skipTest("AddressSanitizer's dlsym is the caller")
        self.write("next.c", "#define _GNU_SOURCE\n#include <dlfcn.h>\n#include <mpi.h>\n#include <stdio.h>\n"
                             "int MPI_Barrier(MPI_Comm comm) {\n    puts(NAME);\n"
                             '    return ((int (*)(MPI_Comm))dlsym(RTLD_NEXT, "MPI_Barrier"))(comm);\n}\n')
        self.write("main.c", "#include <mpi.h>\n"
                             "int main(void) { MPI_Init(0, 0); MPI_Barrier(MPI_COMM_WORLD); return MPI_Finalize(); }\n")
        for name in "first", "second":
            self.call(BIN / "mpiverse-cc", "-shared", "-fPIC", f'-DNAME="{name}"', "next.c", "-o", f"{name}.so")
        self.call(BIN / "mpiverse-cc", "main.c", "-Wl,--no-as-needed", "./first.so", "./second.so", "-o", "main")
        self.assertEqual(self.mpiverse("run", "-np", 1, "./main").stdout.split(), ["first", "second"])

    def test_ranks_load_different_libraries(self):
        libraries = "lib/plugin.so", "lib/other.so"
        self.assertEqual(by_rank(self.said(2, "local", *libraries)), {0: [str(FRESH)], 1: [str(FRESH + 104)]})
        report = self.report("check", "-np", 2, "./loader", "global", *libraries, status=3)
        self.assertIn("the same symbols", report["findings"][0]["message"])

    def test_another_ranks_global_library_is_not_seen(self):
        self.said(2, "hide", "lib/plugin.so")

    def test_a_library_that_the_program_has_written(self):
        self.said(2, "copy", "lib/plugin.so")

    def test_a_long_start_up_is_run_once(self):
        report = self.report("check", "-np", 4, "-j", 1, "--outcomes", "./loader", "slow", "lib/plugin.so")
        self.assertEqual([outcome["executions"] for outcome in report["outcomes"]], [6])

    def test_a_failure_has_its_message(self):
        self.said(2, "missing", "lib/absent.so")

    def test_a_finding_in_a_plugin_shows_its_line_and_replays(self):
        (finding,) = self.report("check", "-np", 2, "./loader", "race", "lib/plugin.so", status=1)["findings"]
        self.assertEqual(finding["kind"], "buffer-race")
        self.assertIn(marked_lines("plugins/plugin.c", "sends")[0], [place["line"] for place in finding["locations"]])
        self.assertEqual(self.report("replay", finding["schedule"], status=1)["findings"][0]["kind"], "buffer-race")
