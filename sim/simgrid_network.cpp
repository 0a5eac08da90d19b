// The only code that sees SimGrid, in C++ because SimGrid throws.
//
// SimGrid's own actors are not used: the ranks run on the host's stacks, and their flows and computations are started
// from outside the simulation loop, as a scheduler of task graphs starts them.
#include "sim/network.h"

#include <simgrid/s4u.hpp>
#include <simgrid/version.h>
#include <xbt/config.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace {

namespace s4u = simgrid::s4u;

// A factor that depends on the size of a flow. SimGrid writes it as one number or as "SIZE:FACTOR;...", where each
// factor holds above its size, and offers no public way to evaluate it.
class Factor {
  public:
    explicit Factor(double constant) : least(constant) {
    }

    explicit Factor(const std::string &text) {
        std::istringstream steps(text);
        for (std::string step; std::getline(steps, step, ';');) {
            if (size_t colon = step.find(':'); colon != std::string::npos)
                above[std::stod(step)] = std::stod(step.substr(colon + 1));
            else if (!step.empty())
                least = std::stod(step);
        }
    }

    double at(double bytes) const {
        auto next = above.lower_bound(bytes);
        return next == above.begin() ? least : std::prev(next)->second;
    }

  private:
    double least = 1;
    std::map<double, double> above;
};

struct Model {
    Factor latency, bandwidth;
    double window, cross_traffic, queued_bytes, precision;
    bool is_constant;
};

struct Platform {
    s4u::Engine *engine = nullptr;
    std::vector<s4u::Host *> hosts;
    std::vector<mv_disk> disks;
    std::vector<s4u::Activity *> finished, cancelled; // each holds a reference
    // Engine::run_until returns as soon as this set has a member; nothing else makes it stop at a completion.
    std::set<s4u::Activity *> interruption;
    std::vector<s4u::Link *> route; // that is being visited
    std::multimap<const s4u::Link *, void *> marks;
    std::optional<Model> model; // read from the options when it is first needed
    std::string error;
};

Platform &platform() {
    static auto *state = new Platform;
    return *state;
}

template <typename Action> const char *guarded(Action action) {
    try {
        action();
        return nullptr;
    } catch (const std::exception &error) {
        platform().error = error.what();
        return platform().error.c_str();
    }
}

void on_completion(const s4u::Activity &activity) {
    auto *finished = const_cast<s4u::Activity *>(&activity);
    if (finished->get_data<mv_activity>() == nullptr) // it has been cancelled
        return;
    platform().finished.push_back(finished);
    if (platform().interruption.empty())
        platform().interruption.insert(finished);
}

const char *start(const char *const *options) {
    return guarded([options] {
        static std::vector<char *> arguments = {const_cast<char *>("mpiverse")};
        for (const char *const *option = options; *option != nullptr; option++)
            arguments.push_back(strdup(*option));
        int count = static_cast<int>(arguments.size());
        arguments.push_back(nullptr);
        platform().engine = new s4u::Engine(&count, arguments.data());
#if SIMGRID_VERSION < 33300
        s4u::Activity::on_completion_cb(on_completion);
#else
        s4u::Comm::on_completion_cb(on_completion);
        s4u::Exec::on_completion_cb(on_completion);
        s4u::Io::on_completion_cb(on_completion);
#endif
    });
}

const char *configure(const char *key, const char *value) {
    platform().model.reset();
    return guarded([key, value] { simgrid::config::set_as_string(key, value); });
}

const char *load(const char *path, const char *const *names) {
    return guarded([path, names] {
        platform().engine->load_platform(path);
        platform().engine->seal_platform();
        std::unordered_map<std::string_view, s4u::Host *> named; // host_by_name searches every zone
        for (s4u::Host *host : platform().engine->get_all_hosts())
            named.emplace(host->get_name(), host);
        for (const char *const *name = names; *name != nullptr; name++) {
            auto found = named.find(*name);
            platform().hosts.push_back(found != named.end() ? found->second : platform().engine->host_by_name(*name));
        }
        for (size_t host = 0; host < platform().hosts.size(); host++)
            for (const s4u::Disk *disk : platform().hosts[host]->get_disks())
                platform().disks.push_back({static_cast<int>(host), disk->get_property("mount"),
                                            disk->get_read_bandwidth(), disk->get_write_bandwidth(), disk});
    });
}

void flush() {
    fflush(nullptr);
}

double speed(int host) {
    return platform().hosts[host]->get_speed();
}

int cores(int host) {
    return platform().hosts[host]->get_core_count();
}

const char *property(int host, const char *name) {
    return platform().hosts[host]->get_property(name);
}

bool is_before(double limit) {
    return s4u::Engine::get_clock() < limit * (1 - 1e-15);
}

// SimGrid takes cancelled activities off their links, and lets go of them, only after the next step of its loop. That
// step must therefore take no time.
void clear_cancelled() {
    Platform &state = platform();
    state.engine->run_until(s4u::Engine::get_clock());
    for (s4u::Activity *cancelled : state.cancelled)
        intrusive_ptr_release(cancelled);
    state.cancelled.clear();
}

// Runs until something finishes or the clock reaches `limit`, which may be infinite. run_until gives up 10
// microseconds short of its limit, hence the loop.
void run_until(double limit) {
    Platform &state = platform();
    if (!state.cancelled.empty() && is_before(limit))
        clear_cancelled();
    state.engine->track_vetoed_activities(&state.interruption);
    if (std::isinf(limit) && state.finished.empty())
        state.engine->run();
    while (!std::isinf(limit) && state.finished.empty() && is_before(limit))
        state.engine->run_until(limit);
    state.engine->track_vetoed_activities(nullptr);
    state.interruption.clear();
}

