#include "sim/platform.h"

#include "base/text.h"
#include "host/files/descriptors.h"
#include "host/host.h"
#include "host/images.h"
#include "runtime/job.h"
#include "runtime/reply.h"
#include "sim/plain_cluster.h"
#include "wire/fitted.h"
#include "wire/routes.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static struct {
    mv_network network;
    const char *const *host_names;
    int log; /* a file in memory that SimGrid's messages go to */
    int kept_streams[2];
    const char *option;             /* that is being set */
    int source, destination;        /* of a flow that is being started; otherwise -1 */
    MV_ARRAY(const char *) islands; /* of each host; none if all are on one */
    bool shows_log, is_advancing;
} platform = {.source = -1};

/* SimGrid prints pages of help beside an error. */
static void mute(void) {
    int nowhere = open("/dev/null", O_WRONLY);
    for (int i = 0; i < 2; i++) {
        platform.kept_streams[i] = dup(STDOUT_FILENO + i);
        dup2(nowhere, STDOUT_FILENO + i);
    }
    close(nowhere);
}

static void unmute(void) {
    platform.network.flush();
    for (int i = 0; i < 2; i++) {
        dup2(platform.kept_streams[i], STDOUT_FILENO + i);
        close(platform.kept_streams[i]);
    }
}

static char *read_log(void) {
    enum { MOST = 4096 };
    char *text = mv_alloc_zeroed(MOST + 1);
    platform.network.flush();
    if (pread(platform.log, text, MOST, 0) < 0)
        text[0] = '\0';
    return text;
}

/* SimGrid's words about a route are meant for those who program with it. */
static const char *in_own_words(const char *reason) {
    static const char *const meanings[][2] = {
        {"No route", MV_NO_ROUTE},
        {"no connecting path", MV_NO_ROUTE},
        {"Empty zone", MV_NO_ROUTE},
        {"no gateway", MV_NO_ROUTE},
        {"Bad gateway", MV_NO_ROUTE},
        {"WIFI link", "the route has a WIFI link, which needs network/model:ns-3; or make it a wired one"},
        {"coordinates of Netzone",
         "a Vivaldi zone cannot route between zones; give it routing=\"Full\" and <zoneRoute>s"},
        {"Vivaldi coordinates", "in a Vivaldi zone each host needs coordinates; add coordinates=\"X Y Z\""},
        {"it has crashed", "SimGrid has crashed on the route; check its gateways, and that it has no WIFI link"},
    };
    for (size_t i = 0; i < MV_COUNT_OF(meanings); i++)
        if (strstr(reason, meanings[i][0]))
            return meanings[i][1];
    return reason;
}

/* A file server is on that of the first host. */
static const char *island_of(int host) {
    return platform.islands.items[host < platform.islands.count ? host : 0];
}

static bool are_apart(int source, int destination) {
    return platform.islands.count > 0 && strcmp(island_of(source), island_of(destination)) != 0;
}

/* NULL unless the host's zone takes no <route>, and lacks what it does take. */
static const char *lack_of(int host) {
    for (mv_field field = {0}; mv_job_next("lack", &field);) {
        char *text;
        if (strtol(field.value, &text, 10) == host)
            return text + 1;
    }
    return NULL;
}

static const char *why_no_way(const char *reason) {
    const char *meaning = in_own_words(reason), *here = lack_of(platform.source),
               *there = lack_of(platform.destination);
    if (are_apart(platform.source, platform.destination) || strcmp(meaning, MV_NO_ROUTE) != 0 || (!here && !there))
        return meaning;
    if (here && there && strcmp(here, there) == 0)
        return mv_format("no route connects them; %s", here);
    return mv_format("%s; also, %s", meaning, here ? here : there);
}

static const char *options_in_force(void) {
    mv_text options = {0};
    for (mv_field field = {0}; mv_job_next("cfg", &field);)
        mv_text_add(&options, " %.80s", field.value);
    return options.bytes;
}

_Noreturn static void fail(const char *reason) {
    const char *name = mv_job_text("platform-name");
    const char *cause = mv_format("%.*s", (int)strcspn(reason, "\n"), reason);
    if (platform.option)
        mv_reply_bad_input("SimGrid refuses the option %s: %s", platform.option, cause);
    if (platform.source >= 0)
        mv_reply_bad_input("%s: cannot send from %s to %s: %s", name, platform.host_names[platform.source],
                           platform.host_names[platform.destination], why_no_way(cause));
    const char *copy = strstr(cause, mv_job_text("platform")); /* the file that SimGrid has read */
    if (copy)
        mv_reply_bad_input("%s%s", name, copy + strlen(mv_job_text("platform")));
    mv_reply_bad_input("%s: SimGrid cannot simulate it with the options%s: %s", name, options_in_force(), cause);
}

