/* AddressSanitizer stands between a program and many functions of the C library. */
#ifndef MV_INTERCEPTORS_H
#define MV_INTERCEPTORS_H

/* `caller` is a return address on the stack. If it lies in the sanitizer, the next one that does not. */
const void *mv_caller_past_interceptor(const void *caller);

#endif
