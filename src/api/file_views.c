/* The views of files, and their pointers. */
#include "api/datatypes.h"
#include "api/files.h"
#include "io/pointers.h"

#include <string.h>

static bool find_datarep(const char *name, mv_datarep *datarep) {
    for (*datarep = 0; *datarep < MV_DATAREPS; ++*datarep)
        if (strcasecmp(name, mv_datarep_names[*datarep]) == 0)
            return true;
    return false;
}

/* Only the name is kept, since no view may use it. */
static int register_datarep(mv_call *call, const char *name, MPI_Datarep_extent_function *extent_function) {
    mv_use_default_file_handler(call);
    if (!mv_check_pointer(call, "datarep", name))
        return call->error;
    if (!name[0] || strnlen(name, MPI_MAX_DATAREP_STRING + 1) > MPI_MAX_DATAREP_STRING)
        return mv_fail(call, MPI_ERR_ARG, "datarep must have from 1 to %d characters", MPI_MAX_DATAREP_STRING);
    if (!extent_function)
        return mv_fail(call, MPI_ERR_ARG, "dtype_file_extent_fn is NULL");
    if (find_datarep(name, &(mv_datarep){0}) || mv_info_get(call->rank->datareps, name))
        return mv_fail(call, MPI_ERR_DUP_DATAREP, "there is a datarep \"%s\" already", name);
    if (!call->rank->datareps)
        call->rank->datareps = mv_info_new(NULL);
    mv_info_set(call->rank->datareps, name, "");
    return MPI_SUCCESS;
}

int mv_api_register_datarep(mv_call *call, const char *datarep, MPI_Datarep_conversion_function *read_conversion_fn,
                            MPI_Datarep_conversion_function *write_conversion_fn,
                            MPI_Datarep_extent_function *dtype_file_extent_fn, void *extra_state) {
    (void)read_conversion_fn, (void)write_conversion_fn, (void)extra_state;
    return register_datarep(call, datarep, dtype_file_extent_fn);
}

int mv_api_register_datarep_c(mv_call *call, const char *datarep, MPI_Datarep_conversion_function_c *read_conversion_fn,
                              MPI_Datarep_conversion_function_c *write_conversion_fn,
                              MPI_Datarep_extent_function *dtype_file_extent_fn, void *extra_state) {
    (void)read_conversion_fn, (void)write_conversion_fn, (void)extra_state;
    return register_datarep(call, datarep, dtype_file_extent_fn);
}

static bool check_datarep(mv_call *call, const char *name, mv_datarep *datarep) {
    if (!name)
        return MV_REJECT(call, MPI_ERR_UNSUPPORTED_DATAREP, "datarep is NULL");
    if (find_datarep(name, datarep))
        return true;
    if (mv_info_get(call->rank->datareps, name))
        mv_unsupported(call, "a view with a data representation of the program's own");
    return MV_REJECT(call, MPI_ERR_UNSUPPORTED_DATAREP,
                     "datarep is \"%.64s\", and must be \"native\", \"internal\" or \"external32\"", name);
}

static bool check_displacement(mv_call *call, const mv_file *file, MPI_Offset disp) {
    bool is_current = disp == MPI_DISPLACEMENT_CURRENT;
    if (is_current != !!(file->amode & MPI_MODE_SEQUENTIAL))
        return MV_REJECT(call, MPI_ERR_ARG,
                         "disp must be MPI_DISPLACEMENT_CURRENT with MPI_MODE_SEQUENTIAL, and only with that");
    return is_current || mv_check_not_negative(call, "disp", disp);
}

static bool check_layout(mv_call *call, const char *name, const mv_file *file, mv_datatype *type, mv_datarep datarep) {
    mv_datatype *stored = mv_type_in_file(type, datarep);
    const char *flaw = mv_flaw_in_view(stored, mv_file_is_writable(file));
    mv_datatype_release(stored);
    return !flaw || MV_REJECT(call, MPI_ERR_IO, "%s %s", name, flaw);
}

