#include "sim/call_sites.h"

#include "runtime/reply.h"
#include "wire/events.h"

typedef struct reason {
    const char *text;
    long calls;
} reason;

typedef struct account {
    mv_tally tally;
    MV_ARRAY(reason) reasons;
} account;

static struct {
    mv_map numbers, accounts;
    MV_ARRAY(account *) in_order;
} sites;

int mv_site_of(const mv_origin *origin) {
    enum { ADDRESS_BITS = 48 };
    uint64_t key = (uint64_t)origin->function << ADDRESS_BITS ^ mv_origin_place(origin);
    int *number = mv_map_get(&sites.numbers, key);
    if (!number) {
        number = mv_copy(&(int){(int)sites.numbers.count}, sizeof *number);
        mv_map_put(&sites.numbers, key, number);
        mv_reply("site", "%s", mv_origin_name(origin));
        mv_reply_site("site-at", origin);
    }
    return *number;
}

static account *account_of(int site, int rank) {
    account *found = mv_map_get(&sites.accounts, mv_pair_key(site, rank));
    if (!found) {
        found = MV_NEW(account);
        found->tally.site = site;
        found->tally.rank = rank;
        mv_map_put(&sites.accounts, mv_pair_key(site, rank), found);
        MV_PUSH(sites.in_order, found);
    }
    return found;
}

static void count_reason(account *own, const char *text) {
    int at = 0;
    while (at < own->reasons.count && own->reasons.items[at].text != text)
        at++;
    if (at == own->reasons.count)
        MV_PUSH(own->reasons, (reason){.text = text});
    own->reasons.items[at].calls++;
}

void mv_site_count(int site, int rank, double seconds, const mv_call *returned) {
    account *own = account_of(site, rank);
    own->tally.calls++;
    own->tally.seconds += seconds;
    if (!returned) {
        own->tally.unfinished++;
        return;
    }
    own->tally.fast_calls += returned->fast_batches > 0 && returned->slow_batches == 0;
    own->tally.slow_calls += returned->slow_batches > 0;
    own->tally.fast_batches += returned->fast_batches;
    own->tally.slow_batches += returned->slow_batches;
    if (returned->why_slow)
        count_reason(own, returned->why_slow);
}

void mv_sites_reply_tallies(void) {
    for (int i = 0; i < sites.in_order.count; i++) {
        const account *each = sites.in_order.items[i];
        for (int k = 0; k < each->reasons.count; k++)
            mv_reply("slow-path", "%ld %s", each->reasons.items[k].calls, each->reasons.items[k].text);
        mv_reply_bytes("tally", &each->tally, sizeof each->tally);
    }
}