void follow(s4u::Activity *started, mv_activity *activity) {
    activity->handle = started;
    started->set_data(activity);
    intrusive_ptr_add_ref(started);
}

const char *start_flow(double now, int source, int destination, double bytes, mv_activity *activity) {
    return guarded([=] {
        s4u::Host *from = platform().hosts[source], *to = platform().hosts[destination];
        run_until(now);
        follow(s4u::Comm::sendto_async(from, to, static_cast<uint64_t>(bytes)).get(), activity);
    });
}

const char *start_computation(double now, int host, double flops, mv_activity *activity) {
    return guarded([=] {
        run_until(now);
        s4u::ExecPtr execution = s4u::Exec::init()->set_flops_amount(flops)->set_host(platform().hosts[host]);
        if (execution->get_state() != s4u::Activity::State::STARTED)
            execution->start();
        follow(execution.get(), activity);
    });
}

const mv_disk *disks(int *count) {
    *count = static_cast<int>(platform().disks.size());
    return platform().disks.data();
}

const char *start_disk_work(double now, const mv_disk *disk, bool writes, double bytes, mv_activity *activity) {
    return guarded([=] {
        const auto *own = static_cast<const s4u::Disk *>(disk->handle);
        auto size = static_cast<sg_size_t>(bytes);
        run_until(now);
        follow((writes ? own->write_async(size) : own->read_async(size)).get(), activity);
    });
}

const char *cancel(double now, mv_activity *activity) {
    return guarded([=] {
        auto *unwanted = static_cast<s4u::Activity *>(activity->handle);
        run_until(now);
        unwanted->set_data(nullptr);
        if (unwanted->get_state() == s4u::Activity::State::STARTED) {
            unwanted->cancel();
            platform().cancelled.push_back(unwanted);
        }
    });
}

bool mark_link(const char *name, void *mark) {
    auto mark_named = [mark](const std::string &whole) {
        const s4u::Link *link = s4u::Link::by_name_or_null(whole);
        if (link != nullptr)
            platform().marks.emplace(link, mark);
        return link != nullptr;
    };
    return mark_named(name) || (mark_named(std::string(name) + "_UP") && mark_named(std::string(name) + "_DOWN"));
}

// With cross traffic, SimGrid's flows use the way back as well.
const char *visit_marks(int source, int destination, mv_mark_visitor *visit, void *context) {
    return guarded([=] {
        Platform &state = platform();
        std::vector<s4u::Link *> links;
        state.hosts[source]->route_to(state.hosts[destination], links, nullptr);
        if (simgrid::config::get_value<bool>("network/crosstraffic"))
            state.hosts[destination]->route_to(state.hosts[source], links, nullptr);
        for (const s4u::Link *link : links)
            for (auto [mark, end] = state.marks.equal_range(link); mark != end; ++mark)
                visit(mark->second, context);
    });
}

const char *visit_route(int source, int destination, mv_link_visitor *visit, void *context, double *latency) {
    return guarded([=] {
        std::vector<s4u::Link *> &links = platform().route;
        links.clear();
        *latency = 0;
        platform().hosts[source]->route_to(platform().hosts[destination], links, latency);
        for (const s4u::Link *link : links) {
            mv_network_link described = {link->get_cname(), link->get_bandwidth(), link->get_latency(),
                                         link->get_sharing_policy() != s4u::Link::SharingPolicy::FATPIPE};
            visit(&described, context);
        }
    });
}

Model read_model() {
    using simgrid::config::get_value;
    const std::string &name = get_value<std::string>("network/model");
    auto factor = [&]([[maybe_unused]] const char *of_smpi, const char *general) {
#if SIMGRID_VERSION < 33300
        return name == "SMPI" || name == "IB" ? Factor(get_value<std::string>(of_smpi))
                                              : Factor(get_value<double>(general));
#else
        return Factor(get_value<std::string>(general));
#endif
    };
    return {factor("smpi/lat-factor", "network/latency-factor"),
            factor("smpi/bw-factor", "network/bandwidth-factor"),
            get_value<double>("network/TCP-gamma"),
            get_value<bool>("network/crosstraffic") ? 0.05 : 0,
            get_value<double>("network/weight-S"),
            get_value<double>(SIMGRID_VERSION < 33300 ? "surf/precision" : "precision/timing"),
            name == "Constant"};
}

const char *flow_rules(double bytes, mv_flow_rules *rules) {
    return guarded([=] {
        std::optional<Model> &known = platform().model;
        const Model &model = known ? *known : known.emplace(read_model());
        if (!(model.bandwidth.at(bytes) > 0))
            throw std::invalid_argument("a bandwidth factor must be above 0");
        *rules = {model.latency.at(bytes), model.bandwidth.at(bytes), model.window,     model.cross_traffic,
                  model.queued_bytes,      model.precision,           model.is_constant};
    });
}

const char *advance(double *now, double limit) {
    return guarded([=] {
        Platform &state = platform();
        run_until(limit);
        if (state.finished.empty() && std::isinf(limit))
            throw std::runtime_error("a host or a link in use has no capacity left, which is not modelled");
        *now = state.finished.empty() ? limit : std::max(*now, s4u::Engine::get_clock());
        for (s4u::Activity *finished : state.finished) {
            auto *activity = finished->get_data<mv_activity>();
            intrusive_ptr_release(finished);
            if (activity != nullptr)
                activity->finished(activity);
        }
        state.finished.clear();
    });
}

} // namespace

extern "C" __attribute__((visibility("default"))) const mv_network mv_simgrid_network = {
    start,     configure,   load,        flush,      speed,   cores, start_flow,      start_computation, cancel,
    mark_link, visit_marks, visit_route, flow_rules, advance, disks, start_disk_work, property};
