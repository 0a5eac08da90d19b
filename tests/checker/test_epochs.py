"""The calls on a window that need not wait, its assertions and hints, and accumulates that are not atomic together."""
from harness import Case, program

EPOCHS = program("epochs")
OPENERS = ("create", "fence", "closing fence noprecede put", "start", "start put")


class Epochs(Case):
    def right(self, words, ranks=2, executions=None, flags=()):
        with self.subTest(words):
            report = self.report("check", "-n", ranks, *flags, EPOCHS, *words.split())
            self.assertEqual((report["verdict"], report["findings"]), ("verified", []))
            if executions:
                self.assertEqual(report["executions"], executions)

    def wrong(self, words, kind, phrase="", ranks=2):
        """An error that does not replay has the kind nondeterminism."""
        with self.subTest(words):
            report = self.report("check", "-n", ranks, EPOCHS, *words.split(), status=1)
            self.assertEqual([finding["kind"] for finding in report["findings"]], [kind])
            self.assertIn(phrase, self.printed.stdout + self.printed.stderr)

    def test_an_opening_call_is_no_barrier(self):
        for opener in OPENERS:
            self.wrong(f"sends_ready {opener}", "mpi-error", "rank 1 did not wait for the others in MPI_Win_")
            self.wrong(f"takes_any {opener}", "assertion", "rank 1 did not wait for the others in MPI_Win_", ranks=3)
            self.right(f"takes_any {opener} barrier", ranks=3, executions=1)
        self.right("sends_ready closing fence", executions=1)

    def test_an_opening_call_may_wait(self):
        for opener in ("create", "fence", "start"):
            self.wrong(f"counts_on_no_wait {opener}", "deadlock")

    def test_the_end_of_an_epoch_or_a_window_may_be_no_barrier(self):
        for words in ("start", "start put", "free no_locks"):
            self.wrong(f"sends_ready_after {words}", "mpi-error", "ready send")
        for words in ("start get", "free"):
            self.right(f"sends_ready_after {words}", executions=1)

    def test_setting_hints_may_wait(self):
        self.wrong("sets_hints_late", "deadlock", "MPI_Win_set_info")
        self.right("sets_hints_late", flags=["--profile", "mpich"])

    def test_a_wait_that_is_not_varied_is_a_bound(self):
        for words, bounds in (("sends_ready_after start add", ["waits"]), ("sends_ready_after start get", [])):
            self.assertEqual(self.report("check", "-n", 2, EPOCHS, *words.split())["bounds"], bounds)

    def test_a_loop_of_locks_does_not_follow_who_writes_elsewhere(self):
        self.wrong("waits_while_written", "rma-race", ranks=3)
        self.right("waits_while_written told", ranks=3)

    def test_operations_wait_for_their_target(self):
        for opener in ("fence", "start"):
            self.right(f"writes_before_opening {opener} put", executions=1)

    def test_a_lock_need_not_be_held_yet(self):
        for words in ("", "local", "all"):
            self.wrong(f"tells_of_lock {words}", "assertion", "rank 1 did not hold the lock yet", ranks=3)
        for words in ("flush", "own", "all flush"):
            self.right(f"tells_of_lock {words}", ranks=3, executions=1)
        self.wrong("waits_by_lock", "mpi-error", "did not hold the lock yet")
        self.right("waits_by_lock put", executions=1)

    def test_real_libraries_wait(self):
        self.right("takes_any fence", ranks=3, executions=1, flags=["--profile", "mpich"])
        self.right("tells_of_lock", ranks=3, executions=1, flags=["--profile", "openmpi"])

    def test_nocheck(self):
        for words in ("first", "second", "first mixed"):
            self.wrong(f"locks_unchecked {words}", "rma-epoch", "conflicting lock")
        for words in ("first second shared", "first second ordered", "first second flag"):
            self.right(f"locks_unchecked {words}")
        self.wrong("posts post barrier", "rma-epoch", "rank 1's MPI_Win_start has not")
        self.wrong("posts start barrier", "rma-epoch", "rank 0's MPI_Win_post has not")
        self.wrong("posts post start", "rma-epoch", "before rank 0 has posted")
        self.right("posts post start barrier")

    def test_other_assertions(self):
        for words in ("posts noput", "fences noput", "fences noprecede", "fences nosucceed"):
            self.wrong(words, "rma-epoch", "MPI_MODE_" + words.split()[1].upper())
        for words in ("posts nostore stores", "fences nostore stores", "fences nostore receives", "fences nostore gets"):
            self.wrong(words, "rma-epoch", "MPI_MODE_NOSTORE")
        self.right("posts noput get nostore")
        self.right("fences nostore later_nostore")
        self.right("fences stores receives gets later_nostore")
        self.right("fences origin_noput later_noput")

    def test_epochs_of_different_kinds_are_kept_apart(self):
        self.wrong("posts locks", "rma-epoch", "locked and exposed at once")
        self.right("posts locks apart")
        self.wrong("locks_between_fences", "rma-epoch", "between two fences")
        self.right("locks_between_fences nosucceed")
        (finding,) = self.report("check", "-n", 2, EPOCHS, "locks_between_fences", "closing")["findings"]
        self.assertEqual(finding["severity"], "warning")

    def test_hints(self):
        for words in ("", "target", "later"):
            self.wrong(f"hints no_locks locks {words}", "rma-epoch", "no_locks")
        for words in ("same_size sizes", "same_size sizes later", "same_size target", "same_disp_unit units"):
            self.wrong(f"hints {words}", "mpi-error", words.split()[0])
        for words in ("no_locks", "no_locks revoked locks", "same_size units", "same_disp_unit sizes"):
            self.right(f"hints {words}")
        self.wrong("lies_apart true", "assertion")
        self.right("lies_apart false")
        self.right("lies_apart true empty")

    def test_accumulates(self):
        for words in ("sum max", "sum replace", "sum max next", "sum max barrier", "sum read same_op", "sum swap"):
            self.wrong(f"accumulates {words}", "rma-race", "their ops differ")
        for words in ("sum sum askew", "sum sum askew alone"):
            self.wrong(f"accumulates {words}", "rma-race", "straddle")
        for words in ("sum sum next", "sum read", "replace swap", "read swap", "sum max alone", "sum max flush barrier"):
            self.right(f"accumulates {words}")
        self.right("resets_counter")

    def test_several_operations_are_delayed(self):
        self.wrong("lands_in_between", "assertion", "rank 1 had no effect yet with MPI_Accumulate")
