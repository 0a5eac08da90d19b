#include "runtime/reply.h"

#include "audit/unset_memory.h"
#include "host/callers.h"
#include "host/catalogue.h"
#include "host/files/descriptors.h"
#include "host/host.h"
#include "host/images.h"
#include "host/scripts/places.h"
#include "mpi_model/cohorts.h"
#include "mpi_model/describe.h"
#include "mpi_model/world.h"
#include "runtime/callers.h"
#include "runtime/job.h"
#include "runtime/lineage.h"
#include "runtime/ranks.h"
#include "wire/scripts.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static int descriptor;
static mv_text gathered;

void mv_reply_open(void) {
    descriptor = mv_keep_descriptor((int)mv_job_number("reply", -1));
    mv_keep_callers();
    if (mv_job_text("catalogue"))
        mv_catalogue_open((int)mv_job_number("catalogue", -1), descriptor, mv_job_program());
}

static void gather(void *text, const void *bytes, size_t length) {
    mv_text_add_bytes(text, bytes, length);
}

void mv_reply_bytes(const char *key, const void *value, size_t length) {
    mv_wire_put(gather, &gathered, key, value, length);
}

static void reply_list(const char *key, const char *format, va_list arguments) {
    char *value = mv_format_list(format, arguments);
    mv_reply_bytes(key, value, strlen(value));
    mv_free(value);
}

void mv_reply(const char *key, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    reply_list(key, format, arguments);
    va_end(arguments);
}

void mv_reply_real(const char *key, double value) {
    mv_reply_bytes(key, &value, sizeof value);
}

void mv_reply_address(const char *key, const void *return_address) {
    const mv_image *image = mv_image_at(return_address);
    const mv_script_place *script = mv_script_place_at(return_address);
    if (script) {
        mv_reply("module", "%s", script->file);
        mv_reply(key, "%lu", MV_SCRIPT_LINE + (uint64_t)script->line);
    }
    if (!image)
        return;
    mv_reply("module", "%s", *image->path ? image->path : mv_job_program());
    mv_reply(key, "%lu", (uintptr_t)return_address - 1 - image->bias);
}

void mv_reply_site(const char *key, const mv_origin *origin) {
    const void *line = mv_script_line_among(origin->callers);
    mv_reply_address(key, line ? line : origin->site);
}

static void reply_frames(const mv_origin *origin) {
    const void *callers[MV_MOST_FRAMES];
    int count = mv_callers_list(origin->callers, callers);
    mv_reply_address("frame", origin->site);
    for (int i = 0; i < count; i++)
        mv_reply_address("caller", callers[i]);
}

void mv_reply_location(const char *key, const mv_location *location) {
    mv_reply(key, "%d", location->rank);
    mv_reply("state", "%s", location->state);
    const mv_cohort *cohort = mv_has_spawned() ? mv_world.ranks[location->rank].cohort : NULL;
    if (cohort && cohort->with_parents) {
        mv_reply("spawned-by", "%d", cohort->spawner);
        mv_reply("world-rank", "%d", location->rank - cohort->first);
    }
    if (location->origin.thread)
        mv_reply("thread", "%d", location->origin.thread);
    if (location->origin.function != MV_FN_NONE) {
        mv_reply("call", "%s", mv_origin_name(&location->origin));
        mv_reply("call-text", "%s", mv_describe_call(&location->origin));
    }
    if (location->remark)
        mv_reply("remark", "%s", location->remark);
    if (location->aside)
        mv_reply("aside", "1");
    if (location->file) {
        mv_reply("file", "%s", location->file);
        mv_reply("line", "%d", location->line);
    }
    if (location->frame_count == 0)
        reply_frames(&location->origin);
    for (int i = 0; i < location->frame_count; i++)
        mv_reply_address("frame", location->frames[i]);
}

static void reply_statuses(int rank, const mv_statuses *statuses) {
    const char *state = statuses->ignored ? "got MPI_ERR_IN_STATUS, and ignored these statuses, in"
                                          : "got MPI_ERR_IN_STATUS and these statuses from";
    mv_reply_location("statuses",
                      &(mv_location){.rank = rank, .origin = statuses->origin, .state = state, .aside = true});
    for (int i = 0; i < statuses->count; i++) {
        mv_reply("entry", "%s", statuses->entries[i].handle);
        if (statuses->entries[i].status)
            mv_reply("entry-status", "%s", statuses->entries[i].status);
        if (statuses->entries[i].started_by != MV_FN_NONE)
            mv_reply("entry-call", "%s", mv_functions[statuses->entries[i].started_by].name);
    }
}

static void reply_statuses_of_culprits(const mv_finding *finding) {
    enum { MOST_RANKS = 4 };
    mv_map told = {0};
    for (int i = 0; i < finding->locations.count && told.count < MOST_RANKS; i++) {
        mv_rank *rank = &mv_world.ranks[finding->locations.items[i].rank];
        if (!finding->locations.items[i].aside && rank->statuses && !mv_map_get(&told, (uint64_t)rank->id)) {
            mv_map_put(&told, (uint64_t)rank->id, rank);
            reply_statuses(rank->id, rank->statuses);
        }
    }
    mv_map_clear(&told);
}

static void reply_parts(const mv_finding *finding) {
    for (int i = 0; i < finding->locations.count; i++)
        mv_reply_location("location", &finding->locations.items[i]);
    for (int i = 0; i < finding->notes.count; i++)
        mv_reply(finding->notes.items[i].label, "%s", finding->notes.items[i].text);
}

void mv_reply_finding(const mv_finding *finding) {
    mv_reply("finding", "%s", mv_finding_kind_name(finding->kind));
    mv_reply("severity", "%s", mv_finding_is_error(finding) ? "error" : "warning");
    mv_reply("message", "%s", finding->message);
    if (finding->kind == MV_EXIT)
        mv_reply("exit-status", "%d", finding->exit_status);
    reply_parts(finding);
    if (mv_has_spawned())
        reply_parts(mv_aside_on_spawns(finding));
    reply_statuses_of_culprits(finding);
    if (finding->kind != MV_CRASH && !finding->warning)
        reply_parts(mv_aside_on_heaps());
    if (mv_finding_is_error(finding))
        reply_parts(mv_aside_on_unset_memory(finding));
}

void mv_reply_send(void) {
    for (size_t sent = 0; sent < gathered.length;) {
        ssize_t written = write(descriptor, gathered.bytes + sent, gathered.length - sent);
        if (written < 0 && errno != EINTR)
            mv_die("cannot reach the launcher: %s", strerror(errno));
        sent += (size_t)MV_MAX(written, 0);
    }
    mv_free(gathered.bytes);
    gathered = (mv_text){0};
}

bool mv_reply_await(void *bytes, size_t length) {
    for (size_t done = 0; done < length;) {
        ssize_t got = read(descriptor, (char *)bytes + done, length - done);
        if (got == 0 || (got < 0 && errno != EINTR))
            return false;
        done += (size_t)MV_MAX(got, 0);
    }
    return true;
}

mv_text mv_reply_exchange(mv_text fields) {
    mv_text taken = gathered;
    gathered = fields;
    return taken;
}

void mv_reply_forget(void) {
    gathered = (mv_text){0};
}

void mv_reply_bad_input(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    reply_list("bad-input", format, arguments);
    va_end(arguments);
    mv_reply_finish();
}

void mv_reply_finish(void) {
    mv_reply("finished", "1");
    mv_reply_send();
    mv_host_quit(0);
}
