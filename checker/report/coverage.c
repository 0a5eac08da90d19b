#include "checker/report/coverage.h"

#include "base/hash.h"
#include "checker/state.h"
#include "runtime/reply.h"

void mv_cover(const mv_origin *call, bool is_status, const char *result) {
    uint64_t key = mv_hash_word(mv_hash_word(mv_origin_place(call), (uintptr_t)result), 2 * call->function + is_status);
    if (!mv_is_news(&mv_search->covered, key))
        return;
    mv_reply(is_status ? "covered-status" : "covered-result", "%s", result);
    mv_reply("covered-call", "%s", mv_origin_name(call));
    mv_reply_site("covered-at", call);
    mv_reply_send();
}
