"""Ranks that share files: races, what only looks like one, and locks."""
from harness import Case, marked_lines, program

PROGRAM = program("file_races")
RACES = ("rewritten", "overlapping", "record_of_neighbour", "folder_used_early", "removed_early", "first_one_wins",
         "listed_early", "awaited", "end_sought", "written_by_command", "behind_broadcast", "under_shared_locks",
         "globbed_early", "measured_early", "told_of_end", "mapped_early", "counted_in_mapping", "link_followed")


class Sharing(Case):
    def start(self, command, ranks, *words, **options):
        """In a new folder, which holds only "data"."""
        self.work = self.folder / str(len(list(self.folder.iterdir())))
        self.work.mkdir()
        (self.work / "data").write_text("." * 64)
        return self.report(command, "-n", ranks, *words, cwd=self.work, **options)

    def data(self):
        return (self.work / "data").read_text().rstrip(".")


class Races(Sharing):
    def test_each_has_both_lines_and_replays(self):
        for scenario in RACES:
            with self.subTest(scenario):
                [finding] = self.start("check", 2, PROGRAM, scenario, status=1)["findings"]
                places = finding["locations"][:2]
                self.assertEqual((finding["kind"], {place["rank"] for place in places}), ("file-race", {0, 1}))
                self.assertEqual({place["line"] for place in places}, set(marked_lines("file_races.c", scenario)))
                again = self.report("replay", finding["schedule"], status=1, cwd=self.work)["findings"][0]
                self.assertEqual(again["message"], finding["message"])

    def test_each_goes_with_an_order(self):
        for scenario in RACES:
            with self.subTest(scenario):
                self.assertEqual(self.start("check", 2, PROGRAM, scenario, "ordered")["findings"], [])

    def test_a_flag_in_a_mapping_may_order_its_stores(self):
        report = self.start("check", 2, PROGRAM, "handed_on_in_mapping")
        self.assertIn("replays", report["bounds"])
        self.assertEqual(self.data(), "0x")

    def test_a_buffer_may_fetch_the_records_of_others(self):
        self.start("check", 4, PROGRAM, "own_records")
        self.assertEqual(self.data(), "".join(8 * str(rank) for rank in range(4)))

    def test_ranks_may_all_append_remove_or_create(self):
        self.start("check", 4, PROGRAM, "all_do_the_same")
        self.assertEqual((self.work / "log").read_text(), "line\n" * 8)

    def test_no_rank_is_sure_to_come_first(self):
        for scenario in ("trusts_appends", "trusts_mkdir", "trusts_unlink", "trusts_stores"):
            for favourite in (0, 1):
                with self.subTest(scenario, favourite=favourite):
                    finding = self.start("check", 2, PROGRAM, scenario, favourite, status=1)["findings"][0]
                    again = self.report("replay", finding["schedule"], status=1, cwd=self.work)["findings"][0]
                    self.assertEqual((finding["kind"], finding["message"]), ("assertion", again["message"]))
            with self.subTest(scenario):
                report = self.start("check", 3, PROGRAM, scenario, -1)
                self.assertEqual((report["findings"], report["executions"]), ([], 1))

    def test_a_folder_may_come_between_a_look_and_mkdir(self):
        [finding] = self.start("check", 3, PROGRAM, "trusts_its_look", status=1)["findings"]
        again = self.report("replay", finding["schedule"], status=1, cwd=self.work)["findings"][0]
        self.assertEqual({finding["message"], again["message"]}, {'`mkdir("out", 0777) == 0` is false on rank 1'})

    def test_names_that_are_of_no_interest_may_come_during_a_listing(self):
        self.assertEqual(self.start("check", 3, PROGRAM, "lists_other_names")["findings"], [])

    def test_commands_may_take_turns_by_a_lock(self):
        self.start("check", 3, PROGRAM, "commands_lock")
        self.assertEqual(self.data(), "2" * 64)

    def test_finalize_orders(self):
        self.assertEqual(self.start("check", 3, PROGRAM, "across_finalize")["findings"], [])


class Locks(Sharing):
    def test_turns(self):
        for scenario in "turns", "turns_by_trying":
            for command in "run", "check":
                with self.subTest(scenario, command=command):
                    self.start(command, 3, PROGRAM, scenario)
                    self.assertEqual(self.data(), chr(ord(".") + 3))

    def test_each_order_of_exclusive_locks_is_one_execution(self):
        report = self.start("check", 4, PROGRAM, "under_shared_locks", "ordered")
        self.assertEqual((report["executions"], report["bounds"]), (24, []))

    def test_locks_that_do_not_conflict_have_no_order(self):
        self.assertEqual(self.start("check", 8, PROGRAM, "locks_apart")["executions"], 1)
        self.start("run", 8, PROGRAM, "locks_apart")

    def test_any_rank_can_win_an_election(self):
        outcomes = self.start("check", 3, "--outcomes", PROGRAM, "election")["outcomes"]
        self.assertEqual(sorted([line[3] for line in outcome["stdout"]].index("1") for outcome in outcomes), [0, 1, 2])

    def test_a_try_can_fail(self):
        [finding] = self.start("check", 2, PROGRAM, "trusts_its_try", status=1)["findings"]
        self.assertEqual(finding["kind"], "assertion")

    def test_a_deadlock_shows_the_lock(self):
        for command in "run", "check":
            [finding] = self.start(command, 2, PROGRAM, "lock_held_in_barrier", status=1)["findings"]
            [place] = [place for place in finding["locations"] if place.get("call") == "flock"]
            self.assertEqual((finding["kind"], [place["line"]]),
                             ("deadlock", marked_lines("file_races.c", "lock_held_in_barrier")))
