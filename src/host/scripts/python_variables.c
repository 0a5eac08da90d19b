#include "host/scripts/python_variables.h"

#include "host/scripts/python_objects.h"

#include <stdlib.h>

typedef mv_python_object object;

char *PyBytes_AsString(object *bytes);
object *PyCFunction_NewEx(mv_python_method *definition, object *self, object *module);
object *PyObject_CallFunctionObjArgs(object *function, ...);
int PyObject_SetAttrString(object *owner, const char *name, object *value);

/* A package that is being imported may go through all of them. */
static object *encode_key(object *real, object *name) {
    object *key = MV_PYTHON(PyObject_CallFunctionObjArgs)(real, name, NULL);
    if (key && key->type == mv_python_symbol("PyBytes_Type") && !mv_python_is_importing_package())
        (void)!getenv(MV_PYTHON(PyBytes_AsString)(key));
    return key;
}

void mv_python_watch_variables(void) {
    static mv_python_method wrapper = {"encodekey", (mv_python_function *)encode_key, MV_PYTHON_ONE_ARGUMENT, NULL};
    object *variables = mv_python_attribute(MV_PYTHON(PyImport_ImportModule)("os"), "environ");
    object *real = mv_python_attribute(variables, "encodekey");
    if (real && real->type == mv_python_symbol("PyFunction_Type"))
        MV_PYTHON(PyObject_SetAttrString)(variables, "encodekey", MV_PYTHON(PyCFunction_NewEx)(&wrapper, real, NULL));
}
