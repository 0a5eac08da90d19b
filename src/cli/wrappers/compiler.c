/* mpiverse-cc and mpiverse-c++: the system's compiler, with mpiverse's header and library. */
#include "support/diagnostics.h"
#include "support/files.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void add_compiler(GPtrArray *command) {
    const char *chosen = g_getenv(MV_COMPILER_VARIABLE);
    char **words = NULL;
    if (!g_shell_parse_argv(chosen && *chosen ? chosen : MV_COMPILER, NULL, &words, NULL))
        mv_refuse(MV_COMPILER_VARIABLE " is '%s', which is not a command", chosen);
    for (char **word = words; *word; word++)
        g_ptr_array_add(command, *word);
    g_free(words);
}

static void add_words(GPtrArray *command, const char *const *words) {
    while (*words)
        g_ptr_array_add(command, g_strdup(*words++));
}

/* `cc` may be either, so this asks. A compiler that cannot be run is reported later. */
static bool is_clang(void) {
    g_autoptr(GPtrArray) command = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *version = NULL;
    add_compiler(command);
    add_words(command, (const char *[]){"--version", NULL});
    g_ptr_array_add(command, NULL);
    return g_spawn_sync(NULL, (char **)command->pdata, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL,
                        NULL, &version, NULL, NULL, NULL) &&
           (strstr(version, "clang") || strstr(version, "oneAPI"));
}

/* The thread sanitizer's instrumentation, without its runtime. The optimisations that are turned off would hide
 * accesses from it, or make loads that the source does not have. */
static void add_instrumentation(GPtrArray *command, const char *library, bool links) {
    static const char *const for_clang[] = {"-fsanitize=thread",
                                            "-fno-sanitize-link-runtime",
                                            "-fno-sanitize-thread-func-entry-exit",
                                            "-Wp,-mllvm,-tsan-distinguish-volatile",
                                            "-fno-vectorize",
                                            "-fno-slp-vectorize",
                                            NULL};
    static const char *const for_gcc[] = {"--param=tsan-instrument-func-entry-exit=0",
                                          "--param=tsan-distinguish-volatile=1",
                                          "-Wno-tsan",
                                          "-fno-lto",
                                          "-fno-tree-loop-im",
                                          "-fno-hoist-adjacent-loads",
                                          "-fno-builtin-memcpy",
                                          "-fno-builtin-memmove",
                                          "-fno-builtin-memset",
                                          NULL};
    g_ptr_array_add(command, g_strdup("-U_FORTIFY_SOURCE"));
    if (is_clang()) {
        add_words(command, for_clang);
        return;
    }
    add_words(command, for_gcc);
    /* If GCC's driver sees the flag, it links the runtime. */
    g_ptr_array_add(command,
                    links ? g_strconcat("-specs=", library, "/accesses.specs", NULL) : g_strdup("-fsanitize=thread"));
}

/* Build tools split this at spaces, and understand double quotes after -I and -L. */
static void show(const GPtrArray *command) {
    for (guint i = 0; i < command->len; i++) {
        const char *word = command->pdata[i];
        int plain = word[0] == '-' && (word[1] == 'I' || word[1] == 'L') ? 2 : 0;
        bool quoted = !*word || strpbrk(word, " \t\n\"'\\$`&|;<>()*?[#~");
        printf("%s%.*s%s", i ? " " : "", plain, word, quoted ? "\"" : "");
        for (const char *c = word + plain; *c; c++)
            printf("%s%c", strchr("\"\\$`", *c) ? "\\" : "", *c);
        fputs(quoted ? "\"" : "", stdout);
    }
    putchar('\n');
}

int main(int argc, char **argv) {
    static const char *const showing[] = {"-show", "-compile-info", "-compile_info", "-link-info", "-link_info", NULL};
    static const char *const not_linking[] = {
        "-c", "-S", "-E", "-M", "-MM", "-fsyntax-only", "-compile-info", "-compile_info", NULL};
    static const char *const checking[] = {"--check-accesses", "-check-accesses", NULL};
    static const char *const hooks[] = {"-Wl,--undefined=__tsan_init,--wrap=memcpy,--wrap=memmove,--wrap=memset",
                                        "-lmpiverse-hooks", NULL};
    g_autofree char *include = mv_installed_path(MV_INCLUDE_FROM_BIN);
    g_autofree char *library = mv_installed_path(MV_LIB_FROM_BIN);
    g_autoptr(GPtrArray) command = g_ptr_array_new_with_free_func(g_free);
    bool shows = false, links = true, has_input = false, checks_accesses = false;
    add_compiler(command);
    g_ptr_array_add(command, g_strconcat("-I", include, NULL));
    /* An optimiser may drop an access that can only be valid if a pointer is not null, and the crash with it. In C++
     * the flag would break constant expressions that compare addresses. */
    if (strcmp(MV_COMPILER, "cc") == 0)
        g_ptr_array_add(command, g_strdup("-fno-delete-null-pointer-checks"));
    for (int i = 1; i < argc; i++) {
        shows |= g_strv_contains(showing, argv[i]);
        links &= !g_strv_contains(not_linking, argv[i]);
        has_input |= argv[i][0] != '-' || !argv[i][1];
        if (g_strv_contains(checking, argv[i]))
            checks_accesses = true;
        else if (!g_strv_contains(showing, argv[i]))
            g_ptr_array_add(command, g_strdup(argv[i]));
    }
    if (checks_accesses)
        add_instrumentation(command, library, links);
    /* No run path: under a real mpiexec, the program is to find the real MPICH. */
    if (links && (shows || has_input)) {
        g_ptr_array_add(command, g_strconcat("-L", library, NULL));
        if (checks_accesses)
            add_words(command, hooks);
        g_ptr_array_add(command, g_strdup("-lmpich"));
    }
    if (shows) {
        show(command);
        return MV_STATUS_FINE;
    }
    g_ptr_array_add(command, NULL);
    execvp(command->pdata[0], (char **)command->pdata);
    mv_refuse("cannot run the compiler %s: %s; " MV_COMPILER_VARIABLE " names another", (const char *)command->pdata[0],
              g_strerror(errno));
}
