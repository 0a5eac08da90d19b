"""Hosts and links that a platform turns off. As in test_timing.py, a message of s bytes takes 2 ms + (s + 16) µs."""
from harness import Case, by_rank, program

CONFIG = """<config><prop id="smpi/bw-factor" value="0:1"/><prop id="smpi/lat-factor" value="0:1"/>
<prop id="network/crosstraffic" value="0"/></config>"""
CLUSTER = '<cluster id="c" prefix="n" suffix="" radical="0-3" speed="1Gf" bw="1MBps" lat="1ms"/>'
PAIR = """<zone id="z" routing="Full">
<host id="n0" speed="1Gf"/><host id="n1" speed="1Gf" {host}/>
<link id="wire" bandwidth="1MBps" latency="2ms" {link}/>
<route src="n0" dst="n1"><link_ctn id="wire" {direction}/></route></zone>"""
STATE_FILE = 'state_file="states"'
SMALL, LARGE = 984, 999984


def pair(host="", link="", direction=""):
    return PAIR.format(host=host, link=link, direction=direction)


def cluster(*connections, periodicity=0):
    """Each connection is the name of a host or a link, and its profile."""
    return CLUSTER + "".join(
        f'\n<trace id="{name}" periodicity="{periodicity}">{text}</trace>'
        f'<trace_connect kind="{"LINK" if "link" in name else "HOST"}_AVAIL" trace="{name}" element="{name}"/>'
        for name, text in connections)


class Outages(Case):
    def command(self, platform, states, *words):
        """The platform is not in the working folder."""
        (self.folder / "site").mkdir(exist_ok=True)
        self.write("site/p.xml", f'<platform version="4.1">{CONFIG}\n{platform}</platform>')
        if states is not None:
            self.write("site/states", states)
        return ["-platform", "site/p.xml", *words]

    def simulate(self, platform, *words, states=None, flags=(), status=0):
        self.result = self.report("run", *self.command(platform, states, *flags, program("outages"), *words),
                                  status=status)
        return by_rank(self.printed.stdout)

    def deaths(self):
        return {rank["rank"]: rank["seconds"] for rank in self.result["ranks"] if rank["dead"]}

    def kinds(self):
        return [finding["kind"] for finding in self.result["findings"]]


