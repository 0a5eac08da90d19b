/* The calls that start processes, and the one by which those find their parents. */
#include "api/spawning.h"

#include "api/info.h"
#include "base/text.h"
#include "dynamic/joining.h"
#include "dynamic/soft_counts.h"
#include "host/commands.h"
#include "mpi_model/annex.h"
#include "mpi_model/cohorts.h"
#include "mpi_model/driver.h"
#include "mpi_model/finding.h"
#include "mpi_model/machine.h"
#include "wire/spawning.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The arguments that count only at the root. */
typedef struct order {
    int count;
    const char *const *commands;
    char **const *arguments; /* may be NULL */
    const int *maxprocs;
    const MPI_Info *infos;
} order;

/* What one of its commands comes to. */
typedef struct part {
    const mv_info *info;
    mv_prepared_command prepared;
    int processes;
} part;

static bool check_order(mv_call *call, const order *given, int *total) {
    long sum = 0;
    if (given->count < 1)
        return MV_REJECT(call, MPI_ERR_ARG, "count is %d, and must be positive", given->count);
    if (!mv_check_pointer(call, "array_of_commands", (const void *)given->commands) ||
        !mv_check_pointer(call, "array_of_maxprocs", given->maxprocs) ||
        !mv_check_pointer(call, "array_of_info", given->infos))
        return false;
    for (int i = 0; i < given->count; sum += given->maxprocs[i++])
        if (!mv_check_pointer(call, "command", given->commands[i]) ||
            !mv_check_not_negative(call, "maxprocs", given->maxprocs[i]) || !mv_check_info(call, given->infos[i]))
            return false;
    if (sum > MV_MOST_SPAWNED)
        mv_unsupported(call, mv_format("spawning more than %d processes", MV_MOST_SPAWNED));
    *total = (int)sum;
    return sum > 0 || MV_REJECT(call, MPI_ERR_ARG, "maxprocs is 0, and must be positive");
}

static bool prepare_part(mv_call *call, const order *given, int index, part *prepared) {
    const mv_info *info = mv_info_of(call, given->infos[index]);
    const char *soft = mv_info_get(info, "soft");
    *prepared = (part){info, .processes = soft ? mv_soft_count(soft, given->maxprocs[index]) : given->maxprocs[index]};
    if (prepared->processes < 0)
        return MV_REJECT(call, MPI_ERR_SPAWN, "soft is \"%s\", which allows no number up to maxprocs", soft);
    if (prepared->processes == 0)
        return true;
    prepared->prepared = mv_command_prepare(
        &(mv_command){given->commands[index], given->arguments ? given->arguments[index] : NULL,
                      mv_info_get(info, "wdir"), mv_info_get(info, "path"), mv_info_get(info, "env")});
    if (prepared->prepared.is_refused)
        mv_unsupported(call, prepared->prepared.obstacle);
    if (!prepared->prepared.section)
        return MV_REJECT(call, MPI_ERR_SPAWN, "%s", prepared->prepared.obstacle);
    prepared->prepared.section->copies = prepared->processes;
    prepared->prepared.section->index = index;
    return true;
}

static void warn_of_host(const mv_call *call, const char *name) {
    if (mv_map_get(&mv_world.warned, (uintptr_t)call->origin.site))
        return;
    mv_map_put(&mv_world.warned, (uintptr_t)call->origin.site, &mv_world);
    mv_finding *finding = mv_finding_new(
        MV_PORTABILITY, "rank %d spawns on the host \"%s\", which this job does not have", call->rank->id, name);
    finding->warning = true;
    mv_finding_at(finding, call->rank->id, "calls", &call->origin);
    mv_finding_note(finding, "the processes get the next free slots; a hostfile can give the job that host");
    mv_finding_report(finding);
}

/* The key may list several hosts, each with ":SLOTS". Returns one for each slot. */
static int *hosts_named(const mv_call *call, const char *list, int *count) {
    MV_ARRAY(int) hosts = {0};
    char *copy = mv_copy_text(list), *rest = copy;
    for (char *item; (item = strsep(&rest, ","));) {
        const char *name = strsep(&item, ":");
        const char *const *known = mv_world.setup.host_names;
        while (*known && strcmp(*known, name) != 0)
            known++;
        bool is_local = strcmp(name, "localhost") == 0 || strcmp(name, "127.0.0.1") == 0;
        if (!*known && !is_local)
            warn_of_host(call, name);
        long slots = !*known && !is_local ? 0 : item ? strtol(item, NULL, 10) : 1;
        for (long slot = 0; slot < MV_MIN(slots, MV_MOST_SPAWNED); slot++)
            MV_PUSH(hosts, *known ? (int)(known - mv_world.setup.host_names) : mv_node_shown(call->rank->id));
    }
    mv_free(copy);
    *count = hosts.count;
    return hosts.items;
}

static void start_part(const mv_call *call, const part *started, int first) {
    const char *list = mv_info_get(started->info, "host");
    int count = 0, *hosts = list ? hosts_named(call, list, &count) : NULL;
    for (int i = 0; i < started->processes; i++) {
        mv_rank *child = &mv_world.ranks[first + i];
        child->is_pinned = count > 0;
        if (child->is_pinned)
            mv_world.setup.host_of[child->id] = hosts[i % count];
        mv_command_start(&started->prepared, child->id);
        mv_the_driver.start(child);
    }
    mv_free(hosts);
}

