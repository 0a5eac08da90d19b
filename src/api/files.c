/* Opening and closing files, their properties, and their error handlers. */
#include "api/files.h"

#include "api/error_handling.h"
#include "api/info.h"
#include "io/opening.h"
#include "io/sizes.h"

#include <limits.h>

void mv_use_default_file_handler(mv_call *call) {
    mv_call_use_handler(call, MV_NULL_FILE, mv_default_file_errhandler(call->rank));
}

bool mv_check_file(mv_call *call, MPI_File handle, mv_file **file) {
    mv_use_default_file_handler(call);
    if (handle == MPI_FILE_NULL)
        return MV_REJECT(call, MPI_ERR_FILE, "fh is MPI_FILE_NULL");
    if ((uintptr_t)handle > UINT_MAX)
        return MV_REJECT(call, MPI_ERR_FILE, "fh is 0x%lx, which is no file", (uintptr_t)handle);
    *file = mv_check_handle(call, "fh", MV_KIND_FILE, (int)(uintptr_t)handle, MPI_ERR_FILE);
    if (*file)
        mv_call_use_handler(call, (*file)->object.handle, (*file)->errhandler);
    return *file != NULL;
}

bool mv_check_random_access(mv_call *call, const mv_file *file) {
    return !(file->amode & MPI_MODE_SEQUENTIAL) ||
           MV_REJECT(call, MPI_ERR_UNSUPPORTED_OPERATION, "the file is open with MPI_MODE_SEQUENTIAL");
}

bool mv_check_writable(mv_call *call, const mv_file *file) {
    return mv_file_is_writable(file) || MV_REJECT(call, MPI_ERR_READ_ONLY, "the file is open with MPI_MODE_RDONLY");
}

MPI_Fint mv_api_file_c2f(mv_call *call, MPI_File file) {
    (void)call;
    return (MPI_Fint)(uintptr_t)file;
}

MPI_File mv_api_file_f2c(mv_call *call, MPI_Fint file) {
    (void)call;
    return (MPI_File)(uintptr_t)(unsigned)file;
}

static bool check_amode(mv_call *call, int amode) {
    int direction = amode & (MPI_MODE_RDONLY | MPI_MODE_WRONLY | MPI_MODE_RDWR);
    if (__builtin_popcount((unsigned)direction) != 1)
        return MV_REJECT(call, MPI_ERR_AMODE,
                         "amode must have exactly one of MPI_MODE_RDONLY, MPI_MODE_WRONLY and MPI_MODE_RDWR");
    if (direction == MPI_MODE_RDONLY && amode & (MPI_MODE_CREATE | MPI_MODE_EXCL))
        return MV_REJECT(call, MPI_ERR_AMODE, "amode has MPI_MODE_RDONLY with MPI_MODE_CREATE or MPI_MODE_EXCL");
    return direction != MPI_MODE_RDWR || !(amode & MPI_MODE_SEQUENTIAL) ||
           MV_REJECT(call, MPI_ERR_AMODE, "amode has MPI_MODE_RDWR with MPI_MODE_SEQUENTIAL");
}

void mv_file_take_hints(mv_call *call, mv_file *file, MPI_Info info) {
    static const char *const keys[] = {
        "access_style", "collective_buffering", "cb_block_size", "cb_buffer_size", "cb_nodes",
        "chunked",      "chunked_item",         "chunked_size",  "io_node_list",   "nb_proc",
        "num_io_nodes", "striping_factor",      "striping_unit"};
    const mv_info *given = mv_info_of(call, info);
    for (size_t i = 0; given && i < MV_COUNT_OF(keys); i++)
        if (mv_info_get(given, keys[i]))
            mv_info_set(file->hints, keys[i], mv_info_get(given, keys[i]));
}

int mv_api_file_open(mv_call *call, MPI_Comm comm, const char *filename, int amode, MPI_Info info, MPI_File *fh) {
    mv_comm *parent;
    mv_use_default_file_handler(call);
    if (!mv_check_pointer(call, "fh", fh))
        return call->error;
    *fh = MPI_FILE_NULL;
    if (!mv_check_intracomm(call, "comm", comm, &parent) || !mv_check_pointer(call, "filename", filename) ||
        !check_amode(call, amode) || !mv_check_info(call, info))
        return call->error;
    mv_file *file = mv_file_open(call, parent, filename, amode);
    if (!file)
        return call->error;
    mv_info_set(file->hints, "cb_buffer_size", "16777216"); /* programs take for granted that these two are there */
    mv_info_set(file->hints, "cb_nodes", "1");
    mv_file_take_hints(call, file, info);
    *fh = mv_api_file_f2c(call, mv_publish(call, MV_KIND_FILE, &file->object));
    return MPI_SUCCESS;
}

int mv_api_file_close(mv_call *call, MPI_File *fh) {
    mv_file *file;
    mv_use_default_file_handler(call);
    if (!mv_check_pointer(call, "fh", fh) || !mv_check_file(call, *fh, &file))
        return call->error;
    *fh = MPI_FILE_NULL;
    return mv_file_close(call, file);
}

int mv_api_file_delete(mv_call *call, const char *filename, MPI_Info info) {
    mv_use_default_file_handler(call);
    return mv_check_pointer(call, "filename", filename) && mv_check_info(call, info) ? mv_file_delete(call, filename)
                                                                                     : call->error;
}

