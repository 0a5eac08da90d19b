"""A check leaves the user's files as one run would if the program is verified, and otherwise untouched."""
import json
import os
import shutil
import socket

from harness import BIN, BUILD, LIBDIR, SOURCE, by_rank, marked_lines, program
from searches import Searches

FILES = program("files")
BEFORE = {"input": "100\n", "log": "1\n", "stale": ""}
AFTER = {"input": "101\n", "input.old": "100\n", "log": "1\n100\n", "out/result": ""}
NOBODY = 65534


class Files(Searches):
    def setUp(self):
        super().setUp()
        self.temporary = self.folder / "tmp"
        self.temporary.mkdir()
        self.addCleanup(os.environ.update, TMPDIR=os.environ.get("TMPDIR", "/tmp"))
        os.environ["TMPDIR"] = str(self.temporary)
        for name, text in BEFORE.items():
            self.write(name, text)

    def files(self):
        """All but what mpiverse or the test writes."""
        return {str(path.relative_to(self.folder)): path.read_text() for path in self.folder.rglob("*")
                if path.is_file() and path.suffix not in (".json", ".schedule", ".checkpoint", ".exe")
                and path.name not in ("ready", "go")}


class Verdicts(Files):
    def test_verified_leaves_one_run(self):
        inode = (self.folder / "input").stat().st_ino
        self.assertEqual(self.check("-n", 4, FILES, "changes", status=0)["executions"], 6)
        self.assertEqual(self.files(), AFTER)
        self.assertEqual((self.folder / "input.old").stat().st_ino, inode)
        self.assertEqual((self.folder / "out/result").stat().st_mtime, 5000)
        self.assertEqual(os.listdir(self.temporary), [])

    def test_so_do_several_workers(self):
        self.check("-j", 3, "-n", 6, FILES, "changes", status=0)
        self.assertEqual(self.files(), AFTER)

    def test_so_do_the_ranks_of_a_real_mpi(self):
        self.needs(BUILD / LIBDIR / "mpiverse/mpiverse-carrier-mpich")
        self.call("mpiexec.mpich", "-n", 2, BIN / "mpiverse", "check", "--distributed", "-n", 6, FILES, "changes")
        self.assertEqual(self.files(), AFTER)

    def test_so_does_a_search_in_two_parts(self):
        report = self.check("--max-executions", 2, "-n", 4, FILES, "changes", status=3)
        self.assertEqual(self.files(), BEFORE)
        self.assertEqual(self.check("--resume", report["checkpoint"], status=0)["executions"], 6)
        self.assertEqual(self.files(), AFTER)

    def test_an_error_and_its_replay_leave_nothing(self):
        [finding] = self.check("-n", 4, FILES, "changes_and_fails", status=1)["findings"]
        self.assertIn("first != size - 1", self.report("replay", finding["schedule"], status=1)["findings"][0]["message"])
        self.assertEqual(self.files(), BEFORE)

    def test_a_kill_leaves_nothing(self):
        search = self.start("-n", 3, FILES, "changes_and_loops")
        self.await_that((self.folder / "ready").exists)
        search.kill()
        self.await_that(lambda: not self.processes())
        self.assertEqual((self.files(), os.listdir(self.temporary)), (BEFORE, []))

    def test_a_change_in_a_late_execution_is_private_and_counted_once(self):
        self.assertEqual(self.check("-n", 4, FILES, "changes_late", status=0)["executions"], 6)
        self.assertEqual(self.files(), BEFORE)

    def test_what_others_append_meanwhile_stays(self):
        search = self.start("-n", 1, FILES, "appends_meanwhile")
        self.await_that((self.folder / "ready").exists)
        self.write("log", "1\n2\n")
        self.write("go", "")
        self.assertEqual((search.wait(), self.files()["log"]), (0, "1\n2\n100\n"))

    def test_no_room_for_the_layer_is_no_error_of_the_program(self):
        os.environ["TMPDIR"] = str(self.folder / "missing")
        [finding] = self.check("-n", 2, FILES, "changes", status=3)["findings"]
        self.assertIn("TMPDIR names another folder", finding["message"])
        self.check("-n", 3, FILES, "reads", status=0)

    def test_a_report_takes_the_place_of_no_file_of_the_program(self):
        for scenario, name in ("reads", "input"), ("changes", "input.old"):
            self.assertIn(name, self.mpiverse("check", "--json", name, "-n", 2, FILES, scenario, status=2).stderr)
            self.assertEqual(self.files()[name], "100\n")


