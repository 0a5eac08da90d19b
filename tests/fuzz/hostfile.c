#include "tests/fuzz/support/harness.h"

#include "sim/platform/hostfile.h"

void mv_fuzz(const mv_fuzz_input *input) {
    g_autoptr(GArray) entries = mv_hostfile_read(input->path, NULL, NULL);
    g_assert_true(entries->len > 0);
    for (guint i = 0; i < entries->len; i++) {
        const mv_host_entry *entry = &g_array_index(entries, mv_host_entry, i);
        g_assert_true(*entry->name && entry->slots > 0);
        g_free(entry->name);
    }
}
