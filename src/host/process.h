/* One copy of the program, for the host's own use. */
#ifndef MV_PROCESS_H
#define MV_PROCESS_H

#include "base/alloc.h"
#include "host/host.h"
#include "host/images.h"

#include <dlfcn.h>

/* Above any id that Linux gives out, so that a signal for a copy cannot reach a stranger. */
enum { MV_FIRST_PID = 5000000 };

typedef struct mv_exit_handler {
    void (*function)(void *);
    void *argument;
} mv_exit_handler;

typedef struct mv_process {
    int id;
    bool alive;
    void *stack_pointer; /* while it is suspended; NULL until it first runs */
    char *globals;       /* the small ones, while they are swapped out */

    MV_ARRAY(mv_exit_handler) exit_handlers, thread_exit_handlers;
    MV_ARRAY(void *) thread_keys;
    MV_ARRAY(int) children;
    int exit_status;
    bool destructed;
    struct mv_random_state *random;
    struct mv_getopt_state *getopt;
    struct tm *calendar;
    char **environment;
    char **argv;
    char *strtok_rest;
    uint64_t file_calls;
    MV_ARRAY(mv_range) mappings;
    struct mv_folded_blocks *folded;
    int redirected[3]; /* 1 + the descriptor that stands for stdin, stdout or stderr; 0 for the usual one */
    bool closed[3];    /* since the last switch */
    char *directory;   /* NULL for the one that the process started in */
} mv_process;

/* The copy on whose behalf code is running; NULL in the engine. */
extern mv_process *mv_running;
extern const mv_host_hooks *mv_hooks;

/* Ends the running copy. */
_Noreturn void mv_process_end(const mv_ending *ending);
_Noreturn void mv_process_refuse(const char *what);
int mv_process_count(void);
/* The running copy, if any, has done what mv_host_reset cannot undo. */
void mv_spoil_reset(void);
/* Runs the exit handlers and destructors of the running copy, and ends it. */
_Noreturn void mv_process_exit(int status);
/* False in a child that shares a copy's memory. */
bool mv_is_host_process(void);
/* In the child of a copy's fork. */
extern bool mv_is_child;
/* NULL unless a child of the running copy has called mv_child_refuse. */
const mv_ending *mv_child_refusal(void);
void mv_children_prepare(void);
/* Takes over the signals that end a process, other than faults. */
void mv_signals_prepare(void);
/* From now on a fault ends the process quietly. */
void mv_host_quit_on_fault(int status);
/* One whose handler a copy cannot replace. */
bool mv_is_host_signal(int number);
bool mv_is_in_fortran_runtime(const void *address);
/* Gives all signals back, in a child. */
void mv_signals_restore(void);
/* A write to a standard descriptor has failed with errno. If the fault lies with mpiverse's stream, the job is
 * given up; true if it has been already. */
bool mv_streams_note_failure(int descriptor);
void mv_streams_check(void);
/* True for mpiverse's own descriptors. */
bool mv_is_kept_descriptor(int descriptor);
/* For those that last for one execution. */
void mv_note_kept_descriptor(int descriptor, bool is_kept);
void mv_descriptors_reset(void);
/* One that a reset leaves open: to close or replace it spoils the reset. */
void mv_note_spare_descriptor(int descriptor);
/* The running copy is about to close or replace it. */
void mv_note_loss_of_descriptor(int descriptor);

/* The parts of a switch that belong to the C library's state. Either side may be NULL, for the engine. */
void mv_streams_prepare(void);
void mv_streams_begin(const mv_process *process);
void mv_streams_flush(void);
void mv_streams_switch(const mv_process *from, const mv_process *to);
/* True for the stdout and stderr that the running copy has started with, and for its stdin if that is empty. */
bool mv_is_shared_stream(int descriptor);
void mv_directory_prepare(void);
void mv_exit_prepare(void);
void mv_count_file_call(const void *caller);
/* The running copy's mappings that meet the range are no longer hashed. */
void mv_forget_mappings(mv_range range);
/* These add the running copy's dealings with the kernel, and the state of its generators, to a hash. */
uint64_t mv_effects_hash(uint64_t hash);
uint64_t mv_random_hash(uint64_t hash);
void mv_directory_switch(const mv_process *from, const mv_process *to);

/* The function that an interposed one stands in front of. */
#define MV_REAL(name)                                           \
    (__extension__({                                            \
        static __typeof__(name) *real_function;                 \
        if (!real_function)                                     \
            *(void **)&real_function = dlsym(RTLD_NEXT, #name); \
        real_function;                                          \
    }))

#endif
