/* A growing string in the execution's memory; all zeroes is the empty one. */
#ifndef MV_TEXT_H
#define MV_TEXT_H

#include "base/alloc.h"

#include <stdarg.h>

typedef struct mv_text {
    char *bytes; /* ends in a NUL once anything has been added */
    size_t length;
} mv_text;

void mv_text_add_bytes(mv_text *text, const void *bytes, size_t length);
void mv_text_add(mv_text *text, const char *format, ...) MV_PRINTF(2);
/* The caller may release the result with mv_free. */
char *mv_format(const char *format, ...) MV_PRINTF(1);
char *mv_format_list(const char *format, va_list arguments);

#endif
