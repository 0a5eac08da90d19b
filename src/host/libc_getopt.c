/* getopt, for each copy. optind and its kin are among a copy's globals, but the C library also remembers, out of
 * reach, its place within "-abc" and the operands that it has skipped. When another copy has used it since, this
 * copy's calls so far are repeated to bring that back. */
#include "host/process.h"

#include <getopt.h>
#include <string.h>

typedef struct request {
    int (*parse)(int, char *const *, const char *, const struct option *, int *);
    int argc;
    char *const *argv;
    const char *short_options;
    const struct option *long_options;
} request;

typedef struct mv_getopt_state {
    char *const *argv;
    int argc;
    char **first_order;    /* of the arguments */
    MV_ARRAY(int) indices; /* optind before each call */
} mv_getopt_state;

static const mv_getopt_state *last_user;

static void repeat_calls(const request *asked, const mv_getopt_state *state) {
    int kept_optind = optind, kept_opterr = opterr;
    opterr = 0;
    optind = 0;
    asked->parse(1, asked->argv, asked->short_options, asked->long_options, NULL);
    if (state->indices.count > 0)
        memcpy((char **)asked->argv, state->first_order, (size_t)asked->argc * sizeof(char *));
    for (int i = 0; i < state->indices.count; i++) {
        optind = state->indices.items[i];
        asked->parse(asked->argc, asked->argv, asked->short_options, asked->long_options, NULL);
    }
    optind = kept_optind;
    opterr = kept_opterr;
}

static int parse(const request *asked, int *long_index) {
    if (mv_running && asked->argc > 0) {
        if (!mv_running->getopt) {
            mv_running->getopt = MV_NEW(mv_getopt_state);
            last_user = NULL;
        }
        mv_getopt_state *state = mv_running->getopt;
        if (state->argv != asked->argv || state->argc != asked->argc || optind == 0) {
            state->argv = asked->argv;
            state->argc = asked->argc;
            state->first_order = mv_copy(asked->argv, (size_t)asked->argc * sizeof(char *));
            state->indices.count = 0;
        }
        if (last_user != state)
            repeat_calls(asked, state);
        last_user = state;
        MV_PUSH(state->indices, optind);
    }
    int result = asked->parse(asked->argc, asked->argv, asked->short_options, asked->long_options, long_index);
    if (mv_running && mv_running->getopt && result == -1)
        mv_running->getopt->argv = NULL;
    return result;
}

/* What `getopt` means in a program that asks for POSIX alone. */
MV_EXPORT int __posix_getopt(int argc, char *const *argv, const char *options);

static int real_getopt(int argc, char *const *argv, const char *options, const struct option *none, int *index) {
    (void)none, (void)index;
    return MV_REAL(getopt)(argc, argv, options);
}

static int real_posix_getopt(int argc, char *const *argv, const char *options, const struct option *none, int *index) {
    (void)none, (void)index;
    return MV_REAL(__posix_getopt)(argc, argv, options);
}

MV_EXPORT int getopt(int argc, char *const *argv, const char *options) {
    return parse(&(request){real_getopt, argc, argv, options, NULL}, NULL);
}

int __posix_getopt(int argc, char *const *argv, const char *options) {
    return parse(&(request){real_posix_getopt, argc, argv, options, NULL}, NULL);
}

MV_EXPORT int getopt_long(int argc, char *const *argv, const char *options, const struct option *names, int *index) {
    return parse(&(request){MV_REAL(getopt_long), argc, argv, options, names}, index);
}

MV_EXPORT int getopt_long_only(int argc, char *const *argv, const char *options, const struct option *names,
                               int *index) {
    return parse(&(request){MV_REAL(getopt_long_only), argc, argv, options, names}, index);
}
