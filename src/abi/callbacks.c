/* All of a callback's arguments are integers or pointers, so each is passed as a word. Fortran takes them by reference,
 * where the first bytes of a word serve as an int, and gives its error code in a last one. */
#include "abi/callbacks.h"

#include "abi/stand_in.h"
#include "mpi_model/attributes.h"
#include "mpi_model/op.h"

typedef int any_function(long, long, long, long, long, long, long);

enum { MOST_WORDS = 7 };

/* The bits of `pointers` mark the words that Fortran too takes as they are. Returns the model's error code. */
static int call_back(const mv_dialect *dialect, mv_code *function, int count, const long *values, unsigned pointers) {
    long words[MOST_WORDS] = {0}, held[MOST_WORDS];
    int error = MPI_SUCCESS;
    for (int i = 0; i < count; i++) {
        held[i] = values[i];
        words[i] = dialect->header.is_fortran && !(pointers >> i & 1) ? (long)&held[i] : held[i];
    }
    words[count] = (long)&error;
    int result = ((any_function *)function)(words[0], words[1], words[2], words[3], words[4], words[5], words[6]);
    return (int)mv_native_constant(dialect, MV_ERROR_CLASSES, dialect->header.is_fortran ? error : result);
}

#define WORDS(...) (int)MV_COUNT_OF(((long[]){__VA_ARGS__})), ((long[]){__VA_ARGS__})

static long word_of(const mv_dialect *dialect, mv_kind kind, int handle) {
    return (long)mv_foreign_handle(dialect, kind, handle);
}

/* What the call has made, if it has succeeded; its handle is the argument at that position. */
static void *create(mv_translator *self, mv_kind kind, int position, long *error) {
    *error = self->form->invoke(&self->call, self->arguments);
    return *error ? NULL : mv_handles_find(&self->call.rank->handles, kind, *(int *)self->arguments[position]);
}

/* The fifth argument is for Open MPI's C++ library. */
static void apply_op(const mv_op *op, void *in, void *inout, MPI_Count count, MPI_Datatype type) {
    typedef void function(void *, void *, MPI_Count *, long *, void *);
    long handle = word_of(op->proxy.convention, MV_KIND_DATATYPE, type);
    mv_code *user = op->function ? (mv_code *)op->function : (mv_code *)op->large_function;
    ((function *)user)(in, inout, &count, &handle, op->proxy.state);
}

long mv_create_foreign_op(mv_translator *self) {
    long error;
    mv_op *op = create(self, MV_KIND_OP, 2, &error);
    if (op)
        op->proxy = (mv_proxy){(mv_code *)apply_op, self->dialect, NULL};
    return error;
}

/* As in Open MPI, a text follows; and the last argument is for its C++ library. */
static void handle_error(const mv_proxy *proxy, MPI_Comm_errhandler_function *function, int handle, int code) {
    mv_kind kind = mv_handle_kind(handle);
    long object = word_of(proxy->convention, kind, handle == MV_NULL_FILE ? 0 : handle);
    int foreign = mv_foreign_constant(proxy->convention, MV_ERROR_CLASSES, code);
    function((MPI_Comm *)&object, &foreign, mv_error_class_text(mv_error_class_of(code)), proxy->state);
}

long mv_create_foreign_errhandler(mv_translator *self) {
    long error;
    mv_errhandler *handler = create(self, MV_KIND_ERRHANDLER, 1, &error);
    if (handler)
        handler->proxy = (mv_proxy){(mv_code *)handle_error, self->dialect, NULL};
    return error;
}

void mpiverse_pass_to_callback(unsigned handle, void *argument) {
    mv_op *op = mv_handles_find(&mv_self->handles, MV_KIND_OP, (int)handle);
    mv_errhandler *handler = mv_handles_find(&mv_self->handles, MV_KIND_ERRHANDLER, (int)handle);
    if (op || handler)
        (op ? &op->proxy : &handler->proxy)->state = argument;
}

void mpiverse_throw_through(const mv_dialect *dialect, MPI_Comm_errhandler_function *function) {
    mv_errhandler *handler = mv_errhandler_builtin(MPI_ERRORS_THROW_EXCEPTIONS);
    handler->function = function;
    handler->proxy = (mv_proxy){(mv_code *)handle_error, dialect, NULL};
}

static const mv_keyval *keyval_of(int key) {
    return mv_handles_find(&mv_self->handles, MV_KIND_KEYVAL, key);
}

/* C gets the address of an integer that Fortran has set. */
static bool takes_address(const mv_keyval *keyval, mv_value_form form) {
    return form != MV_AS_POINTER && keyval->form == MV_AS_POINTER;
}

static int copy_attribute(MPI_Comm_copy_attr_function *callback, int handle, int key, void *state, mv_value_form form,
                          void *value, void **copy, int *flag) {
    const mv_keyval *keyval = keyval_of(key);
    const mv_dialect *dialect = keyval->convention;
    bool is_narrow = keyval->form == MV_AS_INT, by_address = takes_address(keyval, form);
    long object = word_of(dialect, keyval->kind, handle), given = by_address ? (long)&value : (long)value, made = 0;
    int error = call_back(dialect, (mv_code *)callback, WORDS(object, key, (long)state, given, (long)&made, (long)flag),
                          1 << 4 | 1 << 5);
    *copy = by_address && made == given ? value : (void *)(is_narrow ? (long)(int)made : made);
    return error;
}

