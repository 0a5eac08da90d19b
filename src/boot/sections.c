#include "boot/sections.h"

#include "abi/intel_symbols.h"
#include "base/alloc.h"
#include "host/programs.h"
#include "runtime/job.h"
#include "runtime/reply.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void *zeroed(size_t count, size_t bytes) {
    void *memory = calloc(count + 1, bytes);
    if (!memory)
        mv_die("out of memory");
    return memory;
}

/* The values of the fields "NAME INDEX", which end in NULL. */
static char **list_in_job(const char *name, int index, int *count) {
    char key[64];
    snprintf(key, sizeof key, "%s %d", name, index);
    *count = 0;
    for (mv_field field = {0}; mv_job_next(key, &field);)
        ++*count;
    char **list = zeroed((size_t)*count, sizeof *list), **next = list;
    for (mv_field field = {0}; mv_job_next(key, &field);)
        *next++ = memcpy(zeroed(field.length, 1), field.value, field.length);
    return list;
}

static int number_in_job(const char *name, int index) {
    char key[64];
    snprintf(key, sizeof key, "%s %d", name, index);
    return (int)mv_job_number(key, 0);
}

static char **environment_of(int section) {
    int added, count = 0;
    char **variables = list_in_job("variable", section, &added);
    while (environ[count])
        count++;
    char **all = memcpy(zeroed((size_t)count + (size_t)added, sizeof *all), environ, (size_t)count * sizeof *all);
    for (char **variable = variables; *variable; variable++) {
        char **entry = all;
        while (*entry && strncmp(*entry, *variable, strcspn(*variable, "=") + 1) != 0)
            entry++;
        *entry = *variable;
    }
    free(variables);
    return all;
}

static mv_image *image_of_file(const char *path) {
    int count;
    struct stat wanted, file;
    const mv_image *images = mv_images(&count);
    for (int i = 0; i < count; i++)
        if (strcmp(images[i].path, path) == 0)
            return (mv_image *)&images[i];
    for (int i = 0; i < count; i++)
        if (stat(path, &wanted) == 0 && stat(*images[i].path ? images[i].path : mv_job_program(), &file) == 0 &&
            file.st_dev == wanted.st_dev && file.st_ino == wanted.st_ino)
            return (mv_image *)&images[i];
    mv_reply_bad_input("%s has not been loaded; has it changed meanwhile?", path);
}

/* The job lists the executable's own path, that of the file which was loaded for it, and then its libraries. */
static mv_linkage *linkage_of(int executable) {
    int count;
    char **paths = list_in_job("executable", executable, &count);
    mv_image_list scope = {zeroed((size_t)count, sizeof(void *)), count - 1};
    for (int i = 1; i < count; i++) {
        mv_image *image = image_of_file(paths[i]);
        scope.items[i - 1] = image;
        if (i == 1 && *image->path)
            image->path = paths[0];
    }
    free(paths);
    return mv_linkage_new(scope);
}

static void link_executables(mv_section *sections, int count) {
    int executables = (int)mv_job_number("executables", 0);
    for (int executable = 0; executable < executables; executable++) {
        mv_linkage *linkage = linkage_of(executable);
        const mv_image *image = mv_linkage_executable(linkage);
        mv_main_function *main = *image->path ? mv_main_of(image) : NULL;
        for (int i = 0; i < count; i++) {
            if (number_in_job("executable-of", i) != executable)
                continue;
            sections[i].linkage = linkage;
            sections[i].program.main = main ? main : sections[i].program.main;
        }
    }
    mv_image *loader = image_of_file(mv_job_text("loader"));
    loader->own = false;
    const char *obstacle = mv_link_all(loader);
    if (obstacle)
        mv_reply_bad_input("these programs cannot share a process: %s", obstacle);
}

void mv_sections_take(mv_main_function *main) {
    int count = (int)mv_job_number("sections", 0);
    mv_keep_fortran_marks_apart();
    if (count == 0)
        return;
    mv_section *sections = zeroed((size_t)count, sizeof *sections);
    for (int i = 0; i < count; i++) {
        sections[i] = (mv_section){{.main = main}, number_in_job("ranks", i), environment_of(i), NULL, i};
        sections[i].program.argv = list_in_job("argument", i, &sections[i].program.argc);
    }
    if (mv_job_text("loader"))
        link_executables(sections, count);
    mv_programs_divide(sections, count);
}