/* Until platform.source is -1 again, a failure is one of this route. */
static void begin_route(int source, int destination) {
    platform.source = source;
    platform.destination = destination;
    if (are_apart(source, destination))
        fail(MV_NO_ROUTE);
}

static void require(const char *error) {
    if (error)
        fail(error);
}

void mv_platform_fault(int signal) {
    if (platform.host_names && platform.source < 0 && !platform.is_advancing)
        mv_die("the simulator has crashed (%s); the program may have written through a stray pointer",
               sigdescr_np(signal));
    char *log = read_log(), *critical = strstr(log, "CRITICAL ");
    bool has_reason = critical && !strstr(critical, "The Impossible Did Happen");
    fail(has_reason ? critical + strlen("CRITICAL ") : mv_format("it has crashed (%s)", sigdescr_np(signal)));
}

static void start_simgrid(void) {
    /* In a namespace of its own, SimGrid shares neither runtime with the program, which may have replaced operator new.
     * valgrind cannot follow a second C library, and in the first, MV_REAL must find SimGrid's C++ runtime. */
    const char *path = mv_job_text("simgrid-plugin");
    void *plugin =
        mv_image_named("vgpreload") ? dlopen(path, RTLD_LAZY | RTLD_GLOBAL) : dlmopen(LM_ID_NEWLM, path, RTLD_LAZY);
    const mv_network *network = plugin ? dlsym(plugin, MV_NETWORK_SYMBOL) : NULL;
    if (!network)
        mv_die("cannot load SimGrid: %s", dlerror());
    platform.network = *network;
    platform.log = mv_keep_descriptor(memfd_create("simgrid-log", 0));
    MV_ARRAY(const char *) options = {0};
    platform.shows_log = mv_job_text("log") != NULL;
    MV_PUSH(options, mv_format("--log=root.app:file:/proc/self/fd/%d", platform.log));
    MV_PUSH(options, "--log=root.fmt:%p%e%m%n");
    MV_PUSH(options, "--log=root.thres:warning");
    MV_PUSH(options, "--log=no_loc");
    for (mv_field field = {0}; mv_job_next("log", &field);)
        MV_PUSH(options, field.value);
    MV_PUSH(options, NULL);
    mv_host_catch_faults();
    mute();
    platform.option = platform.shows_log ? "--log" : NULL;
    require(platform.network.start(options.items));
    platform.option = NULL;
    signal(SIGINT, SIG_DFL);
    mv_host_catch_faults();
}

void mv_platform_show_log(void) {
    char block[4096];
    if (platform.shows_log)
        platform.network.flush();
    for (ssize_t got; platform.shows_log && (got = read(platform.log, block, sizeof block)) > 0;)
        fwrite(block, 1, (size_t)got, stderr);
}

/* The names in the default cluster. */
static const char *const *numbered_hosts(void) {
    int count = mv_job_host_count();
    const char **names = MV_NEW_ARRAY(const char *, count + 1);
    for (int i = 0; i < count; i++)
        names[i] = mv_format("n%d", i);
    return names;
}

static const char *const *with_file_servers(const char *const *host_names) {
    MV_ARRAY(const char *) names = {0};
    for (const char *const *name = host_names; *name; name++)
        MV_PUSH(names, *name);
    for (mv_field field = {0}; mv_job_next("file-server", &field);)
        MV_PUSH(names, field.value);
    MV_PUSH(names, NULL);
    return names.items;
}

void mv_platform_configure(const char *key, const char *value) {
    platform.option = mv_format("%s:%s", key, value);
    require(platform.network.configure(key, value));
    platform.option = NULL;
}

/* SimGrid stays muted until pass_on_warnings. */
static void load_into_simgrid(const char *const *names) {
    start_simgrid();
    for (mv_field field = {0}; mv_job_next("cfg", &field);) {
        int key_length = (int)strcspn(field.value, ":");
        const char *value = field.value + key_length + 1;
        if (strcmp(value, MV_FITTED) != 0 || !mv_job_text("fitted-piece"))
            mv_platform_configure(mv_format("%.*s", key_length, field.value), value);
    }
    names = mv_job_text("plain-cluster")    ? (const char *const[]){NULL}
            : mv_job_text("numbered-hosts") ? numbered_hosts()
                                            : names;
    require(platform.network.load(mv_job_text("platform"), names));
}

