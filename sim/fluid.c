/* Each flow or computation is a task with work left, which goes at the rate that sim/sharing.h gives it; its
 * end moves whenever that rate changes. A flow first waits for its latency, and only then takes bandwidth.
 * A fat pipe is no resource, only a bound on each flow. */
#include "sim/fluid.h"

#include "sim/costs.h"
#include "sim/platform.h"
#include "sim/sharing.h"
#include "sim/warming.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ROUTES_KEPT = 1 << 20 };

/* Seconds. It only joins what rounding has parted: a small message takes less than SMPI's nanosecond on a fast link. */
static const double PRECISION = 1e-14;

typedef struct gate {
    int passing;
    mv_list queue;
} gate;

typedef struct fluid_link {
    gate gates[MV_COURSE_LANES];
    bool is_shared;
    double busy, busy_until; /* the latter of a fat pipe */
    mv_resource resource;
    const char *name;
} fluid_link;

/* Reads and writes together go no faster than the faster of the two alone. */
typedef struct fluid_disk {
    mv_resource reading, writing, both;
} fluid_disk;

typedef struct task {
    mv_activity *activity;
    uint64_t number;
    double work, since; /* so much was left at that time */
    bool is_latent, is_queued;
    int seats;
    gate *gate; /* NULL if it need not take turns */
    mv_link in_queue;
    double end;     /* of its latency, and then of its work */
    mv_alarm alarm; /* for that, or earlier */
    mv_consumer consumer;
    mv_use uses[];
} task;

typedef struct ending {
    uint64_t number;
    mv_activity *activity;
} ending;

static MV_ARRAY(fluid_link *) all_links;

static void *new_link(const mv_network_link *link) {
    fluid_link *made =
        mv_copy(&(fluid_link){.resource.capacity = link->bandwidth, .name = link->name, .is_shared = link->is_shared},
                sizeof *made);
    MV_PUSH(all_links, made);
    return made;
}

static struct {
    double now;
    uint64_t started;
    bool notes_loads;
    mv_routes routes;
    mv_map processors; /* by host */
    mv_map disks;      /* by address */
    MV_ARRAY(ending) finished;
    mv_agenda agenda;
} fluid = {.routes.new_link = new_link};

/* On a crowded link an end moves again and again. So the alarm is left early, and is put right when it comes up. */
static void set_end(task *timed, double end) {
    timed->end = end;
    if (!mv_alarm_is_set(&timed->alarm))
        mv_agenda_set(&fluid.agenda, &timed->alarm, end);
    else if (end < timed->alarm.time)
        mv_agenda_set(&fluid.agenda, &timed->alarm, (fluid.now + end) / 2);
}

/* NULL if there is none. */
static task *first_to_end(void) {
    for (mv_alarm *first; (first = mv_agenda_first(&fluid.agenda));) {
        task *timed = MV_CONTAINER(first, task, alarm);
        if (first->time >= timed->end)
            return timed;
        mv_agenda_set(&fluid.agenda, first, timed->end);
    }
    return NULL;
}

static void set_rate(mv_consumer *consumer, double rate) {
    task *paced = MV_CONTAINER(consumer, task, consumer);
    paced->work = MV_MAX(paced->work - consumer->rate * (fluid.now - paced->since), 0);
    paced->since = fluid.now;
    set_end(paced, fluid.now + paced->work / rate);
}

static void begin_work(task *ready) {
    ready->is_latent = false;
    ready->is_queued = ready->gate && ready->gate->passing >= ready->seats;
    if (ready->is_queued) {
        mv_list_append(&ready->gate->queue, &ready->in_queue);
        return;
    }
    if (ready->gate)
        ready->gate->passing++;
    if (ready->consumer.use_count > 0)
        mv_sharing_join(&ready->consumer);
    else
        set_rate(&ready->consumer, ready->consumer.bound);
}

