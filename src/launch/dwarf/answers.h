/* Answers the library's questions about the program's variables; see wire/catalogue.h. */
#ifndef MV_DWARF_ANSWERS_H
#define MV_DWARF_ANSWERS_H

#include "wire/wire.h"

/* False if the field is no question. `directory` is where the program was started; NULL for this one. */
bool mv_answer_question(const mv_field *field, const char *directory);

#endif