class Inputs(Files):
    def test_resume_notices_a_file_that_has_changed_or_come(self):
        saved = self.check("--max-executions", 2, "-n", 4, FILES, "reads", status=3)["checkpoint"]
        self.write("input", "200\n")
        self.assert_refused(["check", "--resume", saved], "input has changed")
        self.write("input", "100\n")
        self.write("stop", "")
        self.assert_refused(["check", "--resume", saved], "stop has changed")
        (self.folder / "stop").unlink()
        self.assertEqual(self.check("--resume", saved, status=0)["executions"], 6)

    def test_resume_notices_a_file_that_was_only_measured(self):
        saved = self.check("--max-executions", 2, "-n", 4, FILES, "measures", status=3)["checkpoint"]
        self.write("input", "2000\n")
        self.assert_refused(["check", "--resume", saved], "input has changed")

    def test_resume_notices_a_library(self):
        library = shutil.copy(BUILD / "programs/libhost_library.so", self.folder / "library.exe")
        preloaded = {**os.environ, "LD_PRELOAD": str(library)}
        saved = self.check("--max-executions", 2, "-n", 4, FILES, "reads", status=3, env=preloaded)["checkpoint"]
        self.assertIn("libraries has changed", self.check("--resume", saved, status=3)["findings"][0]["message"])
        with open(library, "ab") as file:
            file.write(b"\0")
        self.assert_refused(["check", "--resume", saved], "library.exe has changed")

    def test_a_change_during_the_search_voids_the_verdict(self):
        os.environ["MPIVERSE_UNIT_EXECUTIONS"] = "1"
        self.addCleanup(os.environ.pop, "MPIVERSE_UNIT_EXECUTIONS")
        search = self.start("-n", 4, FILES, "reads_meanwhile")
        self.await_that((self.folder / "ready").exists)
        self.write("input", "2000\n")
        self.write("go", "")
        self.assertEqual(search.wait(), 3)
        self.assertIn("input has changed", json.loads((self.folder / "report.json").read_text())["findings"][0]["message"])


class Uses(Files):
    def test_mapped_files(self):
        self.check("-n", 3, FILES, "maps", status=0)
        self.assertEqual(self.files()["input"], "200\n")

    def test_a_stream_that_is_reopened(self):
        self.check("-n", 3, FILES, "redirects", status=0)
        self.assertEqual(self.files(), {**BEFORE, **{f"out.{rank}": "before\nafter\n" for rank in range(3)}})

    def test_commands_share_the_layer(self):
        self.assertEqual(self.check("-n", 3, FILES, "runs_commands", status=0)["executions"], 2)
        self.assertEqual(self.files(), {"a/input": "100\n", "a/list": "#!/bin/sh\nls", "listed": "b\ninput\nlist\n",
                                        "log": "1\n100\n", "made": "8\n", "stale": ""})

    def test_a_file_that_is_opened_by_its_descriptor(self):
        self.check("-n", 3, FILES, "reopens", status=0)
        self.assertEqual(self.files(), {**BEFORE, "input": "7\n"})
        self.call("sh", "-c", 'exec "$@" >> log', "sh", BIN / "mpiverse", "run", "-n", 2, FILES, "reopens")
        self.assertEqual(self.files()["log"], "1\n8\n")

    def test_a_filter_that_is_left_open_finishes_its_file(self):
        for command in "run", "check":
            self.write("input", "")
            self.report(command, "-n", 2, FILES, "leaves_filter_open")
            self.assertEqual(self.files()["input"], "1\n2\n")

    def test_fortran(self):
        self.needs("gfortran")
        self.call("mpifort.mpich", "-g", "-O0", "-w", SOURCE / "tests/programs/files.f90", "-o", "f.exe")
        [finding] = self.check("-n", 3, "./f.exe", "races", status=1)["findings"]
        self.assertEqual((finding["kind"], self.files()), ("file-race", BEFORE))
        self.assertCountEqual([place["line"] for place in finding["locations"][:2]], [16, 17])
        self.assertEqual(self.check("-n", 3, "./f.exe", status=0)["executions"], 2)
        self.assertEqual(self.files(), {"input": "101\n", "log": "1\n100\n", "out/new": "",
                                        "records": "\0\0\0\0\1\0\0\0\2\0\0\0"})

    def test_cxx(self):
        self.write("data", "." * 64)
        for fault in "races", "reads_on":
            finding = self.check("-n", 3, program("files_cxx"), fault, status=1)["findings"][0]
            self.assertEqual(finding["kind"], "file-race")
            self.assertLessEqual({place["line"] for place in finding["locations"][:2]},
                                 set(marked_lines("files_cxx.cpp", "races")))
        self.check("-n", 3, program("files_cxx"), status=0)
        self.assertEqual(self.files(), {**BEFORE, "log": "1\n" + "line\n" * 3, "data": "........0.......1.......2".ljust(64, "."),
                                        "backup/parts/0": "", "backup/parts/1": "1", "backup/parts/2": "2"})

    def test_permissions_hold_for_a_user_without_privilege(self):
        self.write("read-only", "1\n").chmod(0o400)
        (self.folder / "closed").mkdir(0o500)
        tools, user = BIN, {}
        if os.geteuid() == 0:
            for part in "bin", LIBDIR:
                shutil.copytree(BUILD / part, self.folder / "tools" / part, symlinks=True)
            tools, user = self.folder / "tools/bin", {"user": NOBODY, "group": NOBODY, "extra_groups": []}
            self.call("chown", "-R", f"{NOBODY}:{NOBODY}", self.folder)
        shutil.copy(FILES, self.folder / "files.exe")
        self.call(tools / "mpiverse", "check", "-n", 1, "./files.exe", "is_denied", **user)
        modes = [(self.folder / name).stat().st_mode & 0o777 for name in ("read-only", "sealed", "sealed/file")]
        self.assertEqual((modes, (self.folder / "read-only").read_text()), ([0o600, 0o500, 0o400], "1\n2\n"))
        self.assertEqual(os.listdir(self.temporary), [])