static MPI_Errhandler initial_handler_in(const mv_info *info) {
    const char *name = mv_info_get(info, "mpi_initial_errhandler");
    return name && strcasecmp(name, "mpi_errors_return") == 0  ? MPI_ERRORS_RETURN
           : name && strcasecmp(name, "mpi_errors_abort") == 0 ? MPI_ERRORS_ABORT
                                                               : MPI_ERRHANDLER_NULL;
}

static void start_parts(mv_call *call, const order *given, const part *parts, const mv_comm *local,
                        mv_contact *contact) {
    bool *is_started = MV_NEW_ARRAY(bool, contact->asked);
    int total = 0;
    for (int i = 0, asked = 0; i < given->count; asked += given->maxprocs[i++]) {
        memset(is_started + asked, true, (size_t)parts[i].processes);
        total += parts[i].processes;
    }
    if (total == 0) {
        mv_fail(call, MPI_ERR_SPAWN, "soft allows no process to be started");
        return;
    }
    mv_cohort *cohort = mv_cohort_spawn(call, mv_comm_group(local), total);
    if (!cohort)
        mv_unsupported(call, mv_format("spawning more than %d processes in a run, or %d in an execution of a check",
                                       MV_MOST_SPAWNED, MV_MOST_SPAWNED_IN_CHECK));
    cohort->initial_handler = initial_handler_in(parts[0].info);
    for (int i = 0, first = cohort->first; i < given->count; first += parts[i++].processes)
        start_part(call, &parts[i], first);
    contact->context = cohort->with_parents;
    contact->is_started = is_started;
}

/* Either all commands can be started, or none is. */
static mv_contact start_children(mv_call *call, const order *given, const mv_comm *local) {
    mv_contact contact = {0};
    if (!check_order(call, given, &contact.asked))
        return contact;
    part *parts = MV_NEW_ARRAY(part, given->count);
    int prepared = 0;
    while (prepared < given->count && prepare_part(call, given, prepared, &parts[prepared]))
        prepared++;
    if (prepared == given->count)
        start_parts(call, given, parts, local, &contact);
    mv_free(parts);
    return contact;
}

static int spawn(mv_call *call, const order *given, int root, MPI_Comm comm, MPI_Comm *intercomm, int errcodes[]) {
    mv_comm *local;
    if (!mv_check_intracomm(call, "comm", comm, &local) ||
        !mv_check_rank(call, "root", root, mv_comm_group(local)->size, MPI_ERR_ROOT) ||
        !mv_check_pointer(call, "intercomm", intercomm))
        return call->error;
    mv_contact contact = local->rank == root ? start_children(call, given, local) : (mv_contact){0};
    mv_comm *created = mv_join_groups(call, local, root, &contact);
    int failure = call->translation ? call->translation->not_spawned : MPI_ERR_SPAWN;
    if (errcodes != MPI_ERRCODES_IGNORE && mv_check_array(call, "array_of_errcodes", errcodes, contact.asked))
        for (int i = 0; i < contact.asked; i++)
            errcodes[i] = contact.is_started && contact.is_started[i] ? MPI_SUCCESS : failure;
    return mv_publish_comm(call, created, intercomm);
}

int mv_api_comm_spawn(mv_call *call, const char *command, char *argv[], int maxprocs, MPI_Info info, int root,
                      MPI_Comm comm, MPI_Comm *intercomm, int errcodes[]) {
    return spawn(call, &(order){1, &command, &argv, &maxprocs, &info}, root, comm, intercomm, errcodes);
}

int mv_api_comm_spawn_multiple(mv_call *call, int count, char *commands[], char **argv[], const int maxprocs[],
                               const MPI_Info info[], int root, MPI_Comm comm, MPI_Comm *intercomm, int errcodes[]) {
    return spawn(call, &(order){count, (const char *const *)commands, argv, maxprocs, info}, root, comm, intercomm,
                 errcodes);
}

void mv_greet_parents(mv_call *call) {
    mv_rank *rank = call->rank;
    if (!rank->cohort->with_parents)
        return;
    mv_errhandler *handler = mv_errhandler_builtin(rank->cohort->initial_handler);
    if (handler) {
        mv_comm_set_handler(mv_comm_builtin(rank, MPI_COMM_WORLD), handler);
        mv_comm_set_handler(mv_comm_builtin(rank, MPI_COMM_SELF), handler);
    }
    mv_publish_comm(call, mv_join_parents(call, handler ? handler : &mv_unset_errhandler), &rank->parent);
    mv_annex_of(rank, rank->parent)->name = mv_copy_text("MPI_COMM_PARENT");
}

int mv_api_comm_get_parent(mv_call *call, MPI_Comm *parent) {
    if (!mv_check_pointer(call, "parent", parent))
        return call->error;
    const mv_rank *rank = call->rank;
    *parent = mv_handles_find(&rank->handles, MV_KIND_COMM, rank->parent) ? rank->parent : MPI_COMM_NULL;
    return MPI_SUCCESS;
}
