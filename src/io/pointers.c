#include "io/pointers.h"

#include "io/protocol.h"
#include "io/sizes.h"
#include "mpi_model/driver.h"
#include "mpi_model/observer.h"

#include <errno.h>

typedef struct seek {
    MPI_Offset offset;
    int whence;
} seek;

mv_shared_pointer *mv_shared_pointer_of(const mv_file *file) {
    mv_shared_pointer *pointer = mv_map_get(&file->common->pointers, file->views);
    if (!pointer)
        mv_map_put(&file->common->pointers, file->views, pointer = MV_NEW(mv_shared_pointer));
    return pointer;
}

/* An access at the result fails if that is too large. */
static MPI_Offset move_on(MPI_Offset *pointer, MPI_Offset amount) {
    MPI_Offset old = *pointer;
    *pointer += MV_MIN(amount, INT64_MAX - old);
    return old;
}

static MPI_Offset take_turn(mv_file *file, MPI_Offset amount, long repeats) {
    const mv_io_protocol *protocol = mv_the_driver.io;
    mv_pointer_use use = {file, mv_shared_pointer_of(file), amount > 0, repeats};
    if (protocol->lock_pointer)
        protocol->lock_pointer(&use);
    MPI_Offset offset = move_on(&use.pointer->offset, amount);
    if (protocol->unlock_pointer)
        protocol->unlock_pointer(&use);
    return offset;
}

MPI_Offset mv_shared_pointer_ask(mv_file *file) {
    MPI_Offset offset = take_turn(file, 0, mv_file_note_look(file, MV_FN_FILE_GET_POSITION_SHARED));
    mv_file_end_look(file);
    return offset;
}

MPI_Offset mv_shared_pointer_take(mv_file *file, MPI_Offset amount) {
    return take_turn(file, amount, 0);
}

static int deal_out(mv_file *file, const void *unused) {
    (void)unused;
    mv_shared_pointer *pointer = mv_shared_pointer_of(file);
    for (int member = 0; member < file->comm->context->member_count; member++)
        file->common->entries[member] = move_on(&pointer->offset, file->common->entries[member]);
    return 0;
}

static int take_in_order(mv_call *call, mv_file *file, mv_plan *plan, MPI_Offset amount, MPI_Offset *offset) {
    MPI_Offset *entry = &file->common->entries[file->comm->rank];
    *entry = amount;
    int error = mv_file_meet_around(call, file, plan, deal_out, NULL);
    *offset = *entry;
    return error;
}

int mv_shared_pointer_take_in_order(mv_call *call, mv_file *file, mv_function family, MPI_Offset amount,
                                    MPI_Offset *offset) {
    return take_in_order(call, file, mv_file_plan(call, file, family, MV_ALWAYS_WAITS), amount, offset);
}

static bool move(mv_file *file, MPI_Offset *pointer, seek asked) {
    MPI_Offset target, base = asked.whence == MPI_SEEK_END   ? mv_view_end(&file->view, mv_file_size(file))
                              : asked.whence == MPI_SEEK_CUR ? *pointer
                                                             : 0;
    if (__builtin_add_overflow(base, asked.offset, &target) || target < 0)
        return false;
    *pointer = target;
    return true;
}

static int fail_to_seek(mv_call *call, MPI_Offset offset) {
    return mv_fail(call, MPI_ERR_ARG, "offset is %ld, which leads out of the view", offset);
}

int mv_file_seek(mv_call *call, mv_file *file, MPI_Offset offset, int whence) {
    return move(file, &file->position, (seek){offset, whence}) ? MPI_SUCCESS : fail_to_seek(call, offset);
}

static int move_shared(mv_file *file, const void *asked) {
    return move(file, &mv_shared_pointer_of(file)->offset, *(const seek *)asked) ? 0 : EINVAL;
}

int mv_file_seek_shared(mv_call *call, mv_file *file, MPI_Offset offset, int whence) {
    mv_plan *plan = mv_file_plan(call, file, MV_FN_FILE_SEEK_SHARED, MV_ALWAYS_WAITS);
    mv_terms_require_number(mv_plan_terms(plan), "offset", offset);
    mv_terms_require_number(mv_plan_terms(plan), "whence", whence);
    int error = mv_file_meet_around(call, file, plan, move_shared, &(seek){offset, whence});
    return error || !file->common->outcome ? error : fail_to_seek(call, offset);
}

int mv_file_set_view(mv_call *call, mv_file *file, mv_view view) {
    bool is_current = view.displacement == MPI_DISPLACEMENT_CURRENT;
    mv_plan *plan = mv_file_plan(call, file, MV_FN_FILE_SET_VIEW, is_current ? MV_ALWAYS_WAITS : MV_MAY_WAIT);
    mv_terms_require_flag(mv_plan_terms(plan), "that datarep is external32", view.datarep == MV_EXTERNAL32);
    mv_terms_require_flag(mv_plan_terms(plan), "that datarep is native", view.datarep == MV_NATIVE);
    mv_terms_require_number(mv_plan_terms(plan), "the extent of etype", view.unit_extent);
    mv_view old = file->view;
    MPI_Offset offset = 0;
    file->view = view;
    int error = is_current ? take_in_order(call, file, plan, 0, &offset) : mv_file_meet(call, file, plan);
    if (is_current)
        file->view.displacement = MV_MAX(mv_view_byte_at(&old, offset), 0);
    mv_view_clear(&old);
    file->views++;
    file->position = 0;
    return error;
}
