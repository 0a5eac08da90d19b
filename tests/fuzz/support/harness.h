/* What the fuzz targets share. A target defines mv_fuzz, which gives one input to a reader and checks what comes back.
 * The reader may refuse it instead; anything else, such as a crash or a hang, is a bug. */
#ifndef MV_FUZZ_HARNESS_H
#define MV_FUZZ_HARNESS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct mv_fuzz_input {
    const char *bytes; /* followed by a NUL */
    size_t size;
    const char *path; /* of a file that holds them */
} mv_fuzz_input;

void mv_fuzz(const mv_fuzz_input *input);
/* For input that the target has made, and that must be taken. */
void mv_fuzz_allow_refusal(bool allowed);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
