#include "host/scripts/python_objects.h"

mv_python_object *PyObject_GetAttrString(mv_python_object *owner, const char *name);
mv_python_object *PyObject_Str(mv_python_object *value);
const char *PyUnicode_AsUTF8(mv_python_object *string);

mv_python_object *mv_python_attribute(mv_python_object *owner, const char *name) {
    mv_python_object *value = owner ? MV_PYTHON(PyObject_GetAttrString)(owner, name) : NULL;
    MV_PYTHON(PyErr_Clear)();
    return value == mv_python_symbol("_Py_NoneStruct") ? NULL : value;
}

const char *mv_python_text(mv_python_object *value) {
    mv_python_object *string = value ? MV_PYTHON(PyObject_Str)(value) : NULL;
    const char *text = string ? MV_PYTHON(PyUnicode_AsUTF8)(string) : NULL;
    MV_PYTHON(PyErr_Clear)();
    return text ? text : "";
}

/* The definition is among the copy's globals. */
void mv_python_wrap(const char *module, const char *name, mv_python_convention convention, mv_python_function *wrapper,
                    mv_python_function **real) {
    mv_python_builtin *found = (mv_python_builtin *)mv_python_attribute(MV_PYTHON(PyImport_ImportModule)(module), name);
    if (found && found->head.type == mv_python_symbol("PyCFunction_Type") &&
        found->definition->flags == (int)convention && found->definition->function != wrapper) {
        *real = found->definition->function;
        found->definition->function = wrapper;
    }
}
