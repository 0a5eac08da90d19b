#include "abi/special_calls.h"

#include "abi/callbacks.h"
#include "api/attributes.h"

#include <string.h>

typedef long special_call(mv_translator *self);

static long call_body(mv_translator *self) {
    return self->form->invoke(&self->call, self->arguments);
}

static bool is_fortran(const mv_translator *self) {
    return self->dialect->header.is_fortran;
}

static mv_value_form form_of_attribute(const mv_translator *self) {
    mv_function function = self->call.origin.function;
    if (!is_fortran(self))
        return MV_AS_POINTER;
    return function == MV_FN_ATTR_PUT || function == MV_FN_ATTR_GET ? MV_AS_INT : MV_AS_AINT;
}

static long set_attribute(mv_translator *self) {
    const long *given = self->arguments;
    mv_value_form form = form_of_attribute(self);
    long value = form == MV_AS_POINTER ? given[2] : form == MV_AS_INT ? *(int *)given[2] : *(long *)given[2];
    return mv_set_attr(&self->call, self->form->parameters[0].detail, (int)given[0], (int)given[1], (void *)value,
                       form);
}

static mv_set set_of_attribute(int key) {
    switch (key) {
    case MPI_HOST:
    case MPI_IO:
        return MV_RANKS;
    case MPI_LASTUSEDCODE:
        return MV_ERROR_CLASSES;
    case MPI_WIN_CREATE_FLAVOR:
        return MV_FLAVORS;
    case MPI_WIN_MODEL:
        return MV_MODELS;
    default:
        return MV_NO_SET;
    }
}

/* C gets the address of a predefined value, where the model writes it anew for each call. */
static long get_attribute(mv_translator *self) {
    const long *given = self->arguments;
    mv_value_form form = form_of_attribute(self);
    mv_set set = set_of_attribute((int)given[1]);
    long value = 0;
    int *flag = (int *)given[3];
    int error = mv_get_attr(&self->call, self->form->parameters[0].detail, (int)given[0], (int)given[1],
                            given[2] ? &value : NULL, flag, form);
    if (error || !*flag || !given[2])
        return error;
    long *number = form == MV_AS_POINTER ? (long *)value : &value;
    if (set != MV_NO_SET && number)
        *number = mv_foreign_constant(self->dialect, set, (int)*number);
    memcpy((void *)given[2], &value, form == MV_AS_INT ? sizeof(int) : sizeof value);
    return error;
}

static void translate_in_place(const mv_translator *self, mv_set set, int *numbers, int count) {
    for (int i = 0; i < count; i++)
        numbers[i] = mv_foreign_constant(self->dialect, set, numbers[i]);
}

/* The integers of an array's type end with its order. A distributed one's have three lists before that. */
static long get_contents(mv_translator *self) {
    enum { INTEGERS = 4, DIMENSIONS = 2 };
    long error = call_body(self);
    if (error)
        return error;
    const mv_datatype *type = mv_handles_find(&self->call.rank->handles, MV_KIND_DATATYPE, (int)self->arguments[0]);
    int combiner = type ? type->recipe->combiner : MPI_COMBINER_NAMED;
    if (combiner != MPI_COMBINER_SUBARRAY && combiner != MPI_COMBINER_DARRAY)
        return error;
    int *integers = (int *)self->arguments[INTEGERS + (self->call.origin.function == MV_FN_TYPE_GET_CONTENTS_C)];
    int *order = integers + type->recipe->numbers[MV_INTEGERS].count - 1;
    translate_in_place(self, MV_ORDERS, order, 1);
    if (combiner == MPI_COMBINER_DARRAY) {
        ptrdiff_t count = integers[DIMENSIONS];
        translate_in_place(self, MV_DISTRIBUTIONS, order - 3 * count, (int)count);
        translate_in_place(self, MV_DISTRIBUTION_ARGUMENTS, order - 2 * count, (int)count);
    }
    return error;
}

/* Open MPI has a type for each level of the hardware. */
static long split_by_type(mv_translator *self) {
    enum { FIRST_LEVEL = 1, BOARD = 8, HOST = 9, LAST_LEVEL = 11 };
    int type = mv_foreign_constant(self->dialect, MV_SPLIT_TYPES, (int)self->arguments[1]);
    bool is_level = !self->dialect->header.is_standard_abi && type >= FIRST_LEVEL && type <= LAST_LEVEL;
    if (is_level && type != BOARD && type != HOST)
        mv_unsupported(&self->call, "splitting by a part of a node, or by a group of nodes");
    self->arguments[1] = is_level ? MPI_COMM_TYPE_SHARED : self->arguments[1];
    return call_body(self);
}

/* Texts of one length that lie `stride` apart. If `count` is negative, a blank one ends them. */
static char **texts_of_fortran(const char *first, size_t length, size_t stride, long count) {
    MV_ARRAY(char *) texts = {0};
    for (; texts.count != count; first += stride) {
        char *text = mv_text_of_fortran(first, length);
        if (count < 0 && !*text) {
            mv_free(text);
            break;
        }
        MV_PUSH(texts, text);
    }
    MV_PUSH(texts, NULL);
    return texts.items;
}

static void free_texts(char **texts) {
    for (char **text = texts; text && *text; text++)
        mv_free(*text);
    mv_free((void *)texts);
}

static bool is_root(const mv_translator *self) {
    const mv_comm *comm = mv_comm_of_call(self);
    return comm && comm->rank == self->arguments[self->form->root_at];
}

