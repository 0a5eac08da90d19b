/* Stands in for libFuzzer: gives each file that is named to the target, once. */
#include "tests/fuzz/support/harness.h"

#include "support/diagnostics.h"
#include "support/files.h"

int main(int argc, char **argv) {
    if (argc < 2)
        mv_refuse("no input to replay; usage: %s FILE...", argv[0]);
    for (int i = 1; i < argc; i++) {
        g_autoptr(GBytes) contents = mv_read_file("input", argv[i]);
        mv_say("replaying %s", argv[i]);
        LLVMFuzzerTestOneInput(g_bytes_get_data(contents, NULL), g_bytes_get_size(contents));
    }
    return 0;
}
