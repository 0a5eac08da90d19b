#include "runtime/ranks.h"

#include "base/hash.h"
#include "base/text.h"
#include "host/heaps.h"
#include "host/stacks.h"
#include "mpi_model/call.h"
#include "runtime/masks.h"
#include "runtime/signal_points.h"

#include <signal.h>
#include <string.h>

void mv_rank_resume(mv_rank *rank) {
    mv_self = rank;
    mv_host_resume(rank->id);
    mv_self = NULL;
}

void mv_rank_visit(mv_rank *rank, void (*task)(void *), void *argument) {
    mv_rank *visitor = mv_self;
    mv_self = rank;
    mv_host_visit(rank->id, task, argument);
    mv_self = visitor;
}

static mv_finding *finding_of_abstention(const mv_rank *rank, mv_finding_kind kind) {
    if (rank->cohort->with_parents) {
        mv_finding *finding =
            mv_finding_new(MV_EXIT, "rank %d exits without calling MPI_Init, for which its parents wait", rank->id);
        finding->exit_status = 1;
        return finding;
    }
    if (mv_world.abstainers++ == 0) {
        mv_world.first_to_abstain = rank;
        if (mv_world.first_to_initialize)
            return mv_finding_of_missing_init();
    }
    if (mv_world.abstainers < mv_world.setup.size)
        return NULL;
    mv_finding *finding = mv_finding_new(kind, "no rank calls MPI_Init");
    mv_finding_help(finding, "is this the MPI program itself, and does it have the arguments that it needs?");
    return finding;
}

static mv_finding *finding_of_exit(const mv_rank *rank, int status, mv_finding_kind without_mpi) {
    if (status == 0 && !mv_rank_is_in_mpi(rank) && !mv_rank_has_left_mpi(rank))
        return finding_of_abstention(rank, without_mpi);
    if (status == 0 && !mv_rank_is_in_mpi(rank))
        return NULL;
    mv_finding *finding = status
                              ? mv_finding_new(MV_EXIT, "rank %d exits with status %d", rank->id, status)
                              : mv_finding_new(MV_EXIT, "rank %d exits without calling %s", rank->id,
                                               rank->phase == MV_INITIALIZED ? "MPI_Finalize" : "MPI_Session_finalize");
    finding->exit_status = status;
    return finding;
}

static mv_finding *finding_of_signal(const mv_rank *rank, const mv_ending *ending) {
    if (ending->text)
        return mv_finding_new(MV_CRASH, "rank %d crashes: %s", rank->id, ending->text);
    if (ending->code == SIGKILL && rank->tolerant_comms > 0) {
        mv_finding *finding = mv_finding_new(MV_UNSUPPORTED, "mpiverse does not model a rank that kills itself");
        mv_finding_help(finding, "to let ranks die, give `check` --fail-ranks, or `run` a platform with failures");
        return finding;
    }
    const char *name = sigabbrev_np(ending->code);
    bool is_null = ending->code == SIGSEGV && (uintptr_t)ending->address < 4096;
    return mv_finding_new(MV_CRASH, "rank %d crashes with SIG%s (%s)%s", rank->id, name ? name : "RT",
                          name ? sigdescr_np(ending->code) : "Real-time signal",
                          is_null ? " on a null or invalid pointer" : "");
}

static mv_finding *finding_of_exception(const mv_rank *rank, const mv_ending *ending) {
    mv_finding *finding = mv_finding_new(ending->fate == MV_RAISED ? MV_EXIT : MV_ASSERTION,
                                         "rank %d ends over an uncaught %s", rank->id, ending->text);
    finding->exit_status = ending->code;
    return finding;
}

static mv_finding *finding_of_overflow(const mv_rank *rank) {
    mv_finding *finding = mv_finding_new(MV_CRASH, "stack overflow in rank %d, whose stack has %zu KiB", rank->id,
                                         mv_host_stack_bytes(rank->id) >> 10);
    mv_finding_help(finding, "if it needs more, raise %s",
                    mv_stacks_follow_limit() ? "`ulimit -s`" : "--cfg=contexts/stack-size, which is in KiB");
    return finding;
}

static void add_block(mv_finding *finding, const mv_misuse *misuse, bool aside) {
    if (!misuse->site)
        return;
    bool is_freed = misuse->kind == MV_FREED_TWICE || misuse->kind == MV_WRITTEN_AFTER_FREE;
    mv_location *place = mv_finding_at(finding, misuse->copy,
                                       is_freed ? "has freed the block here" : "has allocated the block here", NULL);
    place->frames = mv_copy(&misuse->site, sizeof misuse->site);
    place->frame_count = 1;
    place->aside = aside;
}

