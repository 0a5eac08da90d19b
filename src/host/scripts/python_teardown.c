#include "host/scripts/python_teardown.h"

#include "host/elf_symbols.h"
#include "host/files/descriptors.h"
#include "host/process.h"
#include "host/scripts/python_finalizers.h"
#include "host/scripts/python_objects.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_EXIT_FUNCTIONS = 32 /* as Py_AtExit is documented */ };

typedef mv_python_object object;
typedef void exit_function(void);

object *PyCFunction_NewEx(mv_python_method *definition, object *self, object *module);
int PyList_Append(object *list, object *item);
ssize_t PyList_Size(object *list);
object *PyObject_CallMethod(object *owner, const char *name, const char *format, ...);
int Py_AtExit(exit_function *function);
int Py_IsInitialized(void);

bool (*mv_python_may_skip_teardown)(void);

/* A program that embeds the interpreter goes on after it. */
static bool is_plain_interpreter(void) {
    const char *name = basename(mv_running->argv[0]), *version = name + strlen("python");
    return strncmp(name, "python", strlen("python")) == 0 && version[strspn(version, "0123456789.")] == '\0';
}

static bool is_known_extension(const mv_image *image) {
    return strstr(image->path, "/lib-dynload/") || strstr(image->path, "-packages/mpi4py/") ||
           strstr(image->path, "-packages/numpy/") || strstr(image->path, "-packages/scipy/");
}

static bool has_only_known_extensions(void) {
    int count;
    for (const mv_image *image = mv_images(&count); count > 0; count--, image++)
        if (image->is_late && !is_known_extension(image) && mv_image_mentions(image, "PyInit_", strlen("PyInit_")))
            return false;
    return true;
}

/* A subclass of SystemExit may hold a status that no one has heard of. */
static bool exits_well(void) {
    object *system_exit = *(object **)mv_python_symbol("PyExc_SystemExit");
    object *subclasses = MV_PYTHON(PyObject_CallMethod)(system_exit, "__subclasses__", NULL);
    return !mv_running->script_may_fail && subclasses && MV_PYTHON(PyList_Size)(subclasses) == 0;
}

static void do_nothing(void) {
}

/* Their table has no symbol, so its end is found by filling it. */
static void run_exit_functions(void) {
    mv_definition runtime = mv_look_up(&(mv_reference){.name = "_PyRuntime"}, (mv_image_list){&mv_python, 1});
    exit_function *filler = do_nothing;
    int count = MOST_EXIT_FUNCTIONS;
    while (MV_PYTHON(Py_AtExit)(filler) == 0)
        count--;
    exit_function **end = memmem(mv_python_symbol("_PyRuntime"), runtime.symbol->st_size, &filler, sizeof filler);
    if (!end)
        return;
    while (count-- > 0)
        (*--end)();
    exit(0);
}

/* The first collection after the interpreter has called itself finalized comes before anything is destroyed. */
static object *hear_of_collection(object *self, object *const *arguments, ssize_t count) {
    (void)self, (void)arguments, (void)count;
    if (mv_running && !MV_PYTHON(Py_IsInitialized)() && !mv_running->script_is_torn_down) {
        mv_running->script_is_torn_down = true;
        if (mv_python_may_skip_teardown() && mv_descriptor_count() <= MV_STREAMS && has_only_known_extensions() &&
            exits_well() && !mv_python_has_finalizers())
            run_exit_functions();
    }
    return MV_PYTHON(Py_BuildValue)("");
}

void mv_python_watch_teardown(void) {
    static mv_python_method callback = {"mpiverse", (mv_python_function *)hear_of_collection, MV_PYTHON_FAST_CALL,
                                        NULL};
    if (!mv_python_may_skip_teardown || !mv_python_has_known_layout() || !is_plain_interpreter())
        return;
    object *callbacks = mv_python_attribute(MV_PYTHON(PyImport_ImportModule)("gc"), "callbacks");
    if (callbacks && MV_PYTHON(PyList_Size)(callbacks) == 0)
        MV_PYTHON(PyList_Append)(callbacks, MV_PYTHON(PyCFunction_NewEx)(&callback, NULL, NULL));
}
