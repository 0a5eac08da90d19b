/* One copy of the program, for the host's own use. */
#ifndef MV_PROCESS_H
#define MV_PROCESS_H

#include "base/alloc.h"
#include "host/host.h"
#include "host/images.h"

#include <dlfcn.h>
#include <setjmp.h>

/* Above any id that Linux gives out, so that a signal for a copy cannot reach a stranger. */
enum { MV_FIRST_PID = 5000000 };

typedef struct mv_exit_handler {
    void (*function)(void *);
    void *argument;
    const void *owner; /* an address in the image that has registered it; or NULL */
} mv_exit_handler;

typedef struct mv_process {
    int id;
    bool alive;
    void *stack_pointer;             /* while it is suspended; NULL until it first runs */
    char *globals;                   /* the small ones, while they are swapped out */
    int copied_ranges, large_ranges; /* of globals that it has had in place; libraries add further ones */

    MV_ARRAY(struct mv_open_library) libraries;
    bool runs_script, script_may_fail, script_is_torn_down;
    uint32_t script_callers;   /* of its latest call; see host/callers.h */
    const mv_ending *foreseen; /* see host/scripts/python_exits.h */
    MV_ARRAY(mv_exit_handler) exit_handlers, thread_exit_handlers, quick_exit_handlers;
    MV_ARRAY(struct mv_fork_handlers) fork_handlers;
    MV_ARRAY(mv_exit_handler) key_destructors;
    MV_ARRAY(void *) thread_keys; /* the values of its current thread */
    struct mv_threads *threads;   /* NULL until it starts one */
    int critical_section;         /* OpenMP's that has no name */
    MV_ARRAY(int) children;
    int exit_status;
    bool destructed;
    struct mv_random_state *random;
    struct mv_getopt_state *getopt;
    MV_ARRAY(struct mv_result) results;
    struct mv_settings_of_copy *settings;
    struct mv_signals *signals;
    struct mv_timers *timers;
    struct rlimit *limits;
    char **environment;
    char **argv;
    const struct mv_section *section; /* of a copy that has been added */
    char *strtok_rest;
    uint64_t file_calls;
    MV_ARRAY(mv_range) mappings;
    struct mv_folded_blocks *folded;
    struct _IO_FILE *streams; /* its list of them, while it is swapped out */
    char *directory;          /* NULL for the one that the process started in */
} mv_process;

/* The copy on whose behalf code is running; NULL in the engine. */
extern mv_process *mv_running;
extern const mv_host_hooks *mv_hooks;
/* The program's globals may be unmapped, and with them `stdout`, `environ` and whatever else the linker has copied
 * there from the C library. A signal handler must leave its work for later. */
extern volatile bool mv_is_switching;

/* Present when the program is built with AddressSanitizer. */
__attribute__((weak, visibility("default"))) void __sanitizer_start_switch_fiber(void **fake_stack, const void *bottom,
                                                                                 size_t bytes);
__attribute__((weak, visibility("default"))) void
__sanitizer_finish_switch_fiber(void *fake_stack, const void **old_bottom, size_t *old_bytes);

/* Only host/process.c and host/switching.c use this. */
typedef struct mv_copy_table {
    int count;
    int first_count, room; /* before any has been added, and at most */
    long pid;
    mv_process *processes;
    void *engine_stack_pointer;
    const void *engine_stack;
    size_t engine_stack_bytes;
    jmp_buf *visit; /* where to go if the running copy ends while on another's stack */
    mv_ending ending;
    mv_misuse (*audit_heap)(int copy, bool has_failed);
} mv_copy_table;

extern mv_copy_table mv_copies;

/* On a copy's stack, right after a switch to it. */
void mv_copy_arrives(void *fake_stack);

/* Ends the running copy. */
_Noreturn void mv_process_end(const mv_ending *ending);
_Noreturn void mv_process_refuse(const char *what);
int mv_process_count(void);
int mv_process_room(void);
/* Makes one more copy ready to start, with a number above those of the first ones. It takes `directory` over. */
void mv_process_add(int id, const struct mv_section *section, char *directory);
const mv_process *mv_process_at(int id);
/* The copy that has started that process, or -1. */
int mv_process_with_child(int pid);
/* Before the execution's memory goes, where a signal handler might still look for them. */
void mv_processes_forget(void);
/* The running copy, if any, has done what mv_host_reset cannot undo. */
void mv_spoil_reset(void);
/* Runs the exit handlers and destructors of the running copy, and ends it. */
_Noreturn void mv_process_exit(int status);
/* Of the running copy: those that a library has registered. */
void mv_run_exit_handlers_of(const mv_image *image);
void mv_forget_fork_handlers_of(const mv_image *image);
bool mv_has_thread_destructors(const mv_image *image);
/* False in a child that shares a copy's memory. */
bool mv_is_host_process(void);
/* In the child of a copy's fork. */
extern bool mv_is_child;
/* NULL unless a child of the running copy has called mv_child_refuse. */
const mv_ending *mv_child_refusal(void);
/* Adds the state of the running copy's generators to a hash. */
uint64_t mv_random_hash(uint64_t hash);

/* What other parts of the C library's state need before any copy runs, and at a switch. Either side of that may be
 * NULL, for the engine. */
void mv_rlimits_prepare(void);
void mv_children_prepare(void);
void mv_exit_prepare(void);
void mv_directory_prepare(void);
void mv_directory_switch(const mv_process *from, const mv_process *to);
void mv_settings_switch(const mv_process *from, const mv_process *to);

/* The next definition after this library's, or else one in a library that has come late; or NULL. */
void *mv_next_symbol(const char *name);
/* The function that an interposed one stands in front of. */
#define MV_REAL(name)                                         \
    (__extension__({                                          \
        static __typeof__(name) *real_function;               \
        if (!real_function)                                   \
            *(void **)&real_function = mv_next_symbol(#name); \
        real_function;                                        \
    }))

#endif
