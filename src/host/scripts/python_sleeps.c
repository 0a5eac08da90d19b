#include "host/scripts/python_sleeps.h"

#include "host/scripts/python_objects.h"
#include "host/timers.h"

#include <time.h>

typedef mv_python_object object;

double PyFloat_AsDouble(object *number);
int PyType_IsSubtype(object *type, object *base);
void *PyEval_SaveThread(void);
void PyEval_RestoreThread(void *state);
int PyErr_CheckSignals(void);

static mv_python_function *real_sleep;

static bool is_a(object *value, const char *type) {
    return MV_PYTHON(PyType_IsSubtype)(value->type, mv_python_symbol(type));
}

/* The real one knows what to say about an unusual argument. */
static object *sleep_only(object *module, object *length) {
    double seconds =
        is_a(length, "PyFloat_Type") || is_a(length, "PyLong_Type") ? MV_PYTHON(PyFloat_AsDouble)(length) : -1;
    if (!(seconds >= 0 && seconds < MV_BILLION)) {
        MV_PYTHON(PyErr_Clear)();
        return ((object * (*)(object *, object *)) real_sleep)(module, length);
    }
    int64_t nanoseconds = (int64_t)(seconds * MV_BILLION);
    struct timespec left = mv_timespec_of(nanoseconds + ((double)nanoseconds < seconds * MV_BILLION));
    for (;;) {
        void *state = MV_PYTHON(PyEval_SaveThread)();
        bool is_over = nanosleep(&left, &left) == 0;
        MV_PYTHON(PyEval_RestoreThread)(state);
        if (is_over)
            return MV_PYTHON(Py_BuildValue)("");
        if (MV_PYTHON(PyErr_CheckSignals)())
            return NULL;
    }
}

void mv_python_wrap_sleep(void) {
    mv_python_wrap("time", "sleep", MV_PYTHON_ONE_ARGUMENT, (mv_python_function *)sleep_only, &real_sleep);
}
