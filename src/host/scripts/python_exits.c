#include "host/scripts/python_exits.h"

#include "base/text.h"
#include "host/process.h"
#include "host/scripts/python_frames.h"

#include <string.h>
#include <sys/types.h>

enum { LONGEST_MESSAGE = 300 };

typedef struct object {
    ssize_t references;
    struct object *type;
} object;

typedef object *fast_function(object *self, object *const *arguments, ssize_t count);

typedef struct builtin {
    object head;
    struct {
        const char *name;
        fast_function *function;
        int flags;
    } * definition;
} builtin;

enum { METH_FASTCALL = 0x80 };

/* Of Python's documented interface. The references that they give are kept, since the script is over. */
#define PYTHON(name) ((__typeof__(name) *)mv_python_symbol(#name))
object *PyObject_GetAttrString(object *owner, const char *name);
object *PyObject_Str(object *value);
object *PySys_GetObject(const char *name);
object *PyTuple_GetItem(object *tuple, ssize_t index);
const char *PyUnicode_AsUTF8(object *string);
long PyLong_AsLong(object *number);
int PyErr_GivenExceptionMatches(object *exception, object *class);
void PyErr_Clear(void);
int PySys_AddAuditHook(int (*hook)(const char *event, object *arguments, void *context), void *context);

static fast_function *real_exit;

/* NULL for None, and for a failure. */
static object *attribute(object *owner, const char *name) {
    object *value = owner ? PYTHON(PyObject_GetAttrString)(owner, name) : NULL;
    PYTHON(PyErr_Clear)();
    return value == mv_python_symbol("_Py_NoneStruct") ? NULL : value;
}

static const char *text_of(object *value) {
    object *string = value ? PYTHON(PyObject_Str)(value) : NULL;
    const char *text = string ? PYTHON(PyUnicode_AsUTF8)(string) : NULL;
    PYTHON(PyErr_Clear)();
    return text ? text : "";
}

static void add_innermost(mv_ending *ending, object *file, object *line) {
    bool is_place = file && line && file->type == mv_python_symbol("PyUnicode_Type") &&
                    line->type == mv_python_symbol("PyLong_Type");
    const void *address = is_place ? mv_python_address(file, (int)PYTHON(PyLong_AsLong)(line)) : NULL;
    if (!address)
        return;
    memmove((void *)(ending->frames + 1), (const void *)ending->frames, sizeof ending->frames - sizeof(void *));
    ending->frames[0] = address;
    ending->frame_count = MV_MIN(ending->frame_count + 1, MV_MOST_FRAMES);
}

static const char *describe(object *exception) {
    const char *name = text_of(attribute(exception->type, "__name__")), *message = text_of(exception);
    size_t length = MV_MIN(strcspn(message, "\n"), (size_t)LONGEST_MESSAGE);
    while ((message[length] & 0xc0) == 0x80)
        length--;
    return mv_format("%s%s%.*s%s", name, *message ? ": " : "", (int)length, message, message[length] ? " ..." : "");
}

static void foresee_exception(object *exception, object *traceback) {
    mv_ending *ending = MV_NEW(mv_ending);
    bool asserts = exception->type == *(object **)mv_python_symbol("PyExc_AssertionError");
    *ending = (mv_ending){asserts ? MV_RAISED_ASSERTION : MV_RAISED, 1, .text = describe(exception)};
    for (object *entry = traceback; attribute(entry, "tb_frame"); entry = attribute(entry, "tb_next"))
        add_innermost(ending, attribute(attribute(attribute(entry, "tb_frame"), "f_code"), "co_filename"),
                      attribute(entry, "tb_lineno"));
    object *syntax_error = *(object **)mv_python_symbol("PyExc_SyntaxError");
    if (PYTHON(PyErr_GivenExceptionMatches)(exception, syntax_error))
        add_innermost(ending, attribute(exception, "filename"), attribute(exception, "lineno"));
    mv_running->foreseen = ending;
}

static object *note_exit(object *self, object *const *arguments, ssize_t count) {
    mv_ending *ending = MV_NEW(mv_ending);
    *ending = (mv_ending){MV_EXITED, .frame_count = 0};
    ending->frame_count = mv_python_frames(ending->frames, MV_MOST_FRAMES);
    if (!mv_running->foreseen || mv_running->foreseen->fate == MV_EXITED)
        mv_running->foreseen = ending;
    return real_exit(self, arguments, count);
}

/* SystemExit has no event. The definition is among the copy's globals. */
static void wrap_exit(void) {
    builtin *exit = (builtin *)PYTHON(PySys_GetObject)("exit");
    if (exit && exit->head.type == mv_python_symbol("PyCFunction_Type") && exit->definition->flags == METH_FASTCALL &&
        exit->definition->function != note_exit) {
        real_exit = exit->definition->function;
        exit->definition->function = note_exit;
    }
}

/* The arguments of sys.excepthook's event are the hook, the class, the exception and its traceback. */
static int hear(const char *event, object *arguments, void *unused) {
    (void)unused;
    if (!mv_running)
        return 0;
    if (strncmp(event, "cpython.run_", strlen("cpython.run_")) == 0) {
        mv_running->runs_script = true;
        wrap_exit();
    } else if (mv_running->runs_script && strcmp(event, "sys.excepthook") == 0 &&
               mv_python_frames(&(const void *){0}, 1) == 0) {
        foresee_exception(PYTHON(PyTuple_GetItem)(arguments, 2), PYTHON(PyTuple_GetItem)(arguments, 3));
    }
    return 0;
}

void mv_python_watch(const mv_image *image) {
    if (mv_python_adopt(image))
        PYTHON(PySys_AddAuditHook)(hear, NULL);
}
