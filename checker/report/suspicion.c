#include "checker/report/suspicion.h"

#include "base/hash.h"
#include "checker/schedule/writer.h"
#include "checker/state.h"
#include "checker/windows/shortcuts.h"
#include "runtime/reply.h"

static void suspect(mv_finding_kind kind, mv_line_kind line, int rank, const mv_location *place) {
    const mv_line_form *form = &mv_line_forms[line];
    if (mv_leave_shortcuts())
        return;
    mv_finding *suspicion = mv_finding_new(kind, "the execution may fail with the line `%s`", form->word);
    if (place)
        MV_PUSH(suspicion->locations, *place);
    mv_reply_finding(suspicion);
    mv_reply("identity", "%016lx", mv_hash_word(mv_pair_key(kind, line), ++mv_search->suspicions));
    mv_reply("tentative", "1");
    mv_schedule_send(NULL);
    if (form->most > 0)
        mv_reply("choice", "%s %d", form->word, rank);
    else
        mv_reply("choice", "%s", form->word);
    mv_reply_send();
}

void mv_suspect(mv_finding_kind kind, mv_line_kind line, int rank) {
    suspect(kind, line, rank, NULL);
}

void mv_suspect_because(const mv_location *place, mv_line_kind line) {
    suspect(MV_ASSERTION, line, 0, place);
}

bool mv_is_power_of(uint64_t count, uint64_t base) {
    while (count > 1 && count % base == 0)
        count /= base;
    return count == 1;
}
