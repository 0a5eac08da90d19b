#include "tests/fuzz/support/harness.h"

#include "support/diagnostics.h"
#include "support/files.h"

#include <setjmp.h>
#include <string.h>
#include <unistd.h>

static jmp_buf refusal;
static bool is_reading, may_refuse;

_Noreturn void __real_exit(int status);

/* The linker sends the readers' calls of exit here. */
_Noreturn void __wrap_exit(int status) {
    if (!is_reading)
        __real_exit(status);
    g_assert_true(may_refuse);
    g_assert_true(status == MV_STATUS_BAD_INPUT || status == MV_STATUS_FINE);
    longjmp(refusal, 1);
}

void mv_fuzz_allow_refusal(bool allowed) {
    may_refuse = allowed;
}

/* A refusal ends the launcher, so it frees nothing. */
__attribute__((visibility("default"))) const char *__asan_default_options(void) {
    return "detect_leaks=0";
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *bytes = memcpy(g_malloc0(size + 1), data, size);
    int file = mv_memory_file(bytes, size);
    char *path = g_strdup_printf("/proc/self/fd/%d", file);
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    is_reading = may_refuse = true;
    if (setjmp(refusal) == 0)
        mv_fuzz(&(mv_fuzz_input){bytes, size, path});
    is_reading = false;
    close(file);
    g_free(path);
    g_free(bytes);
    return 0;
}
