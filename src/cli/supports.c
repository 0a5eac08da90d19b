/* mpiverse supports */
#include "cli/commands.h"
#include "cli/flags/options.h"
#include "cli/supports/gaps.h"
#include "support/diagnostics.h"

#include <stdio.h>

static gboolean print_gap(void *name, void *user, void *unused) {
    (void)unused;
    printf("%-36s used by %s\n", (const char *)name, (const char *)user);
    return FALSE;
}

/* Many libraries could load others, and those that have nothing to do with MPI are no news. */
static const char *what_is_unseen_of(const mv_part *part) {
    if (part->kind == MV_PYTHON_SCRIPT)
        return "imports, or calls under other names";
    if (part->kind == MV_OTHER_SCRIPT)
        return "starts";
    bool loads = g_hash_table_contains(part->imported, "dlopen") || g_hash_table_contains(part->imported, "dlmopen");
    if (loads && (part->is_named || part->needs_mpi))
        return "loads with dlopen";
    bool spawns = g_hash_table_contains(part->imported, "MPI_Comm_spawn") ||
                  g_hash_table_contains(part->imported, "MPI_Comm_spawn_multiple");
    return spawns ? "spawns" : NULL;
}

static bool tell_unseen(const GArray *parts) {
    bool is_any = false;
    for (guint i = 0; i < parts->len; i++) {
        const mv_part *part = &g_array_index(parts, mv_part, i);
        g_autofree char *name = g_path_get_basename(part->path);
        if (what_is_unseen_of(part))
            mv_say("cannot see what %s %s", name, what_is_unseen_of(part));
        is_any |= what_is_unseen_of(part) != NULL;
    }
    return is_any;
}

int mv_command_supports(char **words) {
    mv_options options = mv_options_parse(
        MV_SUPPORTS, "supports",
        "usage: mpiverse supports PROGRAM [FILE...]\n\n"
        "Lists the calls that are not modelled, among those of the program, its libraries, and the scripts\n"
        "and plug-ins that follow it. Says what it cannot see without running them.\n"
        "Exits 3 if there are such calls, or if it sees no use of MPI, and otherwise 0.",
        words);
    if (!options.operands[0])
        mv_refuse("supports takes a program; usage: mpiverse supports PROGRAM [FILE...]");
    g_autoptr(GArray) parts = mv_parts_of(options.operands);
    g_autoptr(GTree) gaps = mv_gaps_in(parts);
    int count = g_tree_nnodes(gaps);
    g_tree_foreach(gaps, print_gap, NULL);
    (void)fflush(stdout);
    bool has_unseen = tell_unseen(parts);
    if (count > 0)
        mv_say("%d %s not modelled; a rank stops only if it makes such a call", count,
               count == 1 ? "call is" : "calls are");
    else if (!mv_parts_use_mpi(parts))
        mv_say("cannot tell, since no use of MPI is to be seen; name the program, script or plug-in that has it too");
    else if (has_unseen)
        mv_say("every MPI call that can be seen is modelled; name further files to have them looked at");
    else
        mv_say("every MPI call that %s is linked to is modelled",
               options.operands[1] ? "the program" : options.operands[0]);
    return count == 0 && mv_parts_use_mpi(parts) ? MV_STATUS_FINE : MV_STATUS_NO_VERDICT;
}
