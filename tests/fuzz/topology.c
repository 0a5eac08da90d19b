#include "tests/fuzz/support/harness.h"

#include "sim/platform/switches.h"

/* Each node is below one top. */
void mv_fuzz(const mv_fuzz_input *input) {
    mv_switch_tree tree = mv_switch_tree_read(input->path);
    long nodes = 0;
    for (guint i = 0; i < tree.switches->len; i++) {
        const mv_station *each = tree.switches->pdata[i];
        nodes += each->parent ? 0 : each->nodes;
    }
    g_assert_true(nodes > 0 && nodes == tree.nodes->len);
    mv_switch_tree_free(&tree);
}
