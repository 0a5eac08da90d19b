#include "tests/fuzz/support/harness.h"

#include "checker/coordinator/checkpoint_file.h"

#include <string.h>

/* The input gets a checksum that fits, or nothing past that would be tried. What is read can be written and read again,
 * and the search can move on from it. */
void mv_fuzz(const mv_fuzz_input *input) {
    g_autoptr(GString) text = g_string_new(input->bytes);
    const char *seal = strstr(text->str, "[end]");
    if (seal)
        mv_checkpoint_seal(g_string_truncate(text, (gsize)(seal - text->str)));
    mv_checkpoint read = mv_checkpoint_parse(input->path, g_strsplit(text->str, "\n", -1));
    mv_checkpoint again = mv_checkpoint_parse(input->path, g_strsplit(mv_checkpoint_text(&read)->str, "\n", -1));
    mv_position *at = read.progress->next;
    g_assert_true(mv_position_shared_nodes(at, again.progress->next) == at->depth);
    int step = mv_position_open_node(at, at->depth);
    if (step < 0)
        return;
    mv_position_advance(at, step);
    g_assert_true(at->nodes[step].taken > again.progress->next->nodes[step].taken);
}
