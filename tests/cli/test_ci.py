"""What CI uses: JUnit and SARIF reports, mpiverse-exec, and an unmodified CMake project."""
import json
import os
import shutil
import urllib.parse
from xml.etree import ElementTree

from harness import BIN, SOURCE, Case, program

# Prints where it is, and with an argument leaks, starts what is not modelled, or fails with that text.
PROBE = r"""
#include <assert.h>
#include <sys/timerfd.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
int main(int argc, char **argv) {
    char host[MPI_MAX_PROCESSOR_NAME], folder[4096];
    int rank, length;
    MPI_Comm copy;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Get_processor_name(host, &length);
    printf("%d|%s|%s|%s|%s\n", rank, host, getcwd(folder, sizeof folder), getenv("WORD") ?: "", argv[argc - 1]);
    if (argc > 1 && strcmp(argv[1], "leak") == 0)
        MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    if (argc > 1 && strcmp(argv[1], "timer") == 0)
        timerfd_create(CLOCK_MONOTONIC, 0);
    if (argc > 2 && strcmp(argv[1], "fail") == 0)
        __assert_fail(argv[2], __FILE__, __LINE__, "main");
    return MPI_Finalize();
}
"""
# Counts how often a test misses.
COUNTING = r"""
#include <mpi.h>
int misses;
int main(int argc, char **argv) {
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int done = 0; !done; misses++)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
"""
AWKWARD = "]]> <&\" {0} [x](y) \x01\x1b \udcff \uffff é"


class CiCase(Case):
    def build(self, name="probe.c", text=PROBE, flags=("-g",)):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        self.call(BIN / "mpiverse-cc", *flags, self.write(name, text), "-o", "probe", "-ldl")
        return self.folder / "probe"

    def names_in(self, folder, pattern):
        return sorted(path.name for path in (self.folder / folder).glob(pattern))


