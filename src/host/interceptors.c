#include "host/interceptors.h"

#include "host/images.h"

#include <stddef.h>
#include <unwind.h>

__attribute__((weak, visibility("default"))) void __asan_init(void);

typedef struct walk {
    const void *caller;
    bool has_reached;
} walk;

static bool is_in_sanitizer(const void *address) {
    const mv_image *sanitizer = __asan_init ? mv_image_named("libasan.so") : NULL;
    return sanitizer && mv_image_at(address) == sanitizer;
}

static _Unwind_Reason_Code pass_frame(struct _Unwind_Context *context, void *argument) {
    walk *way = argument;
    const void *address = (const void *)_Unwind_GetIP(context);
    way->has_reached |= address == way->caller;
    if (!way->has_reached || is_in_sanitizer(address))
        return _URC_NO_REASON;
    way->caller = address;
    return _URC_END_OF_STACK;
}

const void *mv_caller_past_interceptor(const void *caller) {
    walk way = {caller, false};
    if (is_in_sanitizer(caller))
        _Unwind_Backtrace(pass_frame, &way);
    return way.caller;
}
