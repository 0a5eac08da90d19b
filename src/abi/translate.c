/* The one shell of all translated calls. It takes the place of a generated one, and has its body's arguments worked out
 * from the call's form. So the registers, the place and the memory that the model knows of are the program's own. */
#include "abi/arguments.h"
#include "abi/special_calls.h"
#include "host/bindings.h"
#include "host/registers.h"
#include "mpi_model/profile.h"

long mv_translate(const long *words, mv_function function, const mv_dialect *dialect);

/* A result may be a double. A query clears what it has left on the stack, as mv_return_int_quickly does. */
#define CALL_TRANSLATE                                \
    "    .cfi_startproc\n"                            \
    "    sub $56, %rsp\n"                             \
    "    .cfi_adjust_cfa_offset 56\n"                 \
    "    .set .Lword, 0\n"                            \
    "    .irp register, rdi, rsi, rdx, rcx, r8, r9\n" \
    "    mov %\\register, .Lword(%rsp)\n"             \
    "    .set .Lword, .Lword + 8\n"                   \
    "    .endr\n"                                     \
    "    mov %rsp, %rdi\n"                            \
    "    mov %eax, %esi\n"                            \
    "    mov %r11, %rdx\n"                            \
    "    call mv_translate\n"                         \
    "    add $56, %rsp\n"                             \
    "    .cfi_adjust_cfa_offset -56\n"

__asm__(".pushsection .text\n"
        ".type translate_call, @function\ntranslate_call:\n" CALL_TRANSLATE "    mov %eax, %edi\n"
        "    jmp mv_return_cleanly\n"
        "    .cfi_endproc\n"
        ".globl mpiverse_translate_query\n.type mpiverse_translate_query, @function\n"
        "mpiverse_translate_query:\n" CALL_TRANSLATE "    movq %rax, %xmm0\n"
        "    cmpb $0, mv_clears_stack(%rip)\n"
        "    je 1f\n"
        "    mov %rax, %rdx\n"
        "    lea -2048(%rsp), %rdi\n"
        "    mov $2048, %ecx\n"
        "    movzbl mv_unset_byte(%rip), %eax\n"
        "    rep stosb\n"
        "    mov %rdx, %rax\n"
        "1:  ret\n"
        "    .cfi_endproc\n"
        ".popsection\n");

MV_NOTING_ENTRY(mpiverse_translate, translate_call)

static const void *site_of(const long *words) {
    const void *site = (const void *)words[MV_WORD_OF_RETURN];
    return mv_is_in_bindings(site) ? mv_on_side_stack(&words[MV_WORD_OF_RETURN + 1], mv_caller_of_bindings) : site;
}

/* Only now is it sure which library the program uses, since that may have been loaded late. */
static void follow_library(const mv_dialect *dialect) {
    mv_world.setup.profile_follows_library = false;
    if (dialect->profile)
        mv_world.setup.profile = mv_profile_named(dialect->profile);
}

/* Fortran's error code is set early too, since the model looks ahead at the code that follows the call. */
static long call_body(mv_translator *self) {
    mv_call *call = &self->call;
    bool gives_error = self->form->result.detail == MV_ERROR_CLASSES;
    bool has_code = gives_error && self->dialect->header.is_fortran && call->origin.function != MV_FN_PCONTROL;
    int *code = has_code ? (int *)mv_word_at(self, self->positions) : NULL;
    if (!self->form->invoke)
        mv_call_unsupported(call);
    mv_call_enter(call);
    mv_copy_in(self);
    if (code)
        *code = MPI_SUCCESS;
    long result = mv_invoke(self);
    mv_copy_out(self);
    int error = mv_call_leave(call, gives_error ? (int)result : MPI_SUCCESS);
    if (error)
        error = mv_foreign_constant(self->dialect, MV_ERROR_CLASSES, error);
    if (code)
        *code = error;
    return gives_error ? error : result;
}

__attribute__((used)) long mv_translate(const long *words, mv_function function, const mv_dialect *dialect) {
    mv_translator self;
    self.dialect = dialect;
    self.form = &mv_forms[function];
    self.words = words;
    mv_take_values(&self);
    const mv_parameter *result = &self.form->result;
    if (result->sort == MV_SORT_INTEGER)
        return mv_integer_of_handle(dialect, result->detail, (int)self.arguments[0]);
    if (result->sort == MV_SORT_HANDLE)
        return (long)mv_foreign_handle(dialect, result->detail, (int)self.arguments[0]);
    if (mv_world.setup.profile_follows_library)
        follow_library(dialect);
    self.call.origin.function = function;
    self.call.origin.site = site_of(words);
    return call_body(&self);
}
