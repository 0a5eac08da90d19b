#include "host/scripts/python_objects.h"

typedef struct builtin {
    mv_python_object head;
    struct {
        const char *name;
        mv_python_function *function;
        int flags;
    } * definition; /* among the copy's globals */
} builtin;

mv_python_object *PyObject_GetAttrString(mv_python_object *owner, const char *name);
mv_python_object *PyImport_ImportModule(const char *name);

mv_python_object *mv_python_attribute(mv_python_object *owner, const char *name) {
    mv_python_object *value = owner ? MV_PYTHON(PyObject_GetAttrString)(owner, name) : NULL;
    MV_PYTHON(PyErr_Clear)();
    return value == mv_python_symbol("_Py_NoneStruct") ? NULL : value;
}

void mv_python_wrap(const char *module, const char *name, mv_python_convention convention, mv_python_function *wrapper,
                    mv_python_function **real) {
    builtin *found = (builtin *)mv_python_attribute(MV_PYTHON(PyImport_ImportModule)(module), name);
    if (found && found->head.type == mv_python_symbol("PyCFunction_Type") &&
        found->definition->flags == (int)convention && found->definition->function != wrapper) {
        *real = found->definition->function;
        found->definition->function = wrapper;
    }
}
