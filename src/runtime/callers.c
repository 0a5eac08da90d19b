#include "runtime/callers.h"

#include "host/callers.h"
#include "host/images.h"
#include "host/scripts/python_frames.h"
#include "mpi_model/call.h"
#include "runtime/job.h"

static const mv_image *executable;

static uint32_t of_any_call(const mv_call *call) {
    return mv_callers_note(call->rank->id, call->origin.site, call);
}

static uint32_t of_libraries(const mv_call *call) {
    return (uintptr_t)call->origin.site - executable->low < executable->high - executable->low && !mv_python
               ? 0
               : of_any_call(call);
}

/* Only debug information tells a header's code from the rest of the executable. In C it seldom calls MPI, so a search
 * leaves that to the replay that confirms each error. */
void mv_keep_callers(void) {
    int count;
    bool is_search = mv_job_text("buffering") && !mv_job_text("sought");
    bool has_templates = mv_program_needs("libstdc++.so") || mv_program_needs("libc++.so");
    if (mv_image_named("vgpreload")) /* valgrind would object to the search through the stack */
        return;
    executable = mv_images(&count);
    mv_callers_of = is_search && !has_templates ? of_libraries : of_any_call;
}