class Hosts(Outages):
    def test_ranks_die_whatever_they_are_doing(self):
        for survivor in ("waits", "polls"):
            for victim in ("sleeps", "computes", "spins", "waits", "polls") + ("sends",) * (survivor == "waits"):
                with self.subTest(survivor=survivor, victim=victim):
                    printed = self.simulate(pair(host=STATE_FILE), "victim", survivor, victim, states="0.5 0\n0.6 1\n")
                    self.assertEqual(printed, {0: ["failed 0.500"]})
                    self.assertEqual(self.deaths(), {1: 0.5})
                    self.assertIn("rank 1 died at 0.5 s, when the host n1 went off", self.printed.stderr)
                    self.assertIn("1 of 2 ranks finished", self.printed.stderr)

    def test_a_distant_death_is_awaited(self):
        for both in ("waits", "polls"):
            self.assertEqual(self.simulate(pair(host=STATE_FILE), "victim", both, both, states="1e7 0"),
                             {0: ["failed 10000000.000"]})
            self.assertAlmostEqual(self.result["ranks"][1]["mpi_seconds"], 1e7, delta=1e-3)

    def test_a_host_that_is_off_from_the_start(self):
        self.assertEqual(self.simulate(pair(host=STATE_FILE), "victim", "waits", "returns", states="0 0"),
                         {0: ["failed 0.000"]})

    def test_a_fatal_handler_ends_the_run(self):
        self.simulate(pair(host=STATE_FILE), "victim", "fatal", "sleeps", states="2 0", status=1)
        self.assertEqual((self.kinds(), self.deaths()), (["mpi-error"], {1: 2}))
        self.assertIn("MPIX_ERR_PROC_FAILED", self.result["findings"][0]["message"])

    def test_a_lost_flow_frees_its_share_at_once(self):
        """Rank 2 has sent half of 0.5 MB when rank 1 dies, and needs 0.75 s for the rest."""
        for progress in ("async", "on-call"):
            printed = self.simulate(cluster(("n1", "0.502 0")), "converge", flags=["-n", 3, "--progress", progress])
            self.assertEqual(printed, {0: ["failed 0.502", "ok 1.252"], 2: ["ok 1.252"]})

    def test_a_message_that_has_arrived_outlives_its_sender(self):
        self.assertEqual(self.simulate(pair(host=STATE_FILE), "last_words", states="0.5 0"),
                         {0: ["ok 1.000", "failed 1.000"]})

    def test_time_passes_while_a_rank_retries(self):
        self.assertEqual(self.simulate(cluster(("n1", "0 0")), "stubborn", flags=["-n", 3]), {0: ["ok 0.003"]})

    def test_a_warning_does_not_end_the_run(self):
        self.assertEqual(self.simulate(pair(host=STATE_FILE), "careless", states="1 0"), {0: ["goes on"]})
        self.assertEqual([finding["severity"] for finding in self.result["findings"]], ["warning"])

    def test_survivors_recover(self):
        for progress in ("async", "on-call"):
            printed = self.simulate(cluster(("n2", "1.5 0"), ("n0", "3.5 0")), "recovery",
                                    flags=["--progress", progress])
            whole = ["6", "shrunk", "4", "shrunk", "4"]
            self.assertEqual(printed, {0: whole[:3], 1: whole, 2: whole[:1], 3: whole})
            self.assertEqual(self.deaths(), {0: 3.5, 2: 1.5})

    def test_a_revocation_reaches_ranks_that_wait_or_poll(self):
        self.assertEqual(self.simulate(CLUSTER, "revocation"), {rank: ["revoked 1.000"] for rank in (1, 2, 3)})

    def test_the_ranks_of_a_host_die_together(self):
        self.simulate(cluster(("n1", "1.5 0")), "recovery", flags=["-hostfile", self.write("hosts", "n0\nn1:3\n")])
        self.assertIn("ranks 1-3 died at 1.5 s", self.printed.stderr)

    def test_a_run_without_survivors_fails(self):
        self.simulate(cluster(("n0", "1 0"), ("n1", "1 0")), "recovery", flags=["-n", 2], status=1)
        self.assertIn("no rank survives", self.printed.stderr)

    def test_hosts_that_are_unused_or_go_off_later_do_not_count(self):
        self.simulate(cluster(("n1", "100 0"), ("n3", "0 0")), "recovery", flags=["-n", 3])
        self.assertEqual(self.deaths(), {})
        self.assertLess(self.result["simulated_seconds"], 6)

    def test_profiles_that_repeat_do_not_hide_a_deadlock(self):
        platform = cluster(("n2", "1 0\n2 1"), ("n3", "1 1"), ("c_link_0", "1 0\n2 1"), periodicity=3)
        for how in ("waits", "polls"):
            self.simulate(platform, "deadlock", how, status=1)
            self.assertEqual((self.kinds(), self.deaths()), (["deadlock"], {2: 1}))
            self.assertIn("rank 2 has died", self.printed.stderr)


class Links(Outages):
    def received(self, states, size, *times):
        return self.simulate(pair(link=STATE_FILE), "timetable", size, *times, states=states)[0]

    def test_a_flow_fails_when_its_link_goes_off(self):
        printed = self.simulate(pair(link=STATE_FILE), "timetable", LARGE, 0, 2, states="0.5 0\n0.6 1")
        self.assertEqual(printed, {0: ["failed 0.500", "failed 0.500"], 1: ["failed 0.500", "failed 2.000"]})
        self.assertEqual(self.deaths(), {})
        self.assertIn("at 0.5 s the link wire is off, and cuts rank 1 off from rank 0", self.printed.stderr)

    def test_a_flow_cannot_start_on_a_link_that_is_off(self):
        self.assertEqual(self.received("1 0", SMALL, 0, 2), ["ok 0.003", "failed 2.000"])

    def test_an_outage_that_no_flow_meets_is_harmless(self):
        self.assertEqual(self.received("1 0\n2 1", SMALL, 0, 2.5), ["ok 0.003", "ok 2.503"])

    def test_profiles_repeat(self):
        for loop in ("PERIODICITY 10", "LOOPAFTER 8"):
            self.assertEqual(self.received(f"1 0\n2 1\n{loop}", SMALL, 10.5, 1001.5), ["ok 10.503", "failed 1001.500"])
        self.assertEqual(self.received("0.5 0\n1 1\nPERIODICITY 10", LARGE, 19.75), ["failed 20.500"])
        self.assertEqual(self.received("1 1\n9 0\nPERIODICITY 10", SMALL, 0.5, 10.5), ["ok 0.503", "failed 10.500"])

    def test_other_pairs_go_on(self):
        for link in ("c_link_1", "c_link_1_UP"):
            printed = self.simulate(cluster((link, "0.502 0")), "converge", flags=["-n", 3])
            self.assertEqual(printed, {0: ["failed 0.502", "ok 1.252"], 1: ["failed 0.502"], 2: ["ok 1.252"]})

    def test_the_way_back_counts_with_cross_traffic(self):
        for crosstraffic, outcome in ((0, "ok 0.003"), (1, "failed 0.000")):
            printed = self.simulate(cluster(("c_link_1_DOWN", "0 0")), "timetable", SMALL, 0,
                                    flags=[f"--cfg=network/crosstraffic:{crosstraffic}"])
            self.assertEqual(printed[0], [outcome])

    def test_a_split_duplex_link_has_one_state_file(self):
        platform = pair(link=STATE_FILE + ' sharing_policy="SPLITDUPLEX"', direction='direction="UP"')
        self.assertEqual(self.simulate(platform, "timetable", LARGE, 0, states="0.5 0")[0], ["failed 0.500"])