/* Only the model knows how many codes there are, so it writes the caller's. */
static long spawn_with_codes(mv_translator *self) {
    long *codes = &self->arguments[self->form->count - 1];
    if (*codes == (long)self->dialect->marks[MV_MARK_ERRCODES_IGNORE])
        *codes = (long)MPI_ERRCODES_IGNORE;
    self->translation.not_spawned = mv_foreign_constant(self->dialect, MV_ERROR_CLASSES, MPI_ERR_SPAWN);
    return call_body(self);
}

static long spawn(mv_translator *self) {
    long *given = self->arguments;
    if (!is_fortran(self))
        return spawn_with_codes(self);
    size_t length = mv_hidden_length(self, 1);
    bool has_words = is_root(self) && given[1] != (long)self->dialect->marks[MV_MARK_ARGV_NULL];
    char **words = has_words ? texts_of_fortran((const char *)given[1], length, length, -1) : NULL;
    given[1] = (long)words;
    long error = spawn_with_codes(self);
    free_texts(words);
    return error;
}

static long spawn_several(mv_translator *self) {
    long *given = self->arguments, count = is_root(self) ? MV_MAX(given[0], 0) : 0;
    if (!is_fortran(self))
        return spawn_with_codes(self);
    size_t length = mv_hidden_length(self, 0), word_length = mv_hidden_length(self, 1);
    char **commands = texts_of_fortran((const char *)given[1], length, length, count);
    bool has_words = given[2] != (long)self->dialect->marks[MV_MARK_ARGVS_NULL];
    char ***words = has_words ? MV_NEW_ARRAY(char **, count + 1) : NULL;
    for (long i = 0; words && i < count; i++)
        words[i] = texts_of_fortran((const char *)given[2] + (size_t)i * word_length, word_length,
                                    (size_t)count * word_length, -1);
    given[1] = (long)commands;
    given[2] = (long)words;
    long error = spawn_with_codes(self);
    for (long i = 0; words && i < count; i++)
        free_texts(words[i]);
    mv_free((void *)words);
    free_texts(commands);
    return error;
}

/* In Fortran the length that goes in and out does not count a zero at the end. */
static long get_string(mv_translator *self) {
    int *length = (int *)self->arguments[self->call.origin.function == MV_FN_INFO_GET_STRING ? 2 : 3];
    if (!is_fortran(self) || *length < 0)
        return call_body(self);
    int given = *length, passed = given ? MV_MIN(given, MPI_MAX_INFO_VAL) + 1 : 0;
    *length = passed;
    long error = call_body(self);
    bool is_found = !error && (self->call.origin.function != MV_FN_INFO_GET_STRING || *(int *)self->arguments[4]);
    *length = is_found ? *length - 1 : given;
    return error;
}

/* mpif.h has no way to give an address back. */
static long detach_buffer(mv_translator *self) {
    void *address;
    if (is_fortran(self))
        self->arguments[0] = (long)&address;
    return call_body(self);
}

/* A translated code has lost its reason, but a program mostly asks about its latest error. */
static long explain_error(mv_translator *self) {
    self->arguments[0] = mv_error_code_with_reason(self->call.rank, (int)self->arguments[0]);
    return call_body(self);
}

static special_call *const special_calls[MV_FUNCTIONS] = {
    [MV_FN_ATTR_GET] = get_attribute,
    [MV_FN_ATTR_PUT] = set_attribute,
    [MV_FN_BUFFER_DETACH] = detach_buffer,
    [MV_FN_COMM_CREATE_ERRHANDLER] = mv_create_foreign_errhandler,
    [MV_FN_COMM_CREATE_KEYVAL] = mv_create_foreign_keyval,
    [MV_FN_COMM_GET_ATTR] = get_attribute,
    [MV_FN_COMM_SET_ATTR] = set_attribute,
    [MV_FN_COMM_SPAWN] = spawn,
    [MV_FN_COMM_SPAWN_MULTIPLE] = spawn_several,
    [MV_FN_COMM_SPLIT_TYPE] = split_by_type,
    [MV_FN_ERRHANDLER_CREATE] = mv_create_foreign_errhandler,
    [MV_FN_ERROR_STRING] = explain_error,
    [MV_FN_FILE_CREATE_ERRHANDLER] = mv_create_foreign_errhandler,
    [MV_FN_GREQUEST_START] = mv_start_foreign_request,
    [MV_FN_INFO_GET_STRING] = get_string,
    [MV_FN_KEYVAL_CREATE] = mv_create_foreign_keyval,
    [MV_FN_OP_CREATE] = mv_create_foreign_op,
    [MV_FN_OP_CREATE_C] = mv_create_foreign_op,
    [MV_FN_REGISTER_DATAREP] = mv_register_foreign_datarep,
    [MV_FN_REGISTER_DATAREP_C] = mv_register_foreign_datarep,
    [MV_FN_SESSION_CREATE_ERRHANDLER] = mv_create_foreign_errhandler,
    [MV_FN_SESSION_GET_NTH_PSET] = get_string,
    [MV_FN_TYPE_CREATE_KEYVAL] = mv_create_foreign_keyval,
    [MV_FN_TYPE_GET_ATTR] = get_attribute,
    [MV_FN_TYPE_GET_CONTENTS] = get_contents,
    [MV_FN_TYPE_GET_CONTENTS_C] = get_contents,
    [MV_FN_TYPE_SET_ATTR] = set_attribute,
    [MV_FN_WIN_CREATE_ERRHANDLER] = mv_create_foreign_errhandler,
    [MV_FN_WIN_CREATE_KEYVAL] = mv_create_foreign_keyval,
    [MV_FN_WIN_GET_ATTR] = get_attribute,
    [MV_FN_WIN_SET_ATTR] = set_attribute,
};

long mv_invoke(mv_translator *self) {
    special_call *special = special_calls[self->call.origin.function];
    return special ? special(self) : call_body(self);
}
