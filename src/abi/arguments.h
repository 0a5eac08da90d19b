/* The arguments of one translated call, on their way to the model and back. */
#ifndef MV_ABI_ARGUMENTS_H
#define MV_ABI_ARGUMENTS_H

#include "abi/forms.h"
#include "abi/values.h"

typedef struct mv_translator {
    mv_translation translation;
    mv_call call;
    const mv_dialect *dialect;
    const mv_form_of_call *form;
    const long *words;                  /* six registers, a gap, the return address, and the arguments on the stack */
    int positions;                      /* how many of the parameters the caller has passed */
    long arguments[MV_MOST_PARAMETERS]; /* as the model takes them */
    struct {
        const mv_parameter *parameter;
        size_t count;
    } copied[MV_MOST_COPIES];
    size_t room_used;
    _Alignas(long) char room[192]; /* for small copies */
} mv_translator;

enum { MV_WORD_OF_RETURN = 7 };

static inline long mv_word_at(const mv_translator *self, int position) {
    return self->words[position < 6 ? position : position + 2];
}

/* Fortran passes the length of each text after the error code. */
static inline size_t mv_hidden_length(const mv_translator *self, int text) {
    int length = (int)mv_word_at(self, self->positions + 1 + text);
    return (size_t)MV_MAX(length, 0);
}

/* Before the call is entered: the values, and what the call's record takes of them. */
void mv_take_values(mv_translator *self);
/* After that, for a call that has a communicator. NULL if its handle is not valid. */
const struct mv_comm *mv_comm_of_call(const mv_translator *self);
/* Then what the pointers lead to. */
void mv_copy_in(mv_translator *self);
/* Writes back what the model has written, and frees the copies. */
void mv_copy_out(mv_translator *self);

/* Without the blanks around it. The caller frees it. */
char *mv_text_of_fortran(const char *text, size_t length);

#endif
