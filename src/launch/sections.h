/* The programs that a job is made of. */
#ifndef MV_LAUNCH_SECTIONS_H
#define MV_LAUNCH_SECTIONS_H

#include <glib.h>
#include <stdbool.h>

/* A program of a job, and the ranks that run it. Colons part the sections: `-np 2 ./a x : -np 4 ./b y`. */
typedef struct mv_job_section {
    long ranks;          /* 0 in a job of one section */
    char **arguments;    /* with the program's name as it was given */
    char **variables;    /* NAME=VALUE */
    char *path, *digest; /* of the program; NULL until they are known */
} mv_job_section;

static inline mv_job_section *mv_section_at(const GArray *sections, guint index) {
    return &g_array_index(sections, mv_job_section, index);
}

/* The file name of the script, if the program is Python; or else the program's. */
static inline char *mv_section_name(const mv_job_section *section) {
    g_autofree char *program = g_path_get_basename(section->path);
    for (char **word = section->arguments + 1; g_str_has_prefix(program, "python") && *word; word++)
        if (g_str_has_suffix(*word, ".py"))
            return g_path_get_basename(*word);
    return g_steal_pointer(&program);
}

/* One section, with no variables of its own. */
static inline bool mv_is_plain_job(const GArray *sections) {
    return sections->len == 1 && !mv_section_at(sections, 0)->variables[0];
}

#endif
