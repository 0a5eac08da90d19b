#include "sim/platform/ready_platforms.h"

#include "support/diagnostics.h"
#include "support/files.h"

#include <string.h>

static char *names_in(const char *folder) {
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    GList *names = NULL;
    for (const char *file; entries && (file = g_dir_read_name(entries));)
        names = g_list_insert_sorted(names, g_strndup(file, strcspn(file, ".")), (GCompareFunc)strcmp);
    GString *list = g_string_new(NULL);
    for (const GList *each = names; each; each = each->next)
        g_string_append_printf(list, "%s%s", list->len ? ", " : "", (const char *)each->data);
    g_list_free_full(names, g_free);
    return g_string_free(list, FALSE);
}

const char *mv_platform_path(const char *given) {
    bool is_file = g_file_test(given, G_FILE_TEST_EXISTS) && !g_file_test(given, G_FILE_TEST_IS_DIR);
    if (is_file || !*given || strpbrk(given, "./"))
        return given;
    g_autofree char *folder = mv_installed_path(MV_PLATFORMS_FROM_BIN);
    g_autofree char *path = g_strconcat(folder, "/", given, ".xml", NULL);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return g_intern_string(path);
    if (!g_file_test(given, G_FILE_TEST_EXISTS))
        mv_refuse("cannot read the platform %s: there is no such file, and the ready platforms are %s", given,
                  names_in(folder));
    return given;
}