class Reports(CiCase):
    def check(self, *words, status, **options):
        """The one test case and the one run."""
        junit, sarif = self.folder / "r.xml", self.folder / "r.sarif"
        self.printed = self.mpiverse("check", "--junit", junit, "--sarif", sarif, *words, status=status, **options)
        suites = ElementTree.parse(junit).getroot()
        for suite in (suites, suites.find("testsuite")):
            self.assertEqual([suite.get(count) for count in ("tests", "failures", "errors")],
                             ["1", str(int(status == 1)), str(int(status == 3))])
        (case,) = suites.iter("testcase")
        self.assertEqual([child.tag for child in case], [{0: "system-out", 1: "failure", 3: "error"}[status]])
        log = json.loads(sarif.read_text(encoding="utf-8"))
        self.assertEqual(log["version"], "2.1.0")
        (run,) = log["runs"]
        self.assertEqual(run["properties"]["verdict"], {0: "verified", 1: "failed", 3: "incomplete"}[status])
        self.assertEqual(any(result["level"] == "error" for result in run["results"]), status != 0)
        for result in run["results"]:
            self.assertIn(result["ruleId"], [rule["id"] for rule in run["tool"]["driver"]["rules"]])
            self.assertTrue(all(self.place(result["locations"][0])))
        return case, run

    def place(self, location):
        physical = location["physicalLocation"]
        return physical["artifactLocation"]["uri"], physical.get("region", {}).get("startLine")

    def test_deadlock_with_its_choices(self):
        binary = self.build("src/collect.c", (SOURCE / "examples/collect.c").read_text())
        case, run = self.check("-n", 3, binary, status=1)
        self.assertEqual(case.get("name"), "-np 3 probe")
        self.assertEqual((case[0].get("type"), case[0].text), ("deadlock", self.printed.stdout))
        (result,) = run["results"]
        self.assertEqual(self.place(result["locations"][0]), ("src/collect.c", 15))
        self.assertEqual([self.place(each)[1] for each in result["relatedLocations"]], [15, 21])
        for each in result["relatedLocations"]:
            self.assertIn(f"]({each['id']})", result["message"]["text"])
        steps = result["codeFlows"][0]["threadFlows"][0]["locations"]
        self.assertEqual([self.place(step["location"])[1] for step in steps], [14, 15])
        self.assertIn("took rank 2's message", steps[0]["location"]["message"]["text"])

    def test_warning_is_no_failure(self):
        case, run = self.check(self.build(), "leak", status=0)
        self.assertIn("warning[leak]", case[0].text)
        self.assertEqual([(result["ruleId"], result["level"]) for result in run["results"]], [("leak", "warning")])
        self.assertEqual(self.check("./probe", status=0)[1]["results"], [])

    def test_incomplete_is_no_pass(self):
        case, run = self.check("-n", 4, "--max-executions", 1, program("waitall_errors"), status=3)
        self.assertIn("--max-executions", case[0].get("message"))
        self.assertEqual([result["ruleId"] for result in run["results"]], ["incomplete"])
        case, run = self.check(self.build(), "timer", status=3)
        self.assertIn("warning[unsupported]", case[0].text)
        self.assertEqual([result["ruleId"] for result in run["results"]], ["unsupported", "incomplete"])

    def test_a_bound_shows_in_a_pass(self):
        case, run = self.check("-n", 2, self.build(text=COUNTING), status=0)
        self.assertEqual(case.get("name"), "-np 2 probe [bound polls]")
        properties = ElementTree.parse(self.folder / "r.xml").iter("property")
        self.assertEqual([each.attrib for each in properties], [{"name": "bound", "value": "polls"}])
        (result,) = run["results"]
        self.assertEqual((result["ruleId"], result["level"]), ("bounded", "note"))
        self.assertIn("bound polls: a polling loop", result["message"]["text"])

    def test_text_stays_text(self):
        name = "a b/100% <&\"#?:é\udcff.c"
        case, run = self.check(self.build(name), "fail", AWKWARD, status=1)
        shown = "]]> <&\" {0} [x](y) \\x01\\x1b \ufffd \\uffff é"
        for text in (case.get("name"), case[0].text):
            self.assertIn(shown, text)
        (result,) = run["results"]
        self.assertIn("]\\]> <&\" {{0}} \\[x\\](y) \x01\x1b \ufffd", result["message"]["text"])
        self.assertNotIn("[x](y)", result["message"]["text"])
        self.assertEqual(self.place(result["locations"][0])[0], urllib.parse.quote(os.fsencode(name)))

    def test_finding_without_source_lines(self):
        binary = self.build(text=(SOURCE / "examples/collect.c").read_text(), flags=["-s"])
        (result,) = self.check("-n", 3, binary, status=1)[1]["results"]
        self.assertEqual(self.place(result["locations"][0]), ("probe", 1))
        self.assertIn("primaryLocationLineHash", result["partialFingerprints"])
        self.assertIn("with -g", result["message"]["text"])

    def test_uri_and_fingerprint_outlast_moves(self):
        seen = []
        for top, padding, ranks, where in (("one", "", 1, "one/build"), ("two", "\n\n", 2, "elsewhere")):
            (self.folder / top / ".git").mkdir(parents=True)
            (self.folder / where).mkdir()
            binary = self.build(f"{top}/src/probe.c", padding + PROBE)
            (result,) = self.check("-n", ranks, binary, "fail", "x", status=1, cwd=self.folder / where)[1]["results"]
            seen.append((self.place(result["locations"][0])[0], result["partialFingerprints"]))
        self.assertEqual(seen[0], seen[1])
        self.assertEqual(seen[0][0], "src/probe.c")

    def test_paths_are_checked_first(self):
        self.write("file", "")
        for flag in ("--junit", "--sarif"):
            for path in ("missing/report", ".", "file/reports/", ""):
                self.assert_refused(["check", flag, path, "-n", 3, program("collect")], "cannot write", path)
        self.assertEqual(self.names_in(".", "*"), ["file"])


