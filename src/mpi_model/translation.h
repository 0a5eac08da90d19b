/* A call may come through another binary interface than MPICH's. src/abi then translates its arguments, and the model
 * works on copies of those that hold handles, statuses or constants. This is what the model must know of that. */
#ifndef MV_TRANSLATION_H
#define MV_TRANSLATION_H

#include <stdbool.h>
#include <stddef.h>

/* What the header that a program was built with has promised it. */
typedef struct mv_header {
    const char *library; /* as MPI_Get_library_version names it */
    int version, subversion;
    bool is_standard_abi;
    bool is_fortran; /* all is passed by reference, and the error code last */
    size_t handle_bytes;
    int bsend_overhead;
    int error_string_bytes, object_name_bytes; /* with the zero at the end */
    int longest_info_key, longest_info_value;
} mv_header;

typedef struct mv_copied_argument {
    void *copy, *original;
    size_t item_bytes, original_item_bytes;
} mv_copied_argument;

enum { MV_MOST_COPIES = 6 };

typedef struct mv_translation {
    const mv_header *header;
    int not_spawned; /* in a call that spawns: the caller's MPI_ERR_SPAWN */
    int count;
    mv_copied_argument copies[MV_MOST_COPIES];
} mv_translation;

/* Calls a function of the program's that takes other arguments than MPICH 4.0 would give it. */
typedef struct mv_proxy {
    void (*call)(void); /* NULL if there is no need; its type depends on the kind of function */
    const void *convention;
    void *state;
} mv_proxy;

/* If `*start` is a copy, these become the program's own memory. `bytes` may be those of one item, or of all. */
static inline void mv_find_original(const mv_translation *translation, void **start, size_t *bytes) {
    for (int i = 0; translation && i < translation->count; i++) {
        const mv_copied_argument *each = &translation->copies[i];
        if (each->copy == *start) {
            *start = each->original;
            *bytes = *bytes / each->item_bytes * each->original_item_bytes;
            return;
        }
    }
}

/* Where translated calls enter, with their mv_function in eax, and in r11 the address of their header. */
__attribute__((visibility("default"))) void mpiverse_translate(void), mpiverse_translate_query(void);

#endif
