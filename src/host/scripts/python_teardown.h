/* At its exit CPython destroys all objects one by one, which takes far longer than a small script does. This leaves
 * that out where nothing could show it: no object has a finalizer that does anything, and every extension is one whose
 * deallocators only free memory. All else runs as usual: atexit's and Py_AtExit's functions, and those of the C
 * library. */
#ifndef MV_PYTHON_TEARDOWN_H
#define MV_PYTHON_TEARDOWN_H

#include <stdbool.h>

/* NULL for never; or says whether the running copy's memory may stay allocated, for all that the client cares. */
extern bool (*mv_python_may_skip_teardown)(void);

/* The running copy's interpreter is about to start its script. */
void mv_python_watch_teardown(void);

#endif