class Exec(CiCase):
    def exec(self, *words, flags="", **options):
        return self.call(BIN / "mpiverse-exec", *words, env={**os.environ, "MPIVERSE_FLAGS": flags}, **options)

    def column(self, number, *words, **options):
        return [line.split("|")[number] for line in sorted(self.exec(*words, **options).stdout.splitlines())]

    def test_command_and_flags(self):
        self.assertIn("3 ranks finished", self.exec("-n", 3, program("collect")).stderr)
        self.assertEqual(self.exec("-np", 3, program("collect"), flags="-quiet -n 1 --json 'a b' --").stderr, "")
        self.assertEqual(len(json.loads((self.folder / "a b").read_text())["ranks"]), 3)
        self.assertIn("error[deadlock]", self.exec("-n", 3, program("collect"), flags=" check ", status=1).stdout)
        self.assertIn("mpiverse", self.exec("--version").stdout)

    def test_flags_of_mpiexec(self):
        probe = self.build()
        self.write("hosts", "a:3\nb\n")
        ignored = "--oversubscribe --allow-run-as-root --bind-to none --mca btl self -launcher=fork".split()
        self.assertEqual(self.exec(*ignored, probe, flags="-quiet").stderr, "")
        self.assertIn("--tag-output is not supported", self.exec("--tag-output", probe).stderr)
        for words, hosts in (("-f hosts", "a a a b"), ("-n 3 -H x:2,y", "x x y"), ("-n 3 -ppn 2", "n0 n0 n1"),
                             ("-hostfile hosts -npernode 1", "a b"), ("-hosts x,y -ppn 2", "x x y y")):
            self.assertEqual(self.column(1, *words.split(), probe), hosts.split())
        for words in ("-env WORD a=b", "-genv WORD=a=b", "-x WORD=a=b -x WORD -x UNSET"):
            self.assertEqual(self.column(3, *words.split(), probe), ["a=b"])
        self.assertEqual(self.column(4, probe, "-n", "--version"), ["--version"])

    def test_working_directory_leaves_paths_alone(self):
        self.build()
        self.write("hosts", "a\n")
        (self.folder / "work").mkdir()
        for path in ("./probe", "../probe"):
            self.assertEqual(self.column(2, "-wdir", "work", "-f", "hosts", path), [str(self.folder / "work")])
        self.exec("-wdir", "work", "./probe", flags="check --junit reports/")
        self.assertEqual(len(self.names_in("reports", "*.xml")), 1)

    def test_refusals(self):
        for flags, words, phrase in (
                ("", "-n 1 a : -wdir x b", "whole job"), ("", "-configfile f", "MPMD"), ("", "-n 2", "no program"),
                ("", "-n", "needs a value"), ("", "-env A", "needs a value"), ("", "-n 0 a", "whole number"),
                ("", "-x =1 a", "name of a variable"), ("", "--keep-going a", "MPIVERSE_FLAGS"),
                ("", "-wdir missing a", "missing"), ("", "-H x -f y a", "leave one out"), ("chek", "a", "'chek'"),
                ("check 'x", "a", "MPIVERSE_FLAGS"), ("check 60", "a", "'60'"), ("check --junit", "a", "needs a value"),
                ("--junit x", "a", "`mpiverse run` has no flag")):
            message = self.exec(*words.split(), flags=flags, status=2).stderr
            self.assertEqual(len(message.splitlines()), 1, message)
            self.assertIn(phrase, message)

    def test_checks_keep_their_files_apart(self):
        self.build()
        (self.folder / "other").mkdir()
        shutil.copy(self.folder / "probe", self.folder / "other")
        commands = ["./probe fail a", "./probe fail b", "-n 2 ./probe fail a", "other/probe fail a",
                    "-env WORD x ./probe fail a"]
        for command in commands + commands[:1]:
            self.exec(*command.split(), flags="check --json out/ --junit out/ --sarif out/", status=1)
        for folder, pattern in (("out", "*.json"), ("out", "*.xml"), ("out", "*.sarif"), (".", "*.schedule")):
            self.assertEqual(len(self.names_in(folder, pattern)), len(commands), pattern)
        runs = [json.loads(path.read_text())["runs"][0] for path in self.folder.glob("out/*.sarif")]
        self.assertEqual(len({run["automationDetails"]["id"] for run in runs}), len(commands))
        self.exec("./probe", "fail", "c", flags="check", status=1)
        (last,) = [path for path in self.folder.glob("probe-np1-*.schedule") if "=c\n" in path.read_text()]
        self.assertIn("assertion", self.mpiverse("replay", last, status=1).stderr)