static void end_work(task *working) {
    if (working->consumer.use_count > 0)
        mv_sharing_leave(&working->consumer);
    if (!working->gate)
        return;
    mv_link *next = working->gate->queue.first;
    working->gate->passing--;
    if (next) {
        mv_list_remove(&working->gate->queue, next);
        begin_work(MV_CONTAINER(next, task, in_queue));
    }
}

static task *new_task(mv_activity *activity, double work, int most_uses) {
    task *made = mv_alloc(offsetof(task, uses[most_uses]));
    *made = (task){.activity = activity, .number = fluid.started++, .work = work, .consumer.uses = made->uses};
    activity->handle = made;
    return made;
}

static void add_use(task *user, mv_resource *resource, double weight) {
    user->uses[user->consumer.use_count++] = (mv_use){.resource = resource, .weight = weight};
}

static void note_load(fluid_link *link, double start, double seconds) {
    link->busy += link->is_shared ? seconds : MV_MAX(start + seconds - MV_MAX(link->busy_until, start), 0);
    link->busy_until = MV_MAX(link->busy_until, start + seconds);
}

void mv_fluid_note_loads(void) {
    fluid.notes_loads = true;
}

const char *mv_fluid_busiest(double *seconds) {
    const char *name = NULL;
    *seconds = 0;
    for (int i = 0; i < all_links.count; i++) {
        fluid_link *link = all_links.items[i];
        if (link->busy > *seconds * (1 + 1e-9)) {
            name = link->name;
            *seconds = link->busy;
        }
        link->busy = 0;
    }
    return name;
}

void mv_fluid_start_flow(double now, const mv_haul *haul, mv_activity *activity) {
    mv_routes_trim(&fluid.routes, MOST_ROUTES_KEPT);
    mv_course course = mv_course_of(&fluid.routes, haul);
    task *flow = new_task(activity, course.work, course.count);
    for (const mv_hop *hop = course.hops; hop < course.hops + course.count; hop++) {
        fluid_link *link = hop->link;
        if (fluid.notes_loads)
            note_load(link, now + course.delay, course.work * hop->weight / link->resource.capacity);
        if (hop->is_shared && course.seats > 0 && !flow->gate && hop >= course.hops + course.gate)
            flow->gate = &link->gates[course.lane];
        if (hop->is_shared)
            add_use(flow, &link->resource, hop->weight);
        else
            course.bound = MV_MIN(course.bound, link->resource.capacity / hop->weight);
    }
    flow->consumer.bound = course.bound;
    flow->consumer.share = course.share;
    flow->seats = course.seats;
    flow->is_latent = true;
    fluid.now = now;
    if (course.delay > 0)
        set_end(flow, now + course.delay);
    else
        begin_work(flow);
}

void mv_fluid_start_computation(double now, int host, double flops, mv_activity *activity) {
    double speed = mv_platform_speed(host);
    mv_resource *processor = mv_map_get(&fluid.processors, (uint64_t)host);
    if (!processor) {
        processor = mv_copy(&(mv_resource){.capacity = speed * mv_platform_cores(host)}, sizeof *processor);
        mv_map_put(&fluid.processors, (uint64_t)host, processor);
    }
    task *computation = new_task(activity, flops, 1);
    add_use(computation, processor, 1);
    computation->consumer.share = 1;
    computation->consumer.bound = speed;
    fluid.now = now;
    begin_work(computation);
}

void mv_fluid_start_disk_work(double now, const mv_disk *disk, bool writes, double bytes, mv_activity *activity) {
    fluid_disk *own = mv_map_get(&fluid.disks, (uintptr_t)disk);
    if (!own) {
        own = MV_NEW(fluid_disk);
        own->reading.capacity = disk->read_bandwidth;
        own->writing.capacity = disk->write_bandwidth;
        own->both.capacity = MV_MAX(disk->read_bandwidth, disk->write_bandwidth);
        mv_map_put(&fluid.disks, (uintptr_t)disk, own);
    }
    task *work = new_task(activity, bytes, 2);
    add_use(work, writes ? &own->writing : &own->reading, 1);
    add_use(work, &own->both, 1);
    work->consumer.share = 1;
    work->consumer.bound = own->both.capacity;
    fluid.now = now;
    begin_work(work);
}

