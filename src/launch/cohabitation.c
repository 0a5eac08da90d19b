#include "launch/cohabitation.h"

#include "launch/guest_files.h"
#include "launch/job.h"
#include "launch/libraries.h"
#include "support/diagnostics.h"
#include "support/files.h"

#include <stdlib.h>
#include <string.h>

/* Those of which the host knows one. */
#define RUNTIMES "^lib(c|m|stdc\\+\\+|c\\+\\+|c\\+\\+abi|gcc_s|gfortran|mpichfort|mpifort|asan)\\.so"

typedef struct executable {
    const mv_job_section *section; /* the first that has it */
    GArray *libraries;
} executable;

static executable *executable_at(const GArray *executables, guint index) {
    return &g_array_index(executables, executable, index);
}

static guint index_of(const GArray *executables, const char *path) {
    guint index = 0;
    while (index < executables->len && !mv_is_same_file(executable_at(executables, index)->section->path, path))
        index++;
    return index;
}

/* The host comes first. One that is linked for a fixed address can be nothing else. */
static GArray *executables_of(const GArray *sections) {
    GArray *executables = g_array_new(FALSE, FALSE, sizeof(executable));
    for (guint i = 0; i < sections->len; i++) {
        executable found = {mv_section_at(sections, i), NULL};
        if (index_of(executables, found.section->path) < executables->len)
            continue;
        bool is_fixed = i > 0 && mv_has_fixed_address(found.section->path);
        if (is_fixed && mv_has_fixed_address(executable_at(executables, 0)->section->path))
            mv_refuse("%s and %s are both linked for a fixed address, and all ranks share one process; build one of "
                      "them with -fPIE -pie",
                      executable_at(executables, 0)->section->arguments[0], found.section->arguments[0]);
        g_array_insert_val(executables, is_fixed ? 0 : executables->len, found);
    }
    return executables;
}

static const mv_library *library_like(const executable *program, const char *name) {
    for (guint i = 0; i < program->libraries->len; i++)
        if (strncmp(g_array_index(program->libraries, mv_library, i).name, name, strcspn(name, ".") + 1) == 0)
            return &g_array_index(program->libraries, mv_library, i);
    return NULL;
}

static void require_compatible(const executable *one, const executable *other) {
    const char *name = one->section->arguments[0], *other_name = other->section->arguments[0];
    if (!library_like(one, "libasan.") != !library_like(other, "libasan."))
        mv_refuse("only one of %s and %s is built with AddressSanitizer, and all ranks share one process; build both "
                  "with it, or neither",
                  name, other_name);
    for (guint i = 0; i < one->libraries->len; i++) {
        const mv_library *own = &g_array_index(one->libraries, mv_library, i), *like = library_like(other, own->name);
        if (like && g_regex_match_simple(RUNTIMES, own->name, G_REGEX_RAW, 0) &&
            !mv_is_same_file(own->path, like->path))
            mv_refuse("%s needs %s and %s needs %s, but all ranks share one process; build both with one toolchain",
                      name, own->path, other_name, like->path);
    }
}

static void find_libraries(GArray *executables, char **environment, const char *directory) {
    for (guint i = 0; i < executables->len; i++) {
        executable *each = executable_at(executables, i);
        each->libraries = mv_libraries_of(each->section->path, environment, directory);
        for (guint k = 0; k < each->libraries->len; k++)
            if (!g_array_index(each->libraries, mv_library, k).path)
                mv_refuse("%s needs the library %s, which cannot be found", each->section->arguments[0],
                          g_array_index(each->libraries, mv_library, k).name);
        for (guint other = 0; other < i; other++)
            require_compatible(executable_at(executables, other), each);
    }
}

static void add_item(GString *job, const char *name, guint index, const char *value) {
    g_autofree char *key = g_strdup_printf("%s %u", name, index);
    mv_job_add(job, key, "%s", value);
}

static void add_number(GString *job, const char *name, guint index, long number) {
    g_autofree char *text = g_strdup_printf("%ld", number);
    add_item(job, name, index, text);
}

/* The guests are loaded last, so that until they are linked anew their symbols hide none of the runtimes'. */
static char *add_executables(GString *job, const GArray *executables) {
    g_autoptr(GPtrArray) needed = g_ptr_array_new_with_free_func(g_free), guests = g_ptr_array_new();
    size_t thread_bytes = 0;
    mv_job_add(job, "executables", "%u", executables->len);
    for (guint i = 0; i < executables->len; i++) {
        const executable *each = executable_at(executables, i);
        g_autofree char *real = realpath(each->section->path, NULL);
        if (i > 0)
            g_ptr_array_add(guests, mv_guest_file(each->section->path, &thread_bytes));
        add_item(job, "executable", i, real ? real : each->section->path);
        add_item(job, "executable", i, i > 0 ? guests->pdata[i - 1] : each->section->path);
        for (guint k = 0; k < each->libraries->len; k++) {
            const char *path = g_array_index(each->libraries, mv_library, k).path;
            add_item(job, "executable", i, path);
            if (!g_ptr_array_find_with_equal_func(needed, path, g_str_equal, NULL))
                g_ptr_array_add(needed, g_strdup(path));
        }
        g_array_unref(each->libraries);
    }
    g_ptr_array_extend(needed, guests, NULL, NULL);
    g_autofree char *loader = mv_loader_file(needed, thread_bytes);
    mv_job_add(job, "loader", "%s", loader);
    /* The dynamic linker would put a library's thread-local variables there, where those of the guests are to be. */
    size_t padding = mv_thread_padding(executable_at(executables, 0)->section->path);
    g_ptr_array_set_size(needed, 0);
    g_autofree char *filler = padding ? mv_loader_file(needed, padding) : NULL;
    return filler ? g_strconcat(filler, ":", loader, NULL) : g_steal_pointer(&loader);
}

static void add_sections(GString *job, const GArray *sections, const GArray *executables) {
    mv_job_add(job, "sections", "%u", sections->len);
    for (guint i = 0; i < sections->len; i++) {
        const mv_job_section *section = mv_section_at(sections, i);
        add_number(job, "ranks", i, section->ranks);
        add_number(job, "executable-of", i, index_of(executables, section->path));
        for (char **word = section->arguments; *word; word++)
            add_item(job, "argument", i, *word);
        for (char **variable = section->variables; *variable; variable++)
            add_item(job, "variable", i, *variable);
    }
}

const mv_cohabitation *mv_cohabitation_of(const GArray *sections, char **environment, const char *directory) {
    static mv_cohabitation known;
    if (mv_is_plain_job(sections)) {
        known.host = mv_section_at(sections, 0);
        return &known;
    }
    if (known.fields)
        return &known;
    g_autoptr(GArray) executables = executables_of(sections);
    known = (mv_cohabitation){executable_at(executables, 0)->section, NULL, g_string_new(NULL)};
    add_sections(known.fields, sections, executables);
    if (executables->len > 1) {
        find_libraries(executables, environment, directory);
        known.loader = add_executables(known.fields, executables);
    }
    return &known;
}