class StateFiles(Outages):
    def test_files_as_people_save_them(self):
        plain = "0 1\n2.5 0\n"
        for states in (plain.replace("\n", "\r\n"), plain.replace("\n", "\r"), "\ufeff" + plain,
                       plain.strip(), "\n# n1\n  0\t1.0 \n\n% off\n2500ms\u00a00 # for good\n\n"):
            with self.subTest(states):
                self.simulate(pair(host=STATE_FILE), "victim", "waits", "sleeps", states=states)
                self.assertEqual(self.deaths(), {1: 2.5})

    def test_one_trace_in_a_file_serves_many(self):
        connections = "".join(f'<trace_connect trace="t" element="{host}"/>' for host in ("n1", "n2"))
        self.simulate(CLUSTER + '<trace id="t" file="states" periodicity="0"/>' + connections, "recovery", states="2 0")
        self.assertEqual(self.deaths(), {1: 2, 2: 2})

    def test_other_traces_still_reach_simgrid(self):
        """The host computes 100 Gflop at half speed."""
        trace = '<trace id="t" periodicity="0">0 0.5</trace>' + "".join(
            f'<trace_connect kind="{kind}" trace="t" element="n1"/>' for kind in ("SPEED", "HOST_AVAIL"))
        self.simulate(pair() + trace, "victim", "waits", "computes", status=1)
        self.assertAlmostEqual(self.result["simulated_seconds"], 200)

    def refused(self, platform, states, *phrases):
        self.assert_refused(["run", *self.command(platform, states, program("outages"), "recovery")], *phrases)

    def test_a_missing_file_is_refused(self):
        self.refused(pair(host=STATE_FILE), None, "site/p.xml:4:", "site/states", "No such file")

    def test_a_malformed_file_is_refused(self):
        for line, cause in (("3", "a time and 0 or 1"), ("3 0 1", "a time and 0 or 1"), ("3;0", "a time and 0 or 1"),
                            ("soon 0", "not a number"), ("2,5 0", "comma"), ("-3 0", "negative"), ("3 off", "'off'"),
                            ("3 -1", "0 for off"), ("1 0", "earlier"), ("PERIODICITY 1", "shorter"),
                            ("STOCHASTIC", "unsupported")):
            with self.subTest(line):
                self.refused(pair(link=STATE_FILE), f"2 1\r\n\r\n{line}\r\n", "site/states:3:", cause)

    def test_a_bad_trace_is_refused(self):
        self.refused(cluster(("n1", "\n1 0\nlater 1\n")), None, "site/p.xml:6:", "'later'")
        self.refused(cluster(("n9", "1 0")), None, "site/p.xml:4:", "no host 'n9'")
        self.refused(cluster(("c_link_9", "1 0")), None, "site/p.xml:4:", "no link 'c_link_9'")
        self.refused(CLUSTER + '<trace_connect trace="t" element="n1"/>', None, "site/p.xml:3:", "no <trace>")