int mv_api_file_set_view(mv_call *call, MPI_File fh, MPI_Offset disp, MPI_Datatype etype, MPI_Datatype filetype,
                         const char *datarep, MPI_Info info) {
    mv_file *file;
    mv_datatype *unit, *tile;
    mv_datarep form;
    if (!mv_check_file(call, fh, &file) || !check_displacement(call, file, disp) ||
        !mv_check_committed(call, "etype", etype, &unit) || !mv_check_committed(call, "filetype", filetype, &tile) ||
        !check_datarep(call, datarep, &form) || !mv_check_info(call, info))
        return call->error;
    if (unit->size > 0 && tile->size % unit->size != 0)
        return mv_fail(call, MPI_ERR_ARG, "filetype has %ld bytes, which is no whole number of etypes of %ld",
                       tile->size, unit->size);
    if (!check_layout(call, "etype", file, unit, form) || !check_layout(call, "filetype", file, tile, form))
        return call->error;
    mv_file_take_hints(call, file, info);
    return mv_file_set_view(call, file, mv_view_new(disp, unit, tile, form));
}

int mv_api_file_get_view(mv_call *call, MPI_File fh, MPI_Offset *disp, MPI_Datatype *etype, MPI_Datatype *filetype,
                         char *datarep) {
    mv_file *file;
    if (!mv_check_file(call, fh, &file) || !mv_check_output(call, "disp", disp, sizeof *disp) ||
        !mv_check_pointer(call, "etype", etype) || !mv_check_pointer(call, "filetype", filetype) ||
        !mv_check_pointer(call, "datarep", datarep))
        return call->error;
    *disp = file->view.displacement;
    *etype = mv_hand_back_type(call, file->view.etype);
    *filetype = mv_hand_back_type(call, file->view.filetype);
    stpcpy(datarep, mv_datarep_names[file->view.datarep]);
    return MPI_SUCCESS;
}

int mv_api_file_get_type_extent(mv_call *call, MPI_File fh, MPI_Datatype datatype, mv_count_out extent) {
    mv_file *file;
    mv_datatype *type;
    if (!mv_check_file(call, fh, &file) || !mv_check_type(call, "datatype", datatype, &type) ||
        !mv_check_output(call, "extent", extent.target, sizeof(MPI_Aint)))
        return call->error;
    mv_datatype *stored = mv_type_in_file(type, file->view.datarep);
    mv_count_store(extent, mv_extent(stored));
    mv_datatype_release(stored);
    return MPI_SUCCESS;
}

/* For a call that gives a place in the file. */
static bool check_question(mv_call *call, MPI_File fh, const char *name, const MPI_Offset *answer, mv_file **file) {
    return mv_check_file(call, fh, file) && mv_check_random_access(call, *file) &&
           mv_check_output(call, name, answer, sizeof *answer);
}

int mv_api_file_get_byte_offset(mv_call *call, MPI_File fh, MPI_Offset offset, MPI_Offset *disp) {
    mv_file *file;
    if (!check_question(call, fh, "disp", disp, &file) || !mv_check_not_negative(call, "offset", offset))
        return call->error;
    MPI_Offset byte = mv_view_byte_at(&file->view, offset);
    if (byte == MV_NO_BYTE)
        return mv_fail(call, MPI_ERR_ARG, "offset is %ld, which lies outside any file", offset);
    *disp = byte;
    return MPI_SUCCESS;
}

int mv_api_file_get_position(mv_call *call, MPI_File fh, MPI_Offset *offset) {
    mv_file *file;
    if (!check_question(call, fh, "offset", offset, &file))
        return call->error;
    *offset = file->position;
    return MPI_SUCCESS;
}

int mv_api_file_get_position_shared(mv_call *call, MPI_File fh, MPI_Offset *offset) {
    mv_file *file;
    if (!check_question(call, fh, "offset", offset, &file))
        return call->error;
    *offset = mv_shared_pointer_ask(file);
    return MPI_SUCCESS;
}

static bool check_seek(mv_call *call, MPI_File fh, int whence, mv_file **file) {
    return mv_check_file(call, fh, file) && mv_check_random_access(call, *file) &&
           (whence == MPI_SEEK_SET || whence == MPI_SEEK_CUR || whence == MPI_SEEK_END ||
            MV_REJECT(call, MPI_ERR_ARG, "whence is %d, and must be MPI_SEEK_SET, MPI_SEEK_CUR or MPI_SEEK_END",
                      whence));
}

int mv_api_file_seek(mv_call *call, MPI_File fh, MPI_Offset offset, int whence) {
    mv_file *file;
    return check_seek(call, fh, whence, &file) ? mv_file_seek(call, file, offset, whence) : call->error;
}

int mv_api_file_seek_shared(mv_call *call, MPI_File fh, MPI_Offset offset, int whence) {
    mv_file *file;
    return check_seek(call, fh, whence, &file) ? mv_file_seek_shared(call, file, offset, whence) : call->error;
}
