#include "support/own_outputs.h"

#include "support/files.h"

#include <string.h>
#include <sys/stat.h>

/* An editor may have added a byte order mark. */
#define LEAD "^(\xef\xbb\xbf)?\\s*"
#define FORMAT "{\\s*\"format\":\\s*\\d+,\\s*"
#define TEXT "\"(?:[^\"\\\\]|\\\\.)*+\""

typedef struct kind {
    const char *what;
    bool is_report;
    const char *start;
} kind;

static const kind kinds[] = {
    {"report", true, LEAD FORMAT "\"verdict\":\\s*\"(verified|failed|incomplete)\""},
    {"report", true, "\\A\\s*{[\\s\\S]*\"verdict\":\\s*\"(verified|failed|incomplete)\""}, /* as a filter has left it */
    {"report", true, LEAD FORMAT "\"simulated_seconds\":[^,]+,\\s*\"findings\":"},
    {"report", true, LEAD FORMAT "\"model\":\\s*" TEXT ",\\s*\"inter\":"},
    {"report", true,
     LEAD "{\\s*\"\\$schema\":\\s*\"[^\"]*\",\\s*\"version\":\\s*\"2[.0-9]*\",\\s*\"runs\":\\s*\\[\\s*{\\s*\"tool\":"
          "\\s*{\\s*"
          "\"driver\":\\s*{\\s*\"name\":\\s*\"mpiverse\""},
    {"report", true, LEAD "<\\?xml[^>]*>\\s*<testsuites name=\"mpiverse\""},
    {"table", true, LEAD "collective,ranks,bytes,algorithm,seconds,"},
    {"plot", true,
     LEAD
     "<\\?xml[^>]*>\\s*<svg [^>]* font-family='Helvetica, Arial, sans-serif' font-size='12'>\\s*<rect width='100%'"},
    {"timeline", false,
     LEAD "{\"displayTimeUnit\":\"ns\",\"traceEvents\":\\[\\s*{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":"},
    {"trace", false, LEAD "# Written by mpiverse "},
    {"trace", false, LEAD "#This file was generated using SimGrid"}, /* smpirun has the same default name */
    {"calibration", false, LEAD FORMAT "\"library\":\\s*(null|" TEXT "),\\s*\"(hosts|nominal_bandwidth)\":"},
    {"measurements", false, LEAD "mpiverse-measurements"},
    {"measurements", false, "\\Wmpiverse-measurements"}, /* after what a launcher prints */
    {"benchmark", false, LEAD "/\\* The benchmark of `mpiverse calibrate`"},
};

bool mv_is_report(const char *path) {
    g_autofree char *start = mv_start_of_file(path);
    for (const kind *each = kinds; *start && each < kinds + G_N_ELEMENTS(kinds); each++)
        if (each->is_report && g_regex_match_simple(each->start, start, G_REGEX_RAW, 0))
            return true;
    return false;
}

static bool is_of(const kind *wanted, const char *start, bool is_all) {
    g_autoptr(GRegex) pattern = g_regex_new(wanted->start, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    bool may_be_cut = is_all && *wanted->start == '^';
    return g_regex_match(pattern, start, may_be_cut ? G_REGEX_MATCH_PARTIAL_SOFT : 0, &match) ||
           g_match_info_is_partial_match(match);
}

bool mv_may_replace(const char *what, const char *path) {
    g_autofree char *target = mv_final_path(path);
    struct stat file;
    if (mv_descriptor_named(target) >= 0 || stat(path, &file) != 0 || !S_ISREG(file.st_mode) || file.st_size == 0)
        return true;
    g_autofree char *start = mv_start_of_file(path);
    bool is_judged = false;
    for (const kind *each = kinds; each < kinds + G_N_ELEMENTS(kinds); each++) {
        if (strcmp(each->what, what) != 0)
            continue;
        if (is_of(each, start, (off_t)strlen(start) == file.st_size))
            return true;
        is_judged = true;
    }
    return !is_judged;
}
