#include "checker/report/multipliers.h"

#include "checker/explore/choices.h"
#include "checker/state.h"
#include "runtime/reply.h"

#include <stdlib.h>

/* No search gets through the orders of more choices than MOST_LAST. */
enum { MOST_SITES = 24, MOST_LAST = 64 };

/* The product of its choices' branches is digits * 10^exponent. */
typedef struct site {
    const mv_origin *origin;
    long choices, exponent;
    double digits;
} site;

static int branches_of(const mv_open_choice *choice) {
    const mv_node *node = &mv_search->at->nodes[choice->node];
    return node->is_injection ? 1 : node->alternatives + node->backtracks; /* those add, and do not multiply */
}

static const mv_origin *origin_of(const mv_open_choice *choice) {
    if (choice->receive && choice->receive->partner && mv_op_is_for_token(choice->receive))
        return &choice->receive->partner->origin;
    if (!choice->call)
        return &(choice->receive ? choice->receive : choice->abandoned)->origin;
    return choice->call->wait_count ? &choice->call->waits[0]->origin : &choice->call->cancelled->origin;
}

static int largest_first(const void *a, const void *b) {
    const site *x = *(site *const *)a, *y = *(site *const *)b;
    if (x->exponent != y->exponent)
        return x->exponent > y->exponent ? -1 : 1;
    return (x->digits < y->digits) - (x->digits > y->digits);
}

static void send_sites(site **sites, int count) {
    qsort((void *)sites, (size_t)count, sizeof(void *), largest_first);
    for (int i = 0; i < MV_MIN(count, MOST_SITES); i++) {
        mv_reply("multiplier", "%s %ld %lde%ld", mv_origin_name(sites[i]->origin), sites[i]->choices,
                 (long)(1e6 * sites[i]->digits + 0.5), sites[i]->exponent - 6);
        mv_reply_site("multiplier-at", sites[i]->origin);
    }
}

void mv_multipliers_send(void) {
    MV_ARRAY(site *) sites = {0};
    MV_ARRAY(int) nodes = {0};
    mv_map by_address = {0};
    for (int i = 0; i < mv_choices.on_path.count; i++) {
        const mv_open_choice *choice = &mv_choices.on_path.items[i];
        if (branches_of(choice) < 2)
            continue;
        site *at = mv_map_get(&by_address, mv_origin_place(origin_of(choice)));
        if (!at) {
            at = mv_copy(&(site){origin_of(choice), .digits = 1}, sizeof *at);
            mv_map_put(&by_address, mv_origin_place(at->origin), at);
            MV_PUSH(sites, at);
        }
        at->choices++;
        for (at->digits *= branches_of(choice); at->digits >= 10; at->exponent++)
            at->digits /= 10;
        MV_PUSH(nodes, choice->node);
    }
    if (!sites.items)
        return;
    int end = 0; /* what lies below such a node may be dropped, and not finished */
    while (end < mv_search->at->depth && !mv_search->at->nodes[end].replaces_branches)
        end++;
    mv_reply("branching-choices", "%d", nodes.count);
    for (int i = MV_MAX(nodes.count - MOST_LAST, 0); i < nodes.count && nodes.items[i] < end; i++)
        mv_reply("branching-node", "%d", nodes.items[i]);
    send_sites(sites.items, sites.count);
    mv_reply_send();
}
