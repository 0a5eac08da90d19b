#include "tests/fuzz/support/harness.h"

#include "cli/flags/cfg.h"
#include "cli/simulation/configuration.h"
#include "sim/platform/platform_copy.h"
#include "support/files.h"

#include <unistd.h>

/* The copy for SimGrid must be a platform too, with the same first host. No file that the input names is opened. */
void mv_fuzz(const mv_fuzz_input *input) {
    mv_platform_file *platform = mv_platform_file_read(input->path);
    g_autoptr(GPtrArray) used = g_ptr_array_new(), none = g_ptr_array_new();
    g_ptr_array_add(used, platform->names.hosts->pdata[0]);
    g_assert_nonnull(mv_platform_island(platform, used->pdata[0]));
    g_autoptr(GString) xml = mv_platform_copy(platform, used);
    int file = mv_memory_file(xml->str, xml->len);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);

    mv_fuzz_allow_refusal(false);
    mv_platform_file *copy = mv_platform_file_read(path);
    g_assert_cmpstr(copy->names.hosts->pdata[0], ==, used->pdata[0]);
    mv_platform_file_free(copy);
    close(file);
    mv_fuzz_allow_refusal(true);

    g_autoptr(GTree) settings = mv_cfg_merge(platform->configuration, none);
    mv_configure(xml, settings, platform->origins);
    mv_platform_file_free(platform);
}