void mv_fluid_cancel(double now, mv_activity *activity) {
    task *unwanted = activity->handle;
    fluid.now = now;
    mv_agenda_cancel(&fluid.agenda, &unwanted->alarm);
    if (unwanted->is_queued)
        mv_list_remove(&unwanted->gate->queue, &unwanted->in_queue);
    else if (!unwanted->is_latent)
        end_work(unwanted);
    mv_free(unwanted);
}

/* The first alarm's task has been asked for already. */
static void warm_next(void) {
    enum { USUAL_USES = 2 };
    const mv_alarm *first = mv_agenda_first(&fluid.agenda);
    if (!first || !first->next)
        return;
    const task *next = MV_CONTAINER(first, task, alarm);
    mv_agenda_warm(&fluid.agenda, offsetof(task, alarm), offsetof(task, uses[USUAL_USES]));
    mv_prefetch_line(next->gate);
    if (next->gate && next->gate->queue.first && !next->is_latent)
        mv_prefetch(MV_CONTAINER(next->gate->queue.first, task, in_queue), offsetof(task, uses[USUAL_USES]));
    for (int i = 0; i < MV_MIN(next->consumer.use_count, USUAL_USES); i++)
        mv_prefetch(next->uses[i].resource, offsetof(mv_resource, level));
}

static void ring_until(double time) {
    for (task *woken; (woken = first_to_end()) && (woken->end < time || woken->end == fluid.now);) {
        mv_agenda_cancel(&fluid.agenda, &woken->alarm);
        warm_next();
        if (woken->is_latent) {
            begin_work(woken);
        } else {
            end_work(woken);
            MV_PUSH(fluid.finished, (ending){woken->number, woken->activity});
            mv_free(woken);
        }
    }
}

static int by_number(const void *a, const void *b) {
    return ((const ending *)a)->number < ((const ending *)b)->number ? -1 : 1;
}

static void warm_batch(const ending *first, int count) {
    for (int i = 0; i < count; i++)
        mv_prefetch(first[i].activity, 2 * (size_t)MV_CACHE_LINE);
    for (int stage = 0; stage < MV_MESSAGE_STAGES; stage++)
        for (int i = 0; i < count; i++)
            if (first[i].activity->warm)
                first[i].activity->warm(first[i].activity, stage);
}

/* In the order of their starts, so that rounding does not decide which message arrives first. */
static void tell_finished(void) {
    ending *all = fluid.finished.items;
    int sorted = 1;
    while (sorted < fluid.finished.count && all[sorted - 1].number < all[sorted].number)
        sorted++;
    if (sorted < fluid.finished.count)
        qsort(all, (size_t)fluid.finished.count, sizeof *all, by_number);
    for (int i = 0; i < fluid.finished.count; i++) {
        if (i % MV_WARMED_AT_ONCE == 0 && fluid.finished.count > MV_WARMED_AT_ONCE)
            warm_batch(all + i, MV_MIN(fluid.finished.count - i, MV_WARMED_AT_ONCE));
        all[i].activity->finished(all[i].activity);
    }
    fluid.finished.count = 0;
}

/* As in SimGrid, whatever is due within the precision of the time at which the clock stops happens then. */
void mv_fluid_advance(double *now, double limit) {
    double precision = mv_follows_smpi() ? mv_platform_flow_rules(0).precision : PRECISION * (1 + *now);
    fluid.now = *now;
    while (fluid.finished.count == 0 && fluid.now < limit) {
        mv_sharing_settle(set_rate);
        const task *first = first_to_end();
        fluid.now = first ? MV_MIN(first->end, limit) : limit;
        ring_until(fluid.now + precision);
    }
    *now = fluid.now;
    tell_finished();
}
