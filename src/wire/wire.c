#include "wire/wire.h"

#include <stdlib.h>
#include <string.h>

void mv_wire_put(mv_wire_sink *sink, void *context, const char *key, const void *value, size_t length) {
    sink(context, key, strlen(key) + 1);
    sink(context, &length, sizeof length);
    sink(context, value, length);
    sink(context, "", 1);
}

bool mv_wire_next(const char **cursor, const char *end, mv_field *field) {
    const char *key_end = *cursor < end ? memchr(*cursor, '\0', (size_t)(end - *cursor)) : NULL;
    if (!key_end || (size_t)(end - key_end) <= sizeof field->length)
        return false;
    memcpy(&field->length, key_end + 1, sizeof field->length);
    field->key = *cursor;
    field->value = key_end + 1 + sizeof field->length;
    if (field->length >= (size_t)(end - field->value) || field->value[field->length] != '\0')
        return false;
    *cursor = field->value + field->length + 1;
    return true;
}

mv_field mv_field_in(const char *bytes, size_t length, const char *key) {
    const char *end = bytes + length;
    for (mv_field field; mv_wire_next(&bytes, end, &field);)
        if (mv_field_is(&field, key))
            return field;
    return (mv_field){0};
}

bool mv_field_is(const mv_field *field, const char *key) {
    return strcmp(field->key, key) == 0;
}

long mv_field_integer(const mv_field *field) {
    return strtol(field->value, NULL, 10);
}
