/* Starts the program with the library in it, hands it a job, and follows its replies. */
#ifndef MV_LAUNCH_H
#define MV_LAUNCH_H

#include "launch/job.h"
#include "launch/sections.h"

typedef struct mv_launch_order {
    GString *job;
    const GArray *sections; /* with their paths */
    const char *wrapper;    /* a command line, or NULL */
    void (*on_reply)(void *context, const mv_field *field);
    void *context;
    bool checks;
    int input;             /* a descriptor to be its stdin; 0 for the launcher's own */
    const char *directory; /* NULL for this one */
} mv_launch_order;

typedef struct mv_launch_result {
    bool finished;   /* the engine has said so */
    int wait_status; /* as of SIGINT, if any signal to the launcher has cut it short */
} mv_launch_result;

mv_launch_result mv_launch(const mv_launch_order *order);
/* Only starts it. The caller reads the replies from the other end of `reply`, and reaps the process. */
GPid mv_launch_start(const mv_launch_order *order, int reply);
/* For when the library has not started in it. */
char *mv_why_not_loaded(const GArray *sections);
/* The path by which a program that is launched can load one of mpiverse's libraries. */
char *mv_library_to_load(const char *name);

#endif
