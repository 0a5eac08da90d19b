#include "mpi_model/op.h"

#include "base/alloc.h"
#include "mpi_model/callbacks.h"
#include "mpi_model/driver.h"
#include "mpi_model/packing.h"

#include <limits.h>

enum {
    INTEGERS = MV_FAMILY_C_INTEGER | MV_FAMILY_INTEGER,
    ORDERED = INTEGERS | MV_FAMILY_FLOAT,
    ARITHMETIC = ORDERED | MV_FAMILY_COMPLEX,
    LOGICAL = INTEGERS | MV_FAMILY_LOGICAL,
    BITWISE = INTEGERS | MV_FAMILY_BYTE,
};

#define BUILTIN(constant, allowed) \
    [(constant)-MPI_MAX] = {.object.handle = (constant), .name = #constant, .families = (allowed), .commutes = true}

mv_op *mv_op_builtin(MPI_Op handle) {
    static mv_op ops[] = {
        BUILTIN(MPI_MAX, ORDERED),
        BUILTIN(MPI_MIN, ORDERED),
        BUILTIN(MPI_SUM, ARITHMETIC),
        BUILTIN(MPI_PROD, ARITHMETIC),
        BUILTIN(MPI_LAND, LOGICAL),
        BUILTIN(MPI_BAND, BITWISE),
        BUILTIN(MPI_LOR, LOGICAL),
        BUILTIN(MPI_BOR, BITWISE),
        BUILTIN(MPI_LXOR, LOGICAL),
        BUILTIN(MPI_BXOR, BITWISE),
        BUILTIN(MPI_MINLOC, MV_FAMILY_PAIR),
        BUILTIN(MPI_MAXLOC, MV_FAMILY_PAIR),
        BUILTIN(MPI_REPLACE, 0),
        BUILTIN(MPI_NO_OP, 0),
    };
    return handle >= MPI_MAX && handle <= MPI_NO_OP ? &ops[handle - MPI_MAX] : NULL;
}

void mv_op_release(mv_op *op) {
    if (!mv_object_release(&op->object))
        return;
    if (op->destroy && op->proxy.convention == mv_self)
        op->destroy(op->proxy.state);
    mv_free(op);
}

bool mv_op_order_may_matter(const mv_op *op, const mv_datatype *type) {
    return !op->name || (type->number >= MV_F32 && type->number <= MV_C128) || type->number >= MV_F32_I32;
}

typedef struct user_task {
    const mv_op *op;
    mv_data in, inout;
} user_task;

static void call_user_function(void *argument) {
    const user_task *task = argument;
    mv_object *type = &task->in.type->object;
    bool was_freed = !task->in.type->name && !mv_handles_find(&mv_self->handles, MV_KIND_DATATYPE, type->handle);
    if (was_freed) /* the function may still ask about it */
        mv_handles_restore(&mv_self->handles, type);
    for (MPI_Count done = 0; done < task->in.count;) {
        MPI_Count count = task->op->large_function ? task->in.count : MV_MIN(task->in.count - done, INT_MAX);
        MPI_Aint offset = done * mv_extent(task->in.type);
        void *in = mv_offset(task->in.address, offset), *inout = mv_offset(task->inout.address, offset);
        MPI_Datatype handle = task->in.type->object.handle;
        done += count;
        MV_CALLING_BACK;
        if (task->op->proxy.call)
            ((mv_op_proxy *)task->op->proxy.call)(task->op, in, inout, count, handle);
        else if (task->op->large_function)
            task->op->large_function(in, inout, &count, &handle);
        else
            task->op->function(in, inout, &(int){(int)count}, &handle);
    }
    if (was_freed)
        mv_handles_remove(&mv_self->handles, type);
}

/* Lays packed data out as the program expects it, padding included. Returns the block to free. */
static void *spread(mv_data *data, const void *packed) {
    enum { ALIGNMENT = 16 };
    MPI_Aint low, high, padding = MV_MIN(MV_MAX(data->type->ub - data->type->true_ub, 0), 1 << 20);
    mv_data_span(data, &low, &high);
    low = (low - MV_MIN(MV_MAX(data->type->true_lb - data->type->lb, 0), 1 << 20)) & -ALIGNMENT;
    void *block = mv_alloc((size_t)(high + padding - low));
    data->address = mv_offset(block, -low);
    mv_unpack(data, packed, mv_data_bytes(data));
    return block;
}

void mv_op_apply(const mv_op *op, mv_rank *rank, mv_datatype *type, const void *in, void *inout, MPI_Count count) {
    if (op->name) {
        mv_op_apply_builtin(op->object.handle, type->number, in, inout, count);
        return;
    }
    if (count == 0)
        return;
    user_task task = {op, {NULL, count, type}, {NULL, count, type}};
    void *in_block = spread(&task.in, in), *inout_block = spread(&task.inout, inout);
    mv_the_driver.visit(rank, call_user_function, &task);
    mv_pack(&task.inout, inout);
    mv_free(in_block);
    mv_free(inout_block);
}
