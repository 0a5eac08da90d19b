#include "base/text.h"

#include <stdio.h>
#include <string.h>

void mv_text_add_bytes(mv_text *text, const void *bytes, size_t length) {
    text->bytes = mv_grow(text->bytes, text->length + length + 1);
    if (length)
        memcpy(text->bytes + text->length, bytes, length);
    text->length += length;
    text->bytes[text->length] = '\0';
}

static void add_list(mv_text *text, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    if (length < 0)
        mv_die("cannot format '%s'", format);
    text->bytes = mv_grow(text->bytes, text->length + (size_t)length + 1);
    text->length += (size_t)vsnprintf(text->bytes + text->length, (size_t)length + 1, format, arguments);
}

void mv_text_add(mv_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_list(text, format, arguments);
    va_end(arguments);
}

char *mv_format_list(const char *format, va_list arguments) {
    mv_text text = {0};
    add_list(&text, format, arguments);
    return text.bytes;
}

char *mv_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *result = mv_format_list(format, arguments);
    va_end(arguments);
    return result;
}
