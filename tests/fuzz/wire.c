#include "tests/fuzz/support/harness.h"

#include "wire/wire.h"

#include <string.h>

/* A program can write anything into the pipe for replies. */
void mv_fuzz(const mv_fuzz_input *input) {
    const char *cursor = input->bytes, *end = input->bytes + input->size;
    for (mv_field field; mv_wire_next(&cursor, end, &field);)
        g_assert_true(cursor <= end && strlen(field.value) <= field.length);
}