int mv_api_file_sync(mv_call *call, MPI_File fh) {
    mv_file *file;
    return mv_check_file(call, fh, &file) ? mv_file_sync(call, file) : call->error;
}

static int resize(mv_call *call, MPI_File fh, mv_file_deed_kind kind, MPI_Offset size) {
    mv_file *file;
    if (!mv_check_file(call, fh, &file) || !mv_check_random_access(call, file) ||
        !mv_check_not_negative(call, "size", size) || !mv_check_writable(call, file))
        return call->error;
    return mv_file_resize(call, file, kind, size);
}

int mv_api_file_set_size(mv_call *call, MPI_File fh, MPI_Offset size) {
    return resize(call, fh, MV_SETS_SIZE, size);
}

int mv_api_file_preallocate(mv_call *call, MPI_File fh, MPI_Offset size) {
    return resize(call, fh, MV_RAISES_SIZE, size);
}

int mv_api_file_get_size(mv_call *call, MPI_File fh, MPI_Offset *size) {
    mv_file *file;
    if (!mv_check_file(call, fh, &file) || !mv_check_output(call, "size", size, sizeof *size))
        return call->error;
    *size = mv_file_size(file);
    return MPI_SUCCESS;
}

int mv_api_file_get_group(mv_call *call, MPI_File fh, MPI_Group *group) {
    mv_file *file;
    if (!mv_check_file(call, fh, &file) || !mv_check_pointer(call, "group", group))
        return call->error;
    *group = mv_publish_group(call, mv_group_retain(mv_comm_group(file->comm)), mv_comm_identity(file->comm));
    return MPI_SUCCESS;
}

int mv_api_file_get_amode(mv_call *call, MPI_File fh, int *amode) {
    mv_file *file;
    if (!mv_check_file(call, fh, &file) || !mv_check_pointer(call, "amode", amode))
        return call->error;
    *amode = file->amode;
    return MPI_SUCCESS;
}

int mv_api_file_set_info(mv_call *call, MPI_File fh, MPI_Info info) {
    mv_file *file;
    if (!mv_check_file(call, fh, &file) || !mv_check_info(call, info))
        return call->error;
    mv_file_take_hints(call, file, info);
    return mv_file_meet(call, file, mv_file_plan(call, file, MV_FN_FILE_SET_INFO, MV_MAY_WAIT));
}

int mv_api_file_get_info(mv_call *call, MPI_File fh, MPI_Info *info_used) {
    mv_file *file;
    if (!mv_check_file(call, fh, &file) || !mv_check_pointer(call, "info_used", info_used))
        return call->error;
    *info_used = mv_publish_info(call, mv_info_new(file->hints));
    return MPI_SUCCESS;
}

int mv_api_file_set_atomicity(mv_call *call, MPI_File fh, int flag) {
    mv_file *file;
    if (!mv_check_file(call, fh, &file))
        return call->error;
    mv_plan *plan = mv_file_plan(call, file, MV_FN_FILE_SET_ATOMICITY, MV_MAY_WAIT);
    mv_terms_require_flag(mv_plan_terms(plan), "flag", flag);
    file->is_atomic = flag;
    return mv_file_meet(call, file, plan);
}

int mv_api_file_get_atomicity(mv_call *call, MPI_File fh, int *flag) {
    mv_file *file;
    if (!mv_check_file(call, fh, &file) || !mv_check_pointer(call, "flag", flag))
        return call->error;
    *flag = file->is_atomic;
    return MPI_SUCCESS;
}

int mv_api_file_create_errhandler(mv_call *call, MPI_File_errhandler_function *file_errhandler_fn,
                                  MPI_Errhandler *errhandler) {
    return mv_create_errhandler(call, MV_KIND_FILE, (MPI_Comm_errhandler_function *)file_errhandler_fn, errhandler);
}

/* Where the handler of a file, or of MPI_FILE_NULL, is kept. NULL is an error. */
static mv_errhandler **check_holder(mv_call *call, MPI_File handle) {
    mv_file *file;
    if (handle != MPI_FILE_NULL)
        return mv_check_file(call, handle, &file) ? &file->errhandler : NULL;
    mv_use_default_file_handler(call);
    call->rank->file_errhandler = mv_default_file_errhandler(call->rank);
    return &call->rank->file_errhandler;
}

int mv_api_file_set_errhandler(mv_call *call, MPI_File file, MPI_Errhandler errhandler) {
    mv_errhandler **held = check_holder(call, file), *handler;
    if (!held || !mv_check_errhandler(call, errhandler, MV_KIND_FILE, &handler))
        return call->error;
    mv_object_retain(&handler->object);
    mv_errhandler_release(*held);
    *held = handler;
    return MPI_SUCCESS;
}

int mv_api_file_get_errhandler(mv_call *call, MPI_File file, MPI_Errhandler *errhandler) {
    mv_errhandler **held = check_holder(call, file);
    return held ? mv_get_errhandler(call, *held, errhandler) : call->error;
}

int mv_api_file_call_errhandler(mv_call *call, MPI_File fh, int errorcode) {
    return check_holder(call, fh) ? mv_call_errhandler(call, errorcode) : call->error;
}
