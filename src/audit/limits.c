/* A program stays within the tags that MPI promises, and the communicators that common libraries have room for. */
#include "mpi_model/call.h"
#include "mpi_model/finding.h"
#include "mpi_model/message.h"
#include "mpi_model/observer.h"
#include "mpi_model/profile.h"

static bool has_warned_of_tags, has_warned_of_comms;

static void forget(void) {
    has_warned_of_tags = has_warned_of_comms = false;
}

static void warn(mv_finding *finding, int rank, const mv_origin *origin, const char *help) {
    finding->warning = true;
    mv_finding_at(finding, rank, "calls", origin);
    mv_finding_help(finding, "%s", help);
    mv_finding_report(finding);
}

/* One rank may ask for the bound on behalf of all. */
static void check_tag(const mv_message *message) {
    const mv_profile *profile = mv_world.setup.profile;
    if (message->envelope.tag <= profile->tags.most || !message->type || message->inbox->lane != MV_LANE_USER ||
        message->inbox->context->window || mv_world.knows_tag_bound || has_warned_of_tags)
        return;
    has_warned_of_tags = true;
    warn(mv_finding_new(MV_PORTABILITY, "rank %d uses the tag %d, and %s only those up to %d", message->sender->id,
                        message->envelope.tag, profile->tags.says, profile->tags.most),
         message->sender->id, &message->origin, "use smaller tags, or keep them within the attribute MPI_TAG_UB");
}

/* Under a handler that returns, the program may be looking for the limit. */
static void check_count(const mv_comm *comm) {
    const mv_profile *profile = mv_world.setup.profile;
    if (mv_self->comms <= profile->comms.most || !comm->errhandler->fatal || has_warned_of_comms)
        return;
    has_warned_of_comms = true;
    warn(mv_finding_new(MV_PORTABILITY, "rank %d holds %d communicators and windows at once, and %s %d", mv_self->id,
                        mv_self->comms, profile->comms.says, profile->comms.most),
         mv_self->id, &mv_self->call->origin, "free each one once it is no longer needed");
}

const mv_observer mv_limit_rule = {.attached = forget, .sent = check_tag, .comm_made = check_count};