static void pass_on_warnings(void) {
    unmute();
    for (char *rest = read_log(), *line; (line = strsep(&rest, "\n"));)
        if (strncmp(line, "WARNING ", strlen("WARNING ")) == 0)
            mv_reply("warning", "SimGrid: %s", line + strlen("WARNING "));
}

/* What mpiverse's own model takes from SimGrid's, when no option has changed that. */
static const char *usual_flow_rules(double bytes, mv_flow_rules *rules) {
    (void)bytes;
    *rules = (mv_flow_rules){.latency_factor = 1, .bandwidth_factor = 1, .window = 4 << 20, .precision = 1e-9};
    return NULL;
}

void mv_platform_load(const char *const *host_names, void (*adjust)(const char *const *host_names)) {
    bool needs_simgrid = mv_job_text("simgrid-plugin") != NULL;
    const char *const *names = mv_job_text("file-server") ? with_file_servers(host_names) : host_names;
    if (needs_simgrid) {
        load_into_simgrid(names);
    } else {
        platform.network.flow_rules = usual_flow_rules;
        signal(SIGINT, SIG_DFL);
        mv_host_catch_faults();
    }
    platform.host_names = names;
    if (mv_job_text("plain-cluster"))
        mv_plain_cluster_load(&platform.network, mv_job_text("numbered-hosts") ? NULL : host_names);
    for (mv_field field = {0}; mv_job_next("island", &field);)
        MV_PUSH(platform.islands, field.value);
    adjust(host_names);
    if (needs_simgrid)
        pass_on_warnings();
    mv_reply_send();
}

double mv_platform_speed(int host) {
    return platform.network.speed(host);
}

int mv_platform_cores(int host) {
    return platform.network.cores(host);
}

const char *mv_platform_property(int host, const char *name) {
    return platform.network.property(host, name);
}

const mv_disk *mv_platform_disks(int *count) {
    return platform.network.disks(count);
}

static void require_modelled(const char *error) {
    if (!error)
        return;
    if (!strstr(error, "not modelled"))
        fail(error);
    mv_reply_finding(mv_finding_new(MV_UNSUPPORTED, "%s", error));
    mv_reply_finish();
}

bool mv_platform_mark_link(const char *name, void *mark) {
    return platform.network.mark_link(name, mark);
}

void mv_platform_visit_marks(int source, int destination, mv_mark_visitor *visit, void *context) {
    begin_route(source, destination);
    require(platform.network.visit_marks(source, destination, visit, context));
    platform.source = -1;
}

double mv_platform_visit_route(int source, int destination, mv_link_visitor *visit, void *context) {
    double latency = 0;
    begin_route(source, destination);
    require(platform.network.visit_route(source, destination, visit, context, &latency));
    platform.source = -1;
    return latency;
}

void mv_platform_refuse_route(int source, int destination) {
    begin_route(source, destination);
    fail(MV_NO_ROUTE);
}

mv_flow_rules mv_platform_flow_rules(double bytes) {
    mv_flow_rules rules;
    require(platform.network.flow_rules(bytes, &rules));
    return rules;
}

void mv_platform_flow_alone(double bytes, double latency, double bandwidth, double *delay, double *rate) {
    mv_flow_rules rules = mv_platform_flow_rules(bytes);
    *delay = rules.latency_factor * (rules.is_constant ? 1 : latency);
    *rate = rules.is_constant ? INFINITY : rules.bandwidth_factor * mv_within_window(&rules, latency, bandwidth);
}

double mv_platform_efficiency(double bytes) {
    return mv_platform_flow_rules(bytes).bandwidth_factor;
}

double mv_platform_cross_traffic(void) {
    return mv_platform_flow_rules(0).cross_traffic;
}

void mv_platform_start_flow(double now, int source, int destination, double bytes, mv_activity *activity) {
    begin_route(source, destination);
    require(platform.network.start_flow(now, source, destination, bytes, activity));
    platform.source = -1;
}

void mv_platform_start_computation(double now, int host, double flops, mv_activity *activity) {
    require(platform.network.start_computation(now, host, flops, activity));
}

void mv_platform_start_disk_work(double now, const mv_disk *disk, bool writes, double bytes, mv_activity *activity) {
    require(platform.network.start_disk_work(now, disk, writes, bytes, activity));
}

void mv_platform_cancel(double now, mv_activity *activity) {
    require(platform.network.cancel(now, activity));
}

void mv_platform_advance(double *now, double limit) {
    platform.is_advancing = true;
    require_modelled(platform.network.advance(now, limit));
    platform.is_advancing = false;
}
