"""Platforms as people write them: what simulates alike, and what is refused with its line, cause and fix."""
import os
import random
import re
import select
import socket

from harness import SOURCE, Case, program

DECLARATION = '<?xml version="1.0"?>\n'
DOCTYPE = '<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">\n'
EVERY_ELEMENT = SOURCE / "tests/fuzz/corpus/platform/every_element"
HOSTS = '<host id="a" speed="1Gf"/>\n<host id="b" speed="1Gf"/>\n'
LINK = '<link id="wire" bandwidth="10Gbps" latency="2us"/>\n'
ROUTE = '<route src="a" dst="b"><link_ctn id="wire"/></route>\n'


def platform(body, version="4.1"):
    """The body starts in line 4."""
    return f'{DECLARATION}{DOCTYPE}<platform version="{version}">\n{body}\n</platform>\n'


def cluster_element(**changes):
    attributes = {"id": "c", "prefix": "n", "suffix": "", "radical": "0-3", "speed": "1Gf", "bw": "10Gbps",
                  "lat": "2us"}
    listed = [f'{name}="{value}"' for name, value in {**attributes, **changes}.items() if value is not None]
    return f"<cluster {' '.join(listed)}/>"


def cluster(**changes):
    return platform(cluster_element(**changes))


def zone(body, routing="Full"):
    """The body starts in line 5."""
    return platform(f'<zone id="z" routing="{routing}">\n{body}</zone>')


class Platforms(Case):
    def seconds(self, contents, *flags, work=("converge", 50000), ranks=2):
        path = self.write("p.xml", contents)
        return self.report("run", "-n", ranks, "-platform", path, *flags, program("timing"), *work)["simulated_seconds"]

    def assert_alike(self, clean, forms, **options):
        expected = self.seconds(clean, **options)
        self.assertGreater(expected, 0)
        for form in forms:
            with self.subTest(form):
                self.assertEqual(self.seconds(form, **options), expected)

    def refused(self, contents, *phrases, commands=("run",)):
        self.write("p.xml", contents)
        for command in commands:
            with self.subTest(command=command, phrases=phrases):
                words = ["bcast", "--sizes", 8] if command == "predict" else []
                rest = [] if command == "predict" else [program("timing"), "converge", 1]
                self.assert_refused([command, *words, "-n", 2, "-platform", "p.xml", *rest], *phrases)


