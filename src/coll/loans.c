#include "coll/loans.h"

static void drop_read(mv_lasting_loans *loans) {
    int kept = 0;
    for (int i = 0; i < loans->count; i++) {
        if (loans->items[i]->is_lent)
            loans->items[kept++] = loans->items[i];
        else
            mv_message_unref(loans->items[i]);
    }
    loans->count = kept;
}

/* A full list is gone through if that promises to empty half of it; otherwise it grows. */
void mv_lasting_loans_add(mv_lasting_loans *loans, mv_message *message) {
    if (loans->count == loans->capacity && loans->count > 0 && !loans->items[loans->count / 2]->is_lent)
        drop_read(loans);
    message->keeps_loan = true;
    message->references++;
    MV_PUSH(*loans, message);
}

void mv_lasting_loans_end(mv_lasting_loans *loans) {
    for (int i = 0; i < loans->count; i++) {
        mv_message_end_loan(loans->items[i], false);
        mv_message_unref(loans->items[i]);
    }
    mv_free((void *)loans->items);
    *loans = (mv_lasting_loans){0};
}
