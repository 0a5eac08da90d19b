/* gc.get_objects() would write to every object, and a fork would copy all their pages. So the collector's lists are
 * read directly. */
#include "host/scripts/python_finalizers.h"

#include "base/alloc.h"
#include "host/scripts/python_objects.h"

#include <string.h>

/* In words. */
enum { NAME_OF_TYPE = 3, FLAGS_OF_TYPE = 21, BASE_OF_TYPE = 32, DELETER_OF_TYPE = 47, FINALIZER_OF_TYPE = 49 };
enum { CALLBACK_OF_REFERENCE = 3 };
enum { IS_HEAP_TYPE = 1 << 9, IS_COLLECTED = 1 << 14, TAGS_OF_LINK = 3, GENERATIONS = 3, TYPES_REMEMBERED = 256 };

#define IS_METACLASS (1UL << 31)

typedef mv_python_object object;

/* It lies before each object that the collector tracks. */
typedef struct link {
    uintptr_t next, previous;
} link;

typedef struct generation {
    link head;
    int threshold, count;
} generation;

typedef enum kind { PLAIN, CLASS, WEAK_REFERENCE, FINALIZED } kind;

typedef struct survey {
    struct {
        const object *type;
        kind kind;
    } recent[TYPES_REMEMBERED];
    const object *weak_types[3];
    object *streams[9]; /* each standard one, its buffer and its file */
} survey;

object *PyList_New(ssize_t length);
object *PySys_GetObject(const char *name);

static uintptr_t word_of(const object *holder, int index) {
    return ((const uintptr_t *)holder)[index];
}

static bool finalizes(const object *type) {
    return word_of(type, DELETER_OF_TYPE) || word_of(type, FINALIZER_OF_TYPE);
}

static kind kind_of(const survey *seen, const object *type) {
    if (finalizes(type))
        return FINALIZED;
    if (word_of(type, FLAGS_OF_TYPE) & IS_METACLASS)
        return CLASS;
    for (; type; type = (const object *)word_of(type, BASE_OF_TYPE))
        for (size_t i = 0; i < MV_COUNT_OF(seen->weak_types); i++)
            if (type == seen->weak_types[i])
                return WEAK_REFERENCE;
    return PLAIN;
}

static bool is_among(const char *name, const char *const *names) {
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names;
}

static bool is_idle_stream(const survey *seen, object *stream) {
    static const char *const files[] = {"_io.TextIOWrapper",  "_io.BufferedReader", "_io.BufferedWriter",
                                        "_io.BufferedRandom", "_io.FileIO",         NULL};
    static const char *const in_memory[] = {"_io.BytesIO", "_io.StringIO", NULL};
    const char *type = (const char *)word_of(stream->type, NAME_OF_TYPE);
    for (size_t i = 0; i < MV_COUNT_OF(seen->streams); i++)
        if (seen->streams[i] == stream)
            return true;
    return is_among(type, in_memory) ||
           (is_among(type, files) && mv_python_attribute(stream, "closed") == mv_python_symbol("_Py_TrueStruct"));
}

/* These only take an entry out of a table: of an abstract class, a thread's locals, a weak container, the importer's
 * locks, or logging. */
static bool is_bookkeeping(object *callback) {
    static const char *const builtins[] = {"_destroy", "_localdummy_destroyed", "clear_locals", NULL};
    static const char *const modules[] = {"_weakrefset",       "weakref", "importlib._bootstrap",
                                          "_frozen_importlib", "logging", NULL};
    if (callback->type == mv_python_symbol("PyCFunction_Type"))
        return is_among(((mv_python_builtin *)callback)->definition->name, builtins);
    return callback->type == mv_python_symbol("PyFunction_Type") &&
           is_among(mv_python_text(mv_python_attribute(callback, "__module__")), modules);
}

/* Before Python 3.11, the collector does not know the instances of a class with empty __slots__. A type that is
 * written in C has a dot in its name. */
static bool hides_finalizers(const object *class) {
    return (word_of(class, FLAGS_OF_TYPE) & (IS_HEAP_TYPE | IS_COLLECTED)) == IS_HEAP_TYPE && finalizes(class) &&
           !strchr((const char *)word_of(class, NAME_OF_TYPE), '.');
}

static bool has_finalizer(survey *seen, object *each) {
    __auto_type slot = &seen->recent[(uintptr_t)each->type / sizeof(link) % TYPES_REMEMBERED];
    if (slot->type != each->type)
        *slot = (__typeof__(*slot)){each->type, kind_of(seen, each->type)};
    switch (slot->kind) {
    case CLASS:
        return hides_finalizers(each);
    case WEAK_REFERENCE:
        return word_of(each, CALLBACK_OF_REFERENCE) && !is_bookkeeping((object *)word_of(each, CALLBACK_OF_REFERENCE));
    case FINALIZED:
        return !is_idle_stream(seen, each);
    default:
        return false;
    }
}

static link *after(const link *place) {
    return (link *)(place->next & ~(uintptr_t)TAGS_OF_LINK);
}

static bool list_has_finalizer(survey *seen, const generation *list) {
    for (link *each = after(&list->head); each != &list->head; each = after(each))
        if (has_finalizer(seen, (object *)(each + 1)))
            return true;
    return false;
}

/* False if the script has put a stream of its own in the place of one. */
static bool list_streams(survey *seen) {
    static const char *const names[][2] = {{"stdin", "__stdin__"}, {"stdout", "__stdout__"}, {"stderr", "__stderr__"}};
    object **next = seen->streams;
    for (size_t i = 0; i < MV_COUNT_OF(names); i++, next += 3) {
        next[0] = MV_PYTHON(PySys_GetObject)(names[i][0]);
        if (next[0] != MV_PYTHON(PySys_GetObject)(names[i][1]))
            return false;
        next[1] = mv_python_attribute(next[0], "buffer");
        next[2] = mv_python_attribute(next[1], "raw");
    }
    return true;
}

/* A new object is the last of the youngest generation. That of gc.freeze follows the oldest, in most versions after a
 * pointer to the youngest. */
bool mv_python_has_finalizers(void) {
    survey seen = {.weak_types = {mv_python_symbol("_PyWeakref_RefType"), mv_python_symbol("_PyWeakref_ProxyType"),
                                  mv_python_symbol("_PyWeakref_CallableProxyType")}};
    if (!list_streams(&seen))
        return true;
    const generation *lists = (const generation *)after((link *)MV_PYTHON(PyList_New)(0) - 1);
    const void *const *rest = (const void *const *)(lists + GENERATIONS);
    for (int i = 0; i < GENERATIONS; i++)
        if (list_has_finalizer(&seen, &lists[i]))
            return true;
    return list_has_finalizer(&seen, (const generation *)(rest + (*rest == lists)));
}