static int delete_attribute(MPI_Comm_delete_attr_function *callback, int handle, int key, mv_value_form form,
                            void *value, void *state) {
    const mv_keyval *keyval = keyval_of(key);
    long object = word_of(keyval->convention, keyval->kind, handle);
    long given = takes_address(keyval, form) ? (long)&value : (long)value;
    return call_back(keyval->convention, (mv_code *)callback, WORDS(object, key, given, (long)state), 0);
}

long mv_create_foreign_keyval(mv_translator *self) {
    long *given = self->arguments, error;
    bool is_fortran = self->dialect->header.is_fortran, is_old = self->call.origin.function == MV_FN_KEYVAL_CREATE;
    if (given[0] && given[0] == (long)self->dialect->marks[MV_MARK_DUP_FN])
        given[0] = (long)MPI_DUP_FN;
    if (is_fortran)
        given[3] = is_old ? *(int *)given[3] : *(long *)given[3];
    mv_keyval *keyval = create(self, MV_KIND_KEYVAL, 2, &error);
    if (keyval) {
        keyval->copy_proxy = copy_attribute;
        keyval->delete_proxy = delete_attribute;
        keyval->convention = self->dialect;
        keyval->form = !is_fortran ? MV_AS_POINTER : is_old ? MV_AS_INT : MV_AS_AINT;
    }
    return error;
}

/* Three functions and their state, which the model gets as its state. Fortran's state is the address that was given. */
typedef struct closure {
    const mv_dialect *dialect;
    mv_code *functions[3];
    long state;
} closure;

/* The functions are the arguments from `first` on, and the state follows them. */
static closure *enclose(mv_translator *self, int first, mv_code *const proxies[3]) {
    long *given = &self->arguments[first];
    closure *made = mv_copy(&(closure){self->dialect, .state = given[3]}, sizeof *made);
    for (int i = 0; i < 3; i++) {
        bool is_null = !given[i] || given[i] == (long)self->dialect->marks[MV_MARK_CONVERSION_FN_NULL];
        made->functions[i] = (mv_code *)given[i];
        given[i] = is_null ? 0 : (long)proxies[i];
    }
    given[3] = (long)made;
    return made;
}

static long invoke_enclosed(mv_translator *self, int first, mv_code *const proxies[3]) {
    closure *made = enclose(self, first, proxies);
    long error = self->form->invoke(&self->call, self->arguments);
    if (error)
        mv_free(made);
    return error;
}

static int query_request(void *state, MPI_Status *status) {
    const closure *own = state;
    long foreign[4] = {0};
    mv_write_status(own->dialect, status, foreign);
    int error = call_back(own->dialect, own->functions[0], WORDS(own->state, (long)foreign), 1 << 0 | 1 << 1);
    mv_read_status(own->dialect, foreign, status);
    return error;
}

static int free_request(void *state) {
    closure own = *(closure *)state;
    mv_free(state);
    return call_back(own.dialect, own.functions[1], WORDS(own.state), 1 << 0);
}

static int cancel_request(void *state, int complete) {
    const closure *own = state;
    return call_back(own->dialect, own->functions[2], WORDS(own->state, complete), 1 << 0);
}

long mv_start_foreign_request(mv_translator *self) {
    return invoke_enclosed(self, 0,
                           (mv_code *[]){(mv_code *)query_request, (mv_code *)free_request, (mv_code *)cancel_request});
}

static int convert(const closure *own, int which, void *user, MPI_Datatype type, MPI_Count count, void *file,
                   MPI_Offset position) {
    long handle = word_of(own->dialect, MV_KIND_DATATYPE, type);
    return call_back(own->dialect, own->functions[which],
                     WORDS((long)user, handle, count, (long)file, position, own->state), 1 << 0 | 1 << 3 | 1 << 5);
}

/* If the model passes an int as the count, the program's function takes one too. */
static int convert_read(void *user, MPI_Datatype type, MPI_Count count, void *file, MPI_Offset position, void *state) {
    return convert(state, 0, user, type, count, file, position);
}

static int convert_write(void *user, MPI_Datatype type, MPI_Count count, void *file, MPI_Offset position, void *state) {
    return convert(state, 1, user, type, count, file, position);
}

static int measure_in_file(MPI_Datatype type, MPI_Aint *extent, void *state) {
    const closure *own = state;
    long handle = word_of(own->dialect, MV_KIND_DATATYPE, type);
    return call_back(own->dialect, own->functions[2], WORDS(handle, (long)extent, own->state), 1 << 1 | 1 << 2);
}

long mv_register_foreign_datarep(mv_translator *self) {
    return invoke_enclosed(
        self, 1, (mv_code *[]){(mv_code *)convert_read, (mv_code *)convert_write, (mv_code *)measure_in_file});
}