static const char *describe_misuse(const mv_misuse *misuse) {
    static const char *const deeds[] = {
        [MV_NOT_A_BLOCK] = "frees memory that malloc has not given it",
        [MV_FREED_TWICE] = "frees memory twice",
        [MV_OVERRUN] = "has corrupted its heap: it has written past the end of a block",
        [MV_UNDERRUN] = "has corrupted its heap: it has written between its blocks, before the start of one",
        [MV_WRITTEN_AFTER_FREE] = "has corrupted its heap: it has written to a block after freeing it"};
    return mv_format("rank %d %s%s", misuse->copy, deeds[misuse->kind],
                     misuse->kind == MV_OVERRUN ? mv_format(" of %zu bytes", misuse->bytes) : "");
}

static mv_finding *finding_of_misuse(const mv_misuse *misuse) {
    mv_finding *finding = mv_finding_new(MV_CRASH, "%s", describe_misuse(misuse));
    add_block(finding, misuse, false);
    if (misuse->kind >= MV_OVERRUN)
        mv_finding_help(finding, "build it with -fsanitize=address to see the write itself");
    return finding;
}

const mv_finding *mv_aside_on_heaps(void) {
    mv_finding *aside = MV_NEW(mv_finding);
    mv_misuse damage = mv_heaps_audit_all();
    if (damage.kind) {
        mv_finding_note(aside, "this may be only a consequence, for %s", describe_misuse(&damage));
        add_block(aside, &damage, true);
    }
    return aside;
}

static mv_finding *describe_fate(const mv_rank *rank, const mv_ending *ending, mv_finding_kind without_mpi) {
    switch (ending->fate) {
    case MV_EXITED:
        return finding_of_exit(rank, ending->code, without_mpi);
    case MV_SIGNALLED:
        return finding_of_signal(rank, ending);
    case MV_OVERFLOWED:
        return finding_of_overflow(rank);
    case MV_MISUSED_HEAP:
        return finding_of_misuse(&ending->misuse);
    case MV_ASSERTED:
        return mv_finding_new(MV_ASSERTION, "`%s` is false on rank %d", ending->text, rank->id);
    case MV_RAISED:
    case MV_RAISED_ASSERTION:
        return finding_of_exception(rank, ending);
    case MV_REFUSED:
        return mv_finding_new(MV_UNSUPPORTED, "mpiverse does not model %s", ending->text);
    default:
        return NULL;
    }
}

mv_finding *mv_finding_of_ending(const mv_rank *rank, const mv_ending *ending, mv_finding_kind without_mpi) {
    static const char *const states[] = {[MV_EXITED] = "exits here",
                                         [MV_SIGNALLED] = "crashes here",
                                         [MV_OVERFLOWED] = "runs out of stack here",
                                         [MV_ASSERTED] = "fails the assertion",
                                         [MV_RAISED] = "raises it here",
                                         [MV_RAISED_ASSERTION] = "fails the assertion",
                                         [MV_MISUSED_HEAP] = "is here when it shows",
                                         [MV_REFUSED] = "does it here"};
    mv_finding *finding = describe_fate(rank, ending, without_mpi);
    if (!finding)
        return NULL;
    bool has_place = ending->frame_count > 0 || ending->file;
    bool in_library = rank->call && (ending->frame_count == 0 || ending->frames[0] == rank->call->origin.site);
    if (in_library && ending->fate == MV_SIGNALLED) {
        mv_finding_at(finding, rank->id, "crashes in", &rank->call->origin)->remark =
            "is every buffer valid, and as large as its count says?";
    } else if (has_place) {
        mv_location *place = mv_finding_at(finding, rank->id, states[ending->fate], NULL);
        place->frames = mv_copy(ending->frames, sizeof ending->frames);
        place->frame_count = ending->frame_count;
        place->file = ending->file;
        place->line = ending->line;
    }
    if (finding->locations.count == 0 && rank->cohort->with_parents && rank->last.function == MV_FN_NONE)
        mv_finding_at(finding, rank->id, "has made no MPI call", NULL);
    if (!rank->call && rank->last.function != MV_FN_NONE && (!has_place || ending->fate == MV_SIGNALLED))
        mv_finding_at(finding, rank->id, "last called", &rank->last)->aside = has_place;
    return finding;
}

uint64_t mv_poll_fingerprint(const mv_wait *wait, uint64_t (*extend)(uint64_t hash)) {
    mv_mask_leftovers(wait);
    uint64_t hash = mv_hash_word(mv_host_fingerprint(NULL), mv_self->changes);
    if (extend)
        hash = extend(hash);
    mv_unmask_leftovers();
    return mv_mind_timers_at_poll(hash);
}