class Forms(Platforms):
    def test_factors_under_the_keys_of_simgrid_4(self):
        def seconds(*settings):
            return self.seconds(cluster(), *(f"--cfg={setting}" for setting in settings))

        for bandwidth, latency in (("65536:0.5;0:0.25", "65536:4;0:2"), ("0.5", "3")):
            expected = seconds(f"smpi/bw-factor:{bandwidth}", f"smpi/lat-factor:{latency}")
            self.assertNotEqual(expected, seconds())
            new = f"network/bandwidth-factor:{bandwidth}", f"network/latency-factor:{latency}"
            self.assertEqual(seconds("smpi/bw-factor:0.1", *new), expected)
        self.assertEqual(seconds("network/bandwidth-factor:0.1", "smpi/bw-factor:0.5"), seconds("smpi/bw-factor:0.5"))
        for model in ("network/model:LV08", "network/model:CM02"):
            self.assertEqual(seconds(model, "network/bandwidth-factor:0:0.5;100000000:0.1"),
                             seconds(model, "network/bandwidth-factor:0.5"))

    def test_a_zone_that_takes_no_route_is_told_what_it_lacks(self):
        for routing, cure in (("Cluster", "<host_link"), ("None", 'routing="Full"'), ("Wifi", 'sharing_policy="WIFI"')):
            self.refused(zone(HOSTS, routing), "no route connects them; the zone 'z'", cure,
                         commands=("run", "predict"))

    def test_encodings(self):
        text = cluster(lat="2µs").replace("<platform", "<!-- Zoë's rack -->\n<platform")

        def declaring(name):
            return text.replace('"1.0"?>', f'"1.0" encoding="{name}"?>')

        forms = [text.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")]
        forms += [declaring("ISO-8859-1").encode("latin-1"), declaring("windows-1252").encode("cp1252"),
                  declaring("macintosh").encode("mac-roman"), declaring("UTF-8").encode("utf-16")]
        self.assert_alike(cluster(), forms)
        for mislabelled in (text.encode("cp1252"), declaring("UTF-8").encode("latin-1"), declaring("UTF-16").encode()):
            self.refused(mislabelled, "p.xml:", "save the file as UTF-8")

    def test_layouts(self):
        text = cluster()
        doctypes = ["", '<!DOCTYPE platform SYSTEM "simgrid.dtd">', "<!DOCTYPE platform>",
                    "<!DOCTYPE platform PUBLIC '-//SimGrid//DTD' 'simgrid.dtd' [ ]>"]
        self.assert_alike(text, [
            *(text.replace(DOCTYPE, each) for each in doctypes), text.replace("\n", "\r\n"), text.replace("\n", "\r"),
            text.replace(DECLARATION, ""), text.replace("<cluster", "\u00a0\u00a0<cluster"),
            text.replace('"', "'"), text.replace('" ', '"\n\t'), text.replace("=", " = "),
            text.replace("/>", "></cluster>"), text.replace("<platform", '<platform xmlns="urn:simgrid"'),
            text.replace(' version="4.1"', ""), cluster(suffix=None, bb_bw="", limiter_link="0", topology="flat"),
            cluster(radical="0 \u2013 1, 2,3")])

    def test_units(self):
        rates = ["10 Gbps", "10Gb/s", "10 Gbit/s", "10 gbits/sec", "10\u00a0Gbps", "10\u202fGBit/s", "1e10bps",
                 "1.25GBps",
                 "1.25 GByte/s", "1250 MB/s", "10000000 Kbps", "10 gigabits per second", " +1.0E1Gbps ", "1.25e9"]
        times = ["2 us", "2\u00b5s", "2 \u03bcs", "2&#181;s", "2 usec", "2 microseconds", "2e-6s", "2e-6"]
        self.assert_alike(cluster(), [cluster(bw=each) for each in rates] + [cluster(lat=each) for each in times])
        self.assert_alike(cluster(bw="8Gibps"), [cluster(bw="8 Gibit/s"), cluster(bw="1 gibibyte/s")])
        speeds = ["1 Gf", "1GFLOPS", "1 Gflop/s", "1gigaflops", "1000 MFlops", "1e9", "1 Gf, 500 Mf", "1e9,5e8"]
        self.assert_alike(cluster(), [cluster(speed=each) for each in speeds], work=["declared"], ranks=1)

    def test_a_value_without_a_unit_gets_a_warning(self):
        self.seconds(cluster(lat="2"))
        self.assertIn("p.xml:4: lat has no unit, and is taken as 2s", self.printed.stderr)

    def test_every_element_takes_the_same_units(self):
        text = EVERY_ELEMENT.read_text()
        spaced = re.sub(r'(\d)([GM])Bps"', r'\1 \2B/s"', text).replace('1us"', '1 µs"').replace('Gf"', ' Gflops"')
        self.write("hosts", "a\nc\nd1\ne7\n")
        self.assertEqual(self.seconds(spaced.encode("latin-1"), "-hostfile", "hosts", ranks=4),
                         self.seconds(text, "-hostfile", "hosts", ranks=4))

    def test_old_versions(self):
        old = zone(HOSTS + LINK + ROUTE).replace("zone", "AS")
        self.assert_alike(zone(HOSTS + LINK + ROUTE), [
            old.replace('"4.1"', '"4"'),
            old.replace('"4.1"', '"3"').replace('speed="1Gf"', 'power="1E9"').replace("10Gbps", "1.25E9")])
        self.assertNotIn("warning", self.printed.stderr)

    def test_elements_in_any_order(self):
        self.assert_alike(zone(HOSTS + LINK + ROUTE), [zone(ROUTE + LINK + HOSTS + '<prop id="k" value="v"/>')])

    def test_a_loopback_route_under_any_routing(self):
        body = HOSTS + LINK + ROUTE + ROUTE.replace('"b"', '"a"')
        self.write("hosts", "a:2")
        for routing in ("Floyd", "Dijkstra"):
            self.assertGreater(self.seconds(zone(body, routing), "-hostfile", "hosts"), 50000 / 1.25e9)

    def test_a_link_needs_no_latency(self):
        self.assert_alike(zone(HOSTS + LINK.replace("2us", "0s") + ROUTE),
                          [zone(HOSTS + LINK.replace(' latency="2us"', "") + ROUTE)])

    def test_options_as_people_write_them(self):
        def configured(**options):
            properties = "".join(f'<prop id="{key}" value="{value}"/>' for key, value in options.items())
            return platform(f"{cluster_element()}<config>{properties}</config>")

        expected = self.seconds(cluster(), "--cfg=smpi/bw-factor:0:0.5", "--cfg=network/crosstraffic:0")
        self.assertNotEqual(expected, self.seconds(cluster()))
        self.assertEqual(self.seconds(cluster(), "--cfg=smpi/bw-factor: 0.5, network/crosstraffic:No"), expected)
        self.assertEqual(self.seconds(configured(**{"smpi/bw-factor": " 0 : 0.5;", "network/crosstraffic": "OFF",
                                                    "network/model": "smpi"})), expected)
        self.assertEqual(self.seconds(configured(**{"network/model": "Nope"}), "--cfg=network/model:SMPI"),
                         self.seconds(cluster(), "--cfg=network/model:SMPI"))

    def test_one_profile_serves_many(self):
        self.write("half", "# shared\r\n0 s\t0.5\r\n")
        hosts = HOSTS.replace("/>", ' speed_file="half"/>')
        self.assertAlmostEqual(self.seconds(zone(hosts + LINK + ROUTE), work=["declared"], ranks=1), 6, delta=1e-6)
        self.write("slow", "\ufeff0 1 Gb/s\n")
        links = LINK + LINK.replace("wire", "other")
        trace = '<trace id="t" file="slow"/><trace_connect kind="BANDWIDTH" trace="t" element="wire"/>'
        self.assert_alike(zone(HOSTS + links.replace("/>", f' bandwidth_file="{self.folder}/slow"/>') + ROUTE),
                          [zone(HOSTS + links + ROUTE + trace)], work=["converge", 500000])
        self.assertGreater(self.seconds(zone(HOSTS + links + ROUTE + trace), work=["converge", 500000]), 0.004)

    def test_a_profile_is_found_by_the_option_path_and_with_backslashes(self):
        (self.folder / "data/speeds").mkdir(parents=True)
        self.write("data/speeds/half", "0 0.5")
        text = zone(HOSTS.replace("/>", r' speed_file="speeds\half"/>'))
        self.assertAlmostEqual(self.seconds(text, "--cfg=path:data", work=["declared"], ranks=1), 6, delta=1e-6)

    def test_a_topology_leaves_spare_hosts_out(self):
        self.write("p.xml", cluster(radical="0-9", topology="TORUS", topo_parameters="2, 2"))
        self.assertEqual(len(self.report("run", "-platform", "p.xml", program("ring"))["ranks"]), 4)
        self.assertIn("the rest are left out", self.printed.stderr)

    def test_the_outermost_zone_may_share_its_name_with_a_host(self):
        self.refused(zone(cluster_element(id="z")), "p.xml:4:", "'z' is defined twice", "line 5")
        self.assert_alike(zone(HOSTS + LINK + ROUTE), [zone(HOSTS + LINK + ROUTE).replace('id="z"', 'id="a"')])

    def test_what_a_zone_makes_no_use_of_gets_a_warning(self):
        for idle in ('<backbone id="b" bandwidth="1Gbps" latency="1s"/>', '<host_link id="a" up="wire" down="wire"/>'):
            self.assert_alike(zone(HOSTS + LINK + ROUTE), [zone(HOSTS + LINK + idle + ROUTE)])
            self.assertRegex(self.printed.stderr, r'p.xml:8: <\w+> has no effect outside a <zone routing="Cluster">')

    def test_a_loopback_with_no_bandwidth_is_left_out(self):
        for hosts in ("n0\nn1\n", "n0:2\n"):
            flags = "-hostfile", self.write("hosts", hosts)
            self.assertEqual(self.seconds(cluster(), *flags), self.seconds(cluster(loopback_lat="1us"), *flags))
        self.assertIn("p.xml:4: loopback_lat has no effect", self.printed.stderr)

    def test_a_dragonfly_serves_as_many_groups_as_a_chassis_has_routers(self):
        two, four = (cluster(radical=f"0-{4 * groups - 1}", topology="DRAGONFLY",
                             topo_parameters=f"{groups},1;2,1;2,1;1") for groups in (2, 4))
        hostfile = self.write("hosts", "n0\nn7\n")
        self.assertEqual(self.seconds(four, "-hostfile", hostfile), self.seconds(two, "-hostfile", hostfile))
        self.write("hosts", "n0\nn8\n")
        self.write("p.xml", four)
        self.assert_refused(["run", "-platform", "p.xml", "-hostfile", hostfile, program("ring")], "4 groups")

    def test_the_link_of_a_peer_or_a_cabinet_goes_off_as_a_whole(self):
        peers = "".join(f'<peer id="n{i}" speed="1Gf" bw_in="1Gbps" bw_out="1Gbps" coordinates="0 {i} 1"/>'
                        for i in range(2))
        cabinet = '<cabinet id="c" prefix="n" suffix="" radical="0-1" speed="1Gf" bw="1Gbps" lat="1us"/>'
        outage = '<trace id="t" periodicity="0">0 0</trace>'
        outage += '<trace_connect kind="LINK_AVAIL" trace="t" element="link_n1"/>'
        for body, routing in ((peers, "Vivaldi"), (cabinet, "Cluster")):
            self.write("p.xml", zone(body + outage, routing))
            report = self.report("run", "-platform", "p.xml", program("ring"), status=1)
            self.assertEqual(report["findings"][0]["kind"], "mpi-error")
            self.assertIn("link_n1", self.printed.stderr)

    def test_a_negative_periodicity_means_none(self):
        self.write("half", "PERIODICITY -1\n0 0.5\n")
        text = zone(HOSTS.replace("/>", ' speed_file="half"/>'))
        self.assertAlmostEqual(self.seconds(text, work=["declared"], ranks=1), 6, delta=1e-6)

    def test_one_cfg_holds_several_options(self):
        self.assertEqual(self.seconds(cluster(), "--cfg=network/model:CM02 model-check:0,help-nostop:no"),
                         self.seconds(cluster(), "--cfg=network/model:CM02"))

    def test_a_prediction_names_the_selector_of_the_platform(self):
        config = '<config><prop id="smpi/coll-selector" value="ompi"/></config>'
        self.write("p.xml", platform(config + cluster_element()))
        table = self.mpiverse("predict", "scatter", "--sizes", 8, "-platform", "p.xml").stdout
        self.assertIn("* what smpi/coll-selector selects", table)


class Refusals(Platforms):
    def test_every_command_refuses(self):
        setting = '<config><prop id="network/model" value="SMIP"/></config>'
        for text, *phrases in ((cluster(bw="10gbps"), "p.xml:4:"),
                               (zone(HOSTS), "no route", "add a <route>", " a", " b"),
                               (platform(setting + cluster_element()), "p.xml:4:", "network/model", "mean 'SMPI'"),
                               (zone(HOSTS.replace("/>", ' state_file="gone"/>') + LINK + ROUTE), "p.xml:5:", "gone")):
            self.refused(text, *phrases, commands=("run", "predict", "check"))

    def test_quantities(self):
        for name, value, *phrases in (
                *(("bw", each, "10Gbps for bits", "10GBps for bytes")
                  for each in ("10gbps", "10GBPS", "10gb/s", "10G", "10GB")),
                ("bw", "1,25GBps", "1.25GBps"), ("bw", "1,250MBps", "1.250MBps or 1250MBps"),
                ("bw", "1 250MBps", "separator"), ("bw", "0", "zero"), ("bw", "nan", "not a number"),
                ("bw", "1e999Gbps", "more than"), ("bw", "", "empty"),
                ("bw", "2us", "unknown unit"), ("bw", "1Gbps,2Gbps", "one value"), ("lat", "\u22122us", "negative"),
                ("speed", "2.4 GHz", "clock rate", "2.4Gf"), ("speed", "0Gf", "zero"), ("speed", "1,5e9", "1.5e9"),
                ("core", "0", "from 1"), ("bb_lat", "1us", "bb_bw"), ("loopback_bw", "-1GBps", "negative"),
                ("limiter_link", "inf", "not a number")):
            self.refused(cluster(**{name: value}), f"p.xml:4: {name}=", *phrases)

    def test_every_quantity_of_every_element_is_checked(self):
        text = EVERY_ELEMENT.read_text()
        quantities = list(re.finditer(r'(\w+)="(1Gf|\dGBps|1MBps|1us)"', text))
        self.assertGreater(len(quantities), 20)
        for found in quantities:
            line = text.count("\n", 0, text.index(">", found.start())) + 1
            self.refused(text[:found.start(2)] + "-" + text[found.start(2):], f"p.xml:{line}: {found[1]}=", "negative")

    def test_names_of_elements_and_attributes(self):
        for text, *phrases in (
                (cluster(bw=None, bandwith="1Gbps"), "'bandwith'", " bw "), (cluster(Cores=2), "mean 'core'"),
                (cluster(colour="red"), "it has: id prefix"),
                (cluster(lat=None), "does not carry attribute lat"),
                (cluster().replace("<cluster", "<clutser"), "mean 'cluster'"),
                (cluster(topology="FATTREE"), "mean 'FAT_TREE'"), (platform(HOSTS), "move it to a <zone>"),
                (platform('<actor host="a" function="f"/>'), "deployment"), (platform('<include file="x"/>'), "paste")):
            self.refused(text, "p.xml:4:", *phrases)
        self.refused(cluster().replace("<cluster", "cluster"), "p.xml:3:", "'cluster id=", "outside any tag")
        self.refused(zone(HOSTS + LINK + ROUTE.replace("link_ctn", "link")), "p.xml:8:", "it can hold: link_ctn")
        self.refused(platform(f"<config><prop id='k' value='v'>{HOSTS}</prop></config>"), "p.xml:4:", "prop")
        remark = self.write("remark.xml", cluster().replace("<cluster", "our lab <cluster"))
        self.assertIn("'our lab' stands outside any tag", self.mpiverse("run", "-platform", remark, program("ring")).stderr)
        self.refused(platform("", "3.32"), "p.xml:3:", "no host")
        self.refused(platform(cluster_element(), "2"), "p.xml:3:", "simgrid_update_xml")
        self.refused("<html/>", "p.xml:1:", "must be <platform>")

    def test_an_attribute_is_found_where_its_tag_ends(self):
        self.refused(cluster(bw="fast").replace('" ', '"\r\n '), "p.xml:10: bw=")

    def test_malformed_xml(self):
        text = cluster()
        for bad, *phrases in ((text[:-30], "p.xml:4:", "cut short"), (text[:-12], "cut short"), (" \n", "empty"),
                              (text.replace('"2us"', "“2us”"), "p.xml:4:", "curly quotes"), ("n0\nn1\n", "not XML"),
                              (text.replace("/>", ">"), "p.xml:5:", "close each"),
                              (text + "<platform/>", "p.xml:6:", "Extra content"), ("\n" + text, "very first"),
                              (text.replace('" bw', '"\u00a0bw'), "p.xml:4:", "non-breaking"),
                              (text.replace("<cluster", "<!-- a -- b --><cluster"), "p.xml:4:", "Double hyphen"),
                              (cluster(lat="2&micro;s"), "p.xml:4:", "'micro' not defined"),
                              (b"\x1f\x8b\x08\0\0\0\0\0", "compressed"), (b"\x7fELF\2\1\1\0\0\0", "compiled")):
            self.refused(bad, "p.xml", *phrases)

    def test_clusters(self):
        for changes, *phrases in (
                ({"radical": "3-0"}, "0-7,9"), ({"radical": "0..3"}, "0-7,9"), ({"radical": "0-3,2"}, "'n2' twice"),
                ({"bb_lat": "1us"}, "give bb_bw more than 0"),
                ({"topology": "TORUS"}, "needs topo_parameters"),
                ({"topology": "TORUS", "topo_parameters": "2,0"}, "above 0"),
                ({"topology": "TORUS", "topo_parameters": "2,3"}, "has 4 hosts", "needs 6"),
                ({"topology": "FAT_TREE", "topo_parameters": "2;2,2;1;1,1"}, "for each level"),
                ({"topology": "DRAGONFLY", "topo_parameters": "2,1;1,1;1,1;2"}, "2 groups", "routers")):
            self.refused(cluster(**changes), "p.xml:4:", *phrases)
        self.refused(platform(cluster_element() + "\n" + cluster_element(id="d", prefix="m")), "p.xml:5:", "one <zone")

    def test_names_and_routes(self):
        split = LINK.replace("/>", ' sharing_policy="SPLITDUPLEX"/>')
        back = ROUTE.replace('src="a" dst="b"', 'src="b" dst="a"')
        for body, *phrases in (
                (HOSTS + HOSTS, "p.xml:7:", "'a' is defined twice", "line 5"),
                (HOSTS + LINK + LINK, "p.xml:8:", "'wire'"),
                (HOSTS + LINK + ROUTE.replace("wire", "wrie"), "p.xml:8:", "no link 'wrie'", "mean 'wire'"),
                (HOSTS + LINK + ROUTE.replace('"b"', '"B"'), "p.xml:8:", "mean 'b'"),
                (HOSTS + LINK + ROUTE + back, "p.xml:9:", "from b to a", "line 8", "symmetrical"),
                (HOSTS + split + ROUTE, "p.xml:8:", "direction"),
                (HOSTS + '<route src="a" dst="b"/>', "p.xml:7:", "no link"),
                (HOSTS + cluster_element(), "p.xml:6:", "a <zone> of its own"),
                (HOSTS.replace("/>", ' pstate="1"/>'), "p.xml:5:", "from 0 to 0"),
                (HOSTS.replace("/>", ' coordinates="1 2"/>'), "p.xml:5:", "three numbers")):
            self.refused(zone(body), *phrases)
        self.refused(zone(HOSTS + LINK + ROUTE, "None"), "p.xml:8:", 'routing="Full"')
        self.refused(EVERY_ELEMENT.read_text().replace('gw_src="gate"', 'gw_src="door"'), "p.xml:29:",
                     "in the zone 'room'")

    def test_missing_routes_name_their_hosts(self):
        third = '<host id="c" speed="1Gf"/>' + LINK + ROUTE.replace('"b"', '"c"')
        for routing, body in (("Full", third + ROUTE.replace('"a"', '"c"')), ("Floyd", third), ("Dijkstra", third),
                              ("None", "")):
            self.refused(zone(HOSTS + body, routing), "p.xml: cannot send from b to a: no route", "add a <route>")

    def test_hosts_that_do_not_talk_need_no_route(self):
        self.write("p.xml", zone(HOSTS))
        self.assertEqual(len(self.report("run", "-platform", "p.xml", program("host_state"), "identity")["ranks"]), 2)

    def test_profiles(self):
        text = zone(HOSTS.replace("/>", ' speed_file="speed"/>', 1) + LINK + ROUTE)
        for lines, *phrases in (("0 1\n1 -1\n", "speed:2:", "share"), ("2 1\n1 1\n", "speed:2:", "sort"),
                                ("0,5 1\n", "speed:1:", "comma"), ("5 1\nPERIODICITY 2\n", "speed:2:", "shorter"),
                                ("0 1\nLOOPAFTER 1e-20\n", "speed:2:", "1ns or more")):
            self.write("speed", lines)
            self.refused(text, *phrases)

    def test_options(self):
        for setting, *phrases in (
                ("network/modle:CM02", "mean 'network/model'"), ("network/TCP-gamma:-1", "from 0"),
                ("smpi/bw-factor:0:0", "not '0'"), ("smpi/lat-factor:big:1", "BYTES:FACTOR"),
                ("surf/precision:0,1", "decimal point"),
                ("network/loopback-bw:0", "zero"), ("network/crosstraffic:maybe", "yes or no"),
                ("plugin:help", "manual"),
                ("smpi/IB-penalty-factors:1", "three numbers"), ("smpi/os:1", "BYTES:SECONDS"),
                ("smpi/bcast:fast", "binomial")):
            key, value = setting.split(":", 1)
            self.assert_refused(["run", f"--cfg={setting}", program("ring")], f"--cfg={key}", *phrases)
            self.refused(platform(f'<config><prop id="{key}" value="{value}"/></config>{cluster_element()}'),
                         f"p.xml:4: the option {key}", *phrases)

    def test_what_only_simgrid_finds_is_one_message_too(self):
        self.refused(zone(HOSTS, "Vivaldi"), "p.xml: cannot send from b to a", "add coordinates")
        self.assert_refused(["run", "--cfg=plugin:nonesuch", program("ring")], "plugin:nonesuch")
        self.assert_refused(["run", "--log=root.thres:loud", program("ring")], "--log", "loud")
        self.refused(zone(HOSTS + LINK.replace("/>", ' sharing_policy="WIFI"/>') + ROUTE), "from b to a", "WIFI")
        self.assert_refused(["run", "--cfg=network/maxmin-selective-update:no", program("ring")], "selective update")

    def test_no_mutation_ends_in_an_abort(self):
        chance = random.Random(1)
        texts = [path.read_text() for path in [EVERY_ELEMENT] * 4 + sorted((SOURCE / "sim/platforms").glob("*.xml"))]
        for _ in range(120):
            text = chance.choice(texts)
            values = list(re.finditer(r'="([^"]*)"', text))[1:]
            found = chance.choice(values)
            value = chance.choice(["", "0", "-1", "1e30", "x", chance.choice(values)[1], chance.choice(values)[1]])
            line = chance.choice(text.splitlines(keepends=True))
            mutant = chance.choice([text[:found.start(1)] + value + text[found.end(1):]] * 2 +
                                   [text.replace(line, "", 1), text.replace(line, 2 * line, 1)])
            self.write("p.xml", mutant)
            done = self.mpiverse("run", "-n", 8, "-platform", "p.xml", program("ring"), status=None)
            lines = [line for line in done.stderr.splitlines() if not line.startswith("mpiverse: warning: ")]
            self.assertIn(done.returncode, (0, 2), mutant + done.stderr)
            self.assertRegex("\n".join(lines), r"\Ampiverse: (8 ranks finished|error: .*p\.xml).*\Z", mutant)


class Entities(Platforms):
    @staticmethod
    def declaring(declarations, body):
        return f"<!DOCTYPE platform [{declarations}]>\n<platform version='4.1'>{body}</platform>"

    def test_internal_entities_are_expanded(self):
        declarations = f"<!ENTITY rate '10 Gb/s'><!ENTITY rack '{cluster_element(bw='&rate;')}'>"
        self.assert_alike(cluster(), [self.declaring(declarations, "&rack;"),
                                      self.declaring("<!ATTLIST cluster lat CDATA '2us'>", cluster_element(lat=None))])

    def test_nothing_outside_the_file_is_opened(self):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            os.mkfifo(self.folder / "pipe")  # whoever opens it waits for ever
            self.write("rack.xml", cluster_element())
            for place in (f"http://127.0.0.1:{listener.getsockname()[1]}/x", f"file://{self.folder}/pipe", "pipe",
                          "rack.xml"):
                self.assert_alike(cluster(), [cluster().replace("https://simgrid.org/simgrid.dtd", place),
                                              self.declaring(f"<!ENTITY unused SYSTEM '{place}'>", cluster_element())])
                self.refused(self.declaring(f"<!ENTITY e SYSTEM '{place}'>", "&e;"), place, "external entity")
                self.refused(self.declaring(f"<!ENTITY e SYSTEM '{place}'>", cluster_element(bw="&e;")),
                             "external entity")
                self.refused(self.declaring(f"<!ENTITY % e SYSTEM '{place}'>%e;", cluster_element()), "external entity")
                self.refused(platform(f'<xi:include xmlns:xi="http://www.w3.org/2001/XInclude" href="{place}"/>'),
                             "not supported")
            self.assertEqual(select.select([listener], [], [], 0)[0], [])

    def test_expansion_is_bounded(self):
        for seed in ("", "ha", "<prop/>"):
            levels = f"<!ENTITY e0 '{seed}'>" + "".join(f"<!ENTITY e{i + 1} '{10 * f'&e{i};'}'>" for i in range(12))
            self.refused(self.declaring(levels, "&e12;"), "p.xml:2:", "entities")
            self.refused(self.declaring(levels.replace("<prop/>", "x"), cluster_element(id="&e12;")), "p.xml:2:",
                         "entities")
        self.refused(self.declaring(f"<!ENTITY e '{'x' * 100000}'>", 100000 * "&e;"), "entities")
        self.refused(self.declaring("<!ENTITY a '&b;'><!ENTITY b '&a;'>", "&a;"), "entities")


class Sizes(Platforms):
    def test_limits(self):
        self.refused(cluster(radical="0-2000000000"), "p.xml:4:", "limit of 2000000")
        self.refused(cluster(topology="FAT_TREE", topo_parameters="2;2,2;9999,9999;9,9"), "p.xml:4:", "20000000 links")
        self.refused(cluster(prefix="n" * 300), "p.xml:4:", "limit of 255")
        self.refused(platform(100000 * "<zone>"), "p.xml:4:", "depth")
        self.refused(zone("".join(f'<host id="h{i}" speed="1Gf"/>' for i in range(20001))), "p.xml:4:", "20000",
                     "DijkstraCache")

    def test_idle_hosts_of_a_large_cluster_change_nothing(self):
        self.write("hosts", "n3\nn1\n")
        self.assertEqual(self.seconds(cluster(radical="0-999999", bb_bw="1Gbps"), "-hostfile", "hosts"),
                         self.seconds(cluster(bb_bw="1Gbps"), "-hostfile", "hosts"))

    def test_many_hosts_that_are_written_out(self):
        def star(hosts):
            return zone('<router id="switch"/>' + "".join(
                f'<host id="h{i}" speed="1Gf"/><link id="l{i}" bandwidth="1Gbps" latency="1us"/>'
                f'<route src="h{i}" dst="switch"><link_ctn id="l{i}"/></route>\n' for i in range(hosts)), "Floyd")

        self.assert_alike(star(2), [star(2500)])
        self.assertIn("gets DijkstraCache", self.printed.stderr)