class CMakeProject(CiCase):
    """Real MPI libraries may be installed too, and must not be found."""

    def configure(self, source, *flags, on_path):
        self.environment = {**os.environ, "PATH": (f"{BIN}:" if on_path else "") + os.environ["PATH"]}
        prefix = "" if on_path else f"{BIN}/"
        self.call("cmake", "-S", source, "-B", "build", f"-DMPI_C_COMPILER={prefix}mpiverse-cc", "-DCMAKE_C_FLAGS=-g",
                  f"-DMPIEXEC_EXECUTABLE={prefix}mpiverse-exec", *flags, env=self.environment)
        self.call("cmake", "--build", "build", env=self.environment)

    def ctest(self, flags, passes):
        done = self.call("ctest", "-j2", "--output-on-failure", cwd=self.folder / "build", status=None,
                         env={**self.environment, "MPIVERSE_FLAGS": flags})
        self.assertEqual(done.returncode == 0, passes, done.stdout)
        return done.stdout

    def test_example_of_the_manual(self):
        self.configure(SOURCE / "examples/ci", on_path=True)
        self.ctest("", passes=True)
        self.ctest("check --junit reports/", passes=True)
        self.assertEqual(len(self.names_in("build/reports", "*.xml")), 2)
        findings = self.report("check", "-n", 3, "build/replies", "long", status=1)["findings"]
        self.assertEqual([finding["kind"] for finding in findings], ["buffer-race", "assertion"])
        self.ctest("check --fail-transfers 1", passes=False)
        self.configure(SOURCE / "examples/ci", "-DFIXED=ON", on_path=True)
        self.ctest("check --fail-transfers 1", passes=True)
        self.mpiverse("check", "-n", 3, "build/replies", "long")

    def check_both_languages(self, *flags, on_path):
        for name in ("a.c", "b.cpp"):
            self.write(name, (SOURCE / "examples/collect.c").read_text() + "int found = MPIVERSE;\n")
        self.write("CMakeLists.txt", """
            cmake_minimum_required(VERSION 3.10)
            project(both C CXX)
            find_package(MPI REQUIRED)
            add_executable(a a.c)
            add_executable(b b.cpp)
            target_link_libraries(a MPI::MPI_C)
            target_link_libraries(b MPI::MPI_CXX)
            enable_testing()
            add_test(a ${MPIEXEC} ${MPIEXEC_NUMPROC_FLAG} 3 ./a)
            add_test(NAME b COMMAND ${MPIEXEC_EXECUTABLE} -np 3 --oversubscribe $<TARGET_FILE:b>)""")
        if on_path:  # or, under the policies of so old a project, CMake puts its working directory in front
            flags += ("-DMPIEXEC_EXECUTABLE:FILEPATH=mpiverse-exec",)
        self.configure(".", *flags, on_path=on_path)
        self.assertEqual(self.ctest("check", passes=False).count("error[deadlock]"), 2)

    def test_cxx_follows_c_on_path(self):
        self.check_both_languages(on_path=True)

    def test_cxx_follows_c_with_full_paths(self):
        self.check_both_languages(on_path=False)

    def test_cxx_named(self):
        self.check_both_languages("-DMPI_CXX_COMPILER=mpiverse-c++", on_path=True)
