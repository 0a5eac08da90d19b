/* The little of CPython's documented interface that is used here. The caller holds the global lock. References that
 * these functions give are never released. */
#ifndef MV_PYTHON_OBJECTS_H
#define MV_PYTHON_OBJECTS_H

#include "host/scripts/python_frames.h"

#include <stddef.h>
#include <sys/types.h>

typedef struct mv_python_object {
    ssize_t references;
    struct mv_python_object *type;
} mv_python_object;

/* Such a call of a built-in function is a METH_O, or a METH_FASTCALL. */
typedef enum mv_python_convention { MV_PYTHON_ONE_ARGUMENT = 0x8, MV_PYTHON_FAST_CALL = 0x80 } mv_python_convention;
typedef void mv_python_function(void);

typedef struct mv_python_method {
    const char *name;
    mv_python_function *function;
    int flags;
    const char *documentation;
} mv_python_method;

typedef struct mv_python_builtin {
    mv_python_object head;
    mv_python_method *definition;
} mv_python_builtin;

#define MV_PYTHON(name) ((__typeof__(name) *)mv_python_symbol(#name))
void PyErr_Clear(void);
mv_python_object *PyImport_ImportModule(const char *name);
mv_python_object *Py_BuildValue(const char *format, ...);

/* NULL for None, for a failure, and if `owner` is NULL. */
mv_python_object *mv_python_attribute(mv_python_object *owner, const char *name);
/* As str() gives it; empty for NULL and for a failure. */
const char *mv_python_text(mv_python_object *value);
/* For the running copy, puts `wrapper` in the place of a function of a built-in module, which it keeps in `real`. Does
 * nothing if that has another convention. */
void mv_python_wrap(const char *module, const char *name, mv_python_convention convention, mv_python_function *wrapper,
                    mv_python_function **real);

#endif