class OutOfReach(Files):
    def assert_unsupported(self, words, scenario, *arguments):
        finding = self.check("-n", 3, FILES, scenario, *arguments, status=3)["findings"][0]
        self.assertIn(words, finding["message"])
        self.assertIn(finding["locations"][0]["line"], marked_lines("files.c", scenario))
        self.assertEqual(self.files(), BEFORE)

    def test_a_system_call_past_the_c_library(self):
        self.assert_unsupported("goes past the C library", "goes_past_library")

    def test_an_inherited_descriptor_is_written_once_at_most(self):
        done = self.call("sh", "-c", 'exec "$@" 9>> log', "sh", BIN / "mpiverse", "check", "-n", 3, FILES,
                         "writes_to_inherited", status=3)
        self.assertIn("open before the program started", done.stdout)
        self.assertEqual(self.files()["log"], "1\n2\n")

    def test_a_static_command(self):
        self.call("cc", "-static", "-x", "c", "-", "-o", "s.exe", input='#include <stdio.h>\nint main(void) { remove("log"); }')
        self.assert_unsupported("goes past the C library", "runs_argument", "./s.exe")
        self.assert_unsupported("statically linked", "runs_argument", "rm stale; ./s.exe")

    def test_a_socket_is_used_once_at_most(self):
        with socket.create_server(("127.0.0.1", 0)) as server:
            server.setblocking(False)
            self.assert_unsupported("socket", "connects", server.getsockname()[1])
            server.accept()[0].close()
            self.assertRaises(BlockingIOError, server.accept)
            self.check("-n", 2, FILES, "connects", server.getsockname()[1], status=0)


class EachRank(Files):
    def test_descriptors_limits_and_buffers(self):
        for scenario in "has_own_descriptors", "meets_own_limit", "keeps_own_buffers":
            for command in "run", "check":
                with self.subTest(scenario, command=command):
                    self.assertEqual(self.report(command, "-n", 4, FILES, scenario)["findings"], [])

    def test_too_many_descriptors_in_all_are_no_error_of_the_program(self):
        done = self.call("sh", "-c", 'ulimit -n 1000; exec "$@"', "sh", BIN / "mpiverse", "check", "-n", 4, FILES,
                         "meets_own_limit", status=3)
        self.assertIn("ulimit -Hn", done.stdout)

    def test_random_bytes_and_temporary_names(self):
        [outcome] = self.check("--outcomes", "-n", 3, FILES, "prints_what_is_random", status=0)["outcomes"]
        printed = by_rank("".join(outcome["stdout"]))
        self.assertEqual(printed, by_rank(self.mpiverse("run", "-n", 3, FILES, "prints_what_is_random").stdout))
        self.assertEqual(len({word for [line] in printed.values() for word in line.split()}), 9)
