#include "runtime/job.h"

#include "base/alloc.h"
#include "mpi_model/profile.h"
#include "wire/spawning.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static struct {
    int descriptor;
    const char *start, *end;
    char executable[4096];
} job;

static const char *after_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static bool is_this_program(const char *path) {
    struct stat a, b; /* under valgrind only reading the link gives the program */
    return readlink("/proc/self/exe", job.executable, sizeof job.executable - 1) > 0 && path &&
           stat(job.executable, &a) == 0 && stat(path, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool mv_job_open(char **environment) {
    const char *digits = NULL;
    struct stat file;
    for (; *environment && !digits; environment++)
        digits = after_prefix(*environment, MV_JOB_VARIABLE "=");
    for (; digits && *digits; digits++)
        job.descriptor = 10 * job.descriptor + *digits - '0';
    if (!digits || fstat(job.descriptor, &file) != 0)
        return false;
    const char *start = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_PRIVATE, job.descriptor, 0);
    if (start == MAP_FAILED)
        return false;
    job.start = start;
    job.end = start + file.st_size;
    return is_this_program(mv_job_text("program"));
}

const char *mv_job_program(void) {
    return mv_job_text("any-program") ? job.executable : mv_job_text("program");
}

/* All processes share the descriptor's position. */
bool mv_job_was_taken(void) {
    return mv_job_text("front") && lseek(job.descriptor, 1, SEEK_CUR) > 1;
}

void mv_job_restore_environment(void) {
    close(job.descriptor);
    unsetenv(MV_JOB_VARIABLE);
    for (mv_field field = {0}; mv_job_next("restore", &field);) {
        char **entry = environ;
        size_t name_length = strcspn(field.value, "=");
        while (*entry && (strncmp(*entry, field.value, name_length) != 0 || (*entry)[name_length] != '='))
            entry++;
        if (mv_job_text("front") && after_prefix(field.value, "LD_LIBRARY_PATH")) /* which it may have added to */
            continue;
        if (*entry && field.value[name_length])
            *entry = (char *)field.value;
        else if (*entry)
            unsetenv(field.value);
    }
}

bool mv_job_next(const char *key, mv_field *field) {
    const char *cursor = field->key ? field->value + field->length + 1 : job.start;
    while (mv_wire_next(&cursor, job.end, field))
        if (mv_field_is(field, key))
            return true;
    return false;
}

const char *mv_job_text(const char *key) {
    mv_field field = {0};
    return mv_job_next(key, &field) ? field.value : NULL;
}

double mv_job_number(const char *key, double fallback) {
    const char *text = mv_job_text(key);
    return text ? strtod(text, NULL) : fallback;
}

int mv_job_host_count(void) {
    return (int)mv_job_number("host-count", 0);
}

/* A collective's fields name algorithms or selectors. */
static mv_forced forced_on(mv_collective collective) {
    const char *selector = mv_job_text("selector");
    mv_forced forced = {.selector = selector ? mv_selector_named(selector) : MV_AS_PROFILE};
    for (mv_field field = {0}; mv_job_next(mv_collective_name(collective), &field);) {
        if (mv_selector_named(field.value) != MV_AS_PROFILE)
            forced.selector = mv_selector_named(field.value);
        for (int inter = 0; inter < 2; inter++) {
            int algorithm = mv_algorithm_named(collective, inter, field.value);
            if (algorithm >= 0)
                forced.methods[inter] = mv_algorithm_method(collective, inter, algorithm);
        }
    }
    return forced;
}

mv_setup mv_job_setup(void) {
    mv_field placement = {0}, spare = {0}, hosts = {0};
    mv_job_next("hosts", &hosts);
    mv_job_next("placement", &placement);
    size_t spare_bytes = mv_job_next("spare-slots", &spare) ? spare.length : 0;
    const char **names = calloc((size_t)mv_job_host_count() + 1, sizeof *names), **next = names;
    int *host_of = malloc(placement.length + MV_MOST_SPAWNED * sizeof(int)), *host_of_spare = malloc(spare_bytes + 1);
    if (!names || !host_of || !host_of_spare)
        mv_die("out of memory");
    for (const char *name = hosts.value; name < hosts.value + hosts.length; name += strlen(name) + 1)
        *next++ = name;
    mv_setup setup = {.size = (int)(placement.length / sizeof(int)),
                      .profile = mv_profile_named(mv_job_text("profile")),
                      .profile_follows_library = mv_job_text("any-profile") != NULL,
                      .host_of = memcpy(host_of, placement.value, placement.length),
                      .host_names = names,
                      .spare_slots = (int)(spare_bytes / sizeof(int)),
                      .host_of_spare = spare_bytes ? memcpy(host_of_spare, spare.value, spare_bytes) : host_of_spare};
    setup.launched = setup.room = setup.size;
    setup.universe = (int)mv_job_number("universe", setup.size);
    for (mv_collective collective = 0; collective < MV_COLLECTIVES; collective++)
        setup.forced[collective] = forced_on(collective);
    return setup;
}
