#include "host/scripts/python_exits.h"

#include "base/text.h"
#include "host/process.h"
#include "host/scripts/python_objects.h"
#include "host/scripts/python_sleeps.h"
#include "host/scripts/python_teardown.h"
#include "host/scripts/python_variables.h"

#include <string.h>

enum { LONGEST_MESSAGE = 300, INITIALIZER_OF_TYPE = 37 /* tp_init, in words */ };

typedef mv_python_object object;

object *PyTuple_GetItem(object *tuple, ssize_t index);
long PyLong_AsLong(object *number);
int PyErr_GivenExceptionMatches(object *exception, object *class);
int PySys_AddAuditHook(int (*hook)(const char *event, object *arguments, void *context), void *context);

bool mv_python_heeds_threads;

static mv_python_function *real_exit, *real_initializer, *real_thread_hook;

static object *class_named(const char *symbol) {
    return *(object **)mv_python_symbol(symbol);
}

static bool is_instance(object *exception, const char *class) {
    return MV_PYTHON(PyErr_GivenExceptionMatches)(exception, class_named(class));
}

static void add_innermost(mv_ending *ending, object *file, object *line) {
    bool is_place = file && line && file->type == mv_python_symbol("PyUnicode_Type") &&
                    line->type == mv_python_symbol("PyLong_Type");
    const void *address = is_place ? mv_python_address(file, (int)MV_PYTHON(PyLong_AsLong)(line)) : NULL;
    if (!address)
        return;
    memmove((void *)(ending->frames + 1), (const void *)ending->frames, sizeof ending->frames - sizeof(void *));
    ending->frames[0] = address;
    ending->frame_count = MV_MIN(ending->frame_count + 1, MV_MOST_FRAMES);
}

static const char *describe(object *exception) {
    const char *name = mv_python_text(mv_python_attribute(exception->type, "__name__")),
               *message = mv_python_text(exception);
    size_t length = MV_MIN(strcspn(message, "\n"), (size_t)LONGEST_MESSAGE);
    while ((message[length] & 0xc0) == 0x80)
        length--;
    return mv_format("%s%s%.*s%s", name, *message ? ": " : "", (int)length, message, message[length] ? " ..." : "");
}

static const mv_ending *ending_over(object *exception, object *traceback) {
    mv_ending *ending = MV_NEW(mv_ending);
    bool asserts = exception->type == class_named("PyExc_AssertionError");
    *ending = (mv_ending){asserts ? MV_RAISED_ASSERTION : MV_RAISED, 1, .text = describe(exception)};
    for (object *entry = traceback; mv_python_attribute(entry, "tb_frame");
         entry = mv_python_attribute(entry, "tb_next"))
        add_innermost(
            ending,
            mv_python_attribute(mv_python_attribute(mv_python_attribute(entry, "tb_frame"), "f_code"), "co_filename"),
            mv_python_attribute(entry, "tb_lineno"));
    if (is_instance(exception, "PyExc_SyntaxError"))
        add_innermost(ending, mv_python_attribute(exception, "filename"), mv_python_attribute(exception, "lineno"));
    return ending;
}

static void foresee_exit(void) {
    mv_ending ending = {MV_EXITED, .frame_count = 0};
    mv_running->script_may_fail = true;
    ending.frame_count = mv_python_frames(ending.frames, MV_MOST_FRAMES);
    if (ending.frame_count > 0 && (!mv_running->foreseen || mv_running->foreseen->fate == MV_EXITED))
        mv_running->foreseen = mv_copy(&ending, sizeof ending);
}

static bool means_success(object *status) {
    return status == mv_python_symbol("_Py_NoneStruct") ||
           (status->type == mv_python_symbol("PyLong_Type") && strcmp(mv_python_text(status), "0") == 0);
}

/* Before Python 3.12, its SystemExit is only made when something catches it. What does may change its status. */
static object *note_exit(object *module, object *const *arguments, ssize_t count) {
    bool may_fail = mv_running->script_may_fail || (count > 0 && !means_success(arguments[0])) || mv_python_may_catch();
    foresee_exit();
    object *result = ((__typeof__(note_exit) *)real_exit)(module, arguments, count);
    mv_running->script_may_fail = may_fail;
    return result;
}

static int note_system_exit(object *self, object *arguments, object *keywords) {
    foresee_exit();
    return ((__typeof__(note_system_exit) *)real_initializer)(self, arguments, keywords);
}

static object *note_end_of_thread(object *module, object *facts) {
    object *result = ((__typeof__(note_end_of_thread) *)real_thread_hook)(module, facts);
    object *exception = result && mv_python_heeds_threads ? mv_python_attribute(facts, "exc_value") : NULL;
    if (exception && !is_instance(exception, "PyExc_SystemExit"))
        mv_process_end(ending_over(exception, mv_python_attribute(facts, "exc_traceback")));
    return result;
}

/* These have no events. */
static void wrap_endings(void) {
    mv_python_wrap("sys", "exit", MV_PYTHON_FAST_CALL, (mv_python_function *)note_exit, &real_exit);
    mv_python_wrap("_thread", "_excepthook", MV_PYTHON_ONE_ARGUMENT, (mv_python_function *)note_end_of_thread,
                   &real_thread_hook);
    mv_python_function **initializer = (mv_python_function **)class_named("PyExc_SystemExit") + INITIALIZER_OF_TYPE;
    if (mv_python_has_known_layout() && *initializer != (mv_python_function *)note_system_exit) {
        real_initializer = *initializer;
        *initializer = (mv_python_function *)note_system_exit;
    }
}

/* The arguments of sys.excepthook's event are the hook, the class, the exception and its traceback. */
static int hear(const char *event, object *arguments, void *unused) {
    (void)unused;
    if (!mv_running)
        return 0;
    if (strncmp(event, "cpython.run_", strlen("cpython.run_")) == 0) {
        mv_running->runs_script = true;
        wrap_endings();
        mv_python_wrap_sleep();
        mv_python_find_counters();
        mv_python_watch_teardown();
        mv_python_watch_variables();
    } else if (mv_running->runs_script && strcmp(event, "sys.excepthook") == 0 &&
               mv_python_frames(&(const void *){0}, 1) == 0) {
        mv_running->script_may_fail = true;
        mv_running->foreseen =
            ending_over(MV_PYTHON(PyTuple_GetItem)(arguments, 2), MV_PYTHON(PyTuple_GetItem)(arguments, 3));
    }
    return 0;
}

void mv_python_watch(const mv_image *image) {
    if (mv_python_adopt(image))
        MV_PYTHON(PySys_AddAuditHook)(hear, NULL);
}
