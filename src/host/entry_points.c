#include "host/entry_points.h"

#include <setjmp.h>
#include <stddef.h>

static struct {
    jmp_buf *way_back;
    mv_main_function *main;
} asking;

void mv_note_main(mv_main_function *main) {
    asking.main = main;
    if (asking.way_back)
        _longjmp(*asking.way_back, 1);
}

mv_main_function *mv_main_of(const mv_image *executable) {
    jmp_buf way_back;
    asking.way_back = &way_back;
    if (_setjmp(way_back) == 0)
        ((void (*)(void))(executable->bias + ((const ElfW(Ehdr) *)executable->low)->e_entry))();
    asking.way_back = NULL;
    return asking.main;
}
