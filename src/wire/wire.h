/* How the launcher and the library inside the program's process talk: streams of named fields.
 *
 * The launcher writes a job into a file in memory, whose descriptor MV_JOB_VARIABLE names; the library answers through
 * a pipe or a socket. Both ends come from one build, so the format needs no version. Numbers travel as text. */
#ifndef MV_WIRE_H
#define MV_WIRE_H

#include <stdbool.h>
#include <stddef.h>

#define MV_JOB_VARIABLE "MPIVERSE_JOB"

typedef struct mv_field {
    const char *key;
    const char *value; /* followed by a NUL */
    size_t length;
} mv_field;

typedef void mv_wire_sink(void *context, const void *bytes, size_t length);

void mv_wire_put(mv_wire_sink *sink, void *context, const char *key, const void *value, size_t length);
/* Reads the field at *cursor and moves past it. False if the bytes before `end` hold no whole field. */
bool mv_wire_next(const char **cursor, const char *end, mv_field *field);
/* The first field of that name among the bytes. Its key is NULL if there is none. */
mv_field mv_field_in(const char *bytes, size_t length, const char *key);
bool mv_field_is(const mv_field *field, const char *key);
long mv_field_integer(const mv_field *field);

#endif
