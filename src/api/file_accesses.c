/* The calls that read and write files. */
#include "api/files.h"
#include "io/access.h"

/* Real libraries take NULL for MPI_STATUS_IGNORE here, and an error would mostly go unnoticed. */
static bool check_status(mv_call *call, MPI_Status **status) {
    *status = *status ? *status : MPI_STATUS_IGNORE;
    return mv_check_status(call, *status);
}

static bool check_task(mv_call *call, const mv_file *file, mv_file_task *task) {
    if (task->kind == MV_READS_BYTES && file->amode & MPI_MODE_WRONLY)
        return MV_REJECT(call, MPI_ERR_ACCESS, "the file is open with MPI_MODE_WRONLY");
    return (task->kind == MV_READS_BYTES || mv_check_writable(call, file)) &&
           (task->positioning >= MV_AT_SHARED_POINTER || mv_check_random_access(call, file)) &&
           mv_check_not_negative(call, "offset", task->offset) &&
           (task->ending != MV_WITH_STATUS || check_status(call, &task->status)) &&
           (task->ending != MV_WITH_REQUEST || mv_check_pointer(call, "request", task->request));
}

static int transfer(mv_call *call, MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype,
                    mv_file_task task) {
    mv_file *file;
    if (!mv_check_file(call, fh, &file) || !mv_check_data(call, &mv_buf_names, buf, count, datatype, &task.data) ||
        !check_task(call, file, &task))
        return call->error;
    mv_uses_data(call, "buf", &task.data, MV_FOR_DATA);
    return mv_file_do(call, file, &task);
}

static int end(mv_call *call, MPI_File fh, const void *buf, mv_function family, MPI_Status *status) {
    (void)buf;
    mv_file *file;
    return mv_check_file(call, fh, &file) && check_status(call, &status) ? mv_file_end_split(call, file, family, status)
                                                                         : call->error;
}

int mv_api_file_read_at(mv_call *call, MPI_File fh, MPI_Offset offset, void *buf, MPI_Count count,
                        MPI_Datatype datatype, MPI_Status *status) {
    return transfer(call, fh, buf, count, datatype,
                    (mv_file_task){MV_READS_BYTES, MV_AT_OFFSET, .status = status, .offset = offset});
}

int mv_api_file_iread_at(mv_call *call, MPI_File fh, MPI_Offset offset, void *buf, MPI_Count count,
                         MPI_Datatype datatype, MPI_Request *request) {
    return transfer(
        call, fh, buf, count, datatype,
        (mv_file_task){MV_READS_BYTES, MV_AT_OFFSET, .ending = MV_WITH_REQUEST, .request = request, .offset = offset});
}

int mv_api_file_read_at_all(mv_call *call, MPI_File fh, MPI_Offset offset, void *buf, MPI_Count count,
                            MPI_Datatype datatype, MPI_Status *status) {
    return transfer(
        call, fh, buf, count, datatype,
        (mv_file_task){MV_READS_BYTES, MV_AT_OFFSET, MV_FN_FILE_READ_AT_ALL, .status = status, .offset = offset});
}

int mv_api_file_iread_at_all(mv_call *call, MPI_File fh, MPI_Offset offset, void *buf, MPI_Count count,
                             MPI_Datatype datatype, MPI_Request *request) {
    return transfer(call, fh, buf, count, datatype,
                    (mv_file_task){MV_READS_BYTES, MV_AT_OFFSET, MV_FN_FILE_IREAD_AT_ALL, .ending = MV_WITH_REQUEST,
                                   .request = request, .offset = offset});
}

int mv_api_file_read_at_all_begin(mv_call *call, MPI_File fh, MPI_Offset offset, void *buf, MPI_Count count,
                                  MPI_Datatype datatype) {
    return transfer(call, fh, buf, count, datatype,
                    (mv_file_task){MV_READS_BYTES, MV_AT_OFFSET, MV_FN_FILE_READ_AT_ALL_BEGIN, .ending = MV_SPLIT,
                                   .offset = offset});
}

int mv_api_file_read_at_all_end(mv_call *call, MPI_File fh, void *buf, MPI_Status *status) {
    return end(call, fh, buf, MV_FN_FILE_READ_AT_ALL_BEGIN, status);
}

int mv_api_file_read(mv_call *call, MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype,
                     MPI_Status *status) {
    return transfer(call, fh, buf, count, datatype,
                    (mv_file_task){MV_READS_BYTES, MV_AT_OWN_POINTER, .status = status});
}

int mv_api_file_iread(mv_call *call, MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype,
                      MPI_Request *request) {
    return transfer(call, fh, buf, count, datatype,
                    (mv_file_task){MV_READS_BYTES, MV_AT_OWN_POINTER, .ending = MV_WITH_REQUEST, .request = request});
}

int mv_api_file_read_all(mv_call *call, MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype,
                         MPI_Status *status) {
    return transfer(call, fh, buf, count, datatype,
                    (mv_file_task){MV_READS_BYTES, MV_AT_OWN_POINTER, MV_FN_FILE_READ_ALL, .status = status});
}

int mv_api_file_iread_all(mv_call *call, MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype,
                          MPI_Request *request) {
    return transfer(call, fh, buf, count, datatype,
                    (mv_file_task){MV_READS_BYTES, MV_AT_OWN_POINTER, MV_FN_FILE_IREAD_ALL, .ending = MV_WITH_REQUEST,
                                   .request = request});
}

int mv_api_file_read_all_begin(mv_call *call, MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype) {
    return transfer(call, fh, buf, count, datatype,
                    (mv_file_task){MV_READS_BYTES, MV_AT_OWN_POINTER, MV_FN_FILE_READ_ALL_BEGIN, .ending = MV_SPLIT});
}

int mv_api_file_read_all_end(mv_call *call, MPI_File fh, void *buf, MPI_Status *status) {
    return end(call, fh, buf, MV_FN_FILE_READ_ALL_BEGIN, status);
}

int mv_api_file_read_shared(mv_call *call, MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype,
                            MPI_Status *status) {
    return transfer(call, fh, buf, count, datatype,
                    (mv_file_task){MV_READS_BYTES, MV_AT_SHARED_POINTER, .status = status});
}

int mv_api_file_iread_shared(mv_call *call, MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype,
                             MPI_Request *request) {
    return transfer(
        call, fh, buf, count, datatype,
        (mv_file_task){MV_READS_BYTES, MV_AT_SHARED_POINTER, .ending = MV_WITH_REQUEST, .request = request});
}

int mv_api_file_read_ordered(mv_call *call, MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype,
                             MPI_Status *status) {
    return transfer(call, fh, buf, count, datatype,
                    (mv_file_task){MV_READS_BYTES, MV_IN_RANK_ORDER, MV_FN_FILE_READ_ORDERED, .status = status});
}

int mv_api_file_read_ordered_begin(mv_call *call, MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype) {
    return transfer(
        call, fh, buf, count, datatype,
        (mv_file_task){MV_READS_BYTES, MV_IN_RANK_ORDER, MV_FN_FILE_READ_ORDERED_BEGIN, .ending = MV_SPLIT});
}

int mv_api_file_read_ordered_end(mv_call *call, MPI_File fh, void *buf, MPI_Status *status) {
    return end(call, fh, buf, MV_FN_FILE_READ_ORDERED_BEGIN, status);
}

int mv_api_file_write_at(mv_call *call, MPI_File fh, MPI_Offset offset, const void *buf, MPI_Count count,
                         MPI_Datatype datatype, MPI_Status *status) {
    return transfer(call, fh, buf, count, datatype,
                    (mv_file_task){MV_WRITES_BYTES, MV_AT_OFFSET, .status = status, .offset = offset});
}

int mv_api_file_iwrite_at(mv_call *call, MPI_File fh, MPI_Offset offset, const void *buf, MPI_Count count,
                          MPI_Datatype datatype, MPI_Request *request) {
    return transfer(
        call, fh, buf, count, datatype,
        (mv_file_task){MV_WRITES_BYTES, MV_AT_OFFSET, .ending = MV_WITH_REQUEST, .request = request, .offset = offset});
}

int mv_api_file_write_at_all(mv_call *call, MPI_File fh, MPI_Offset offset, const void *buf, MPI_Count count,
                             MPI_Datatype datatype, MPI_Status *status) {
    return transfer(
        call, fh, buf, count, datatype,
        (mv_file_task){MV_WRITES_BYTES, MV_AT_OFFSET, MV_FN_FILE_WRITE_AT_ALL, .status = status, .offset = offset});
}

int mv_api_file_iwrite_at_all(mv_call *call, MPI_File fh, MPI_Offset offset, const void *buf, MPI_Count count,
                              MPI_Datatype datatype, MPI_Request *request) {
    return transfer(call, fh, buf, count, datatype,
                    (mv_file_task){MV_WRITES_BYTES, MV_AT_OFFSET, MV_FN_FILE_IWRITE_AT_ALL, .ending = MV_WITH_REQUEST,
                                   .request = request, .offset = offset});
}

int mv_api_file_write_at_all_begin(mv_call *call, MPI_File fh, MPI_Offset offset, const void *buf, MPI_Count count,
                                   MPI_Datatype datatype) {
    return transfer(call, fh, buf, count, datatype,
                    (mv_file_task){MV_WRITES_BYTES, MV_AT_OFFSET, MV_FN_FILE_WRITE_AT_ALL_BEGIN, .ending = MV_SPLIT,
                                   .offset = offset});
}

int mv_api_file_write_at_all_end(mv_call *call, MPI_File fh, const void *buf, MPI_Status *status) {
    return end(call, fh, buf, MV_FN_FILE_WRITE_AT_ALL_BEGIN, status);
}

int mv_api_file_write(mv_call *call, MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype,
                      MPI_Status *status) {
    return transfer(call, fh, buf, count, datatype,
                    (mv_file_task){MV_WRITES_BYTES, MV_AT_OWN_POINTER, .status = status});
}

int mv_api_file_iwrite(mv_call *call, MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype,
                       MPI_Request *request) {
    return transfer(call, fh, buf, count, datatype,
                    (mv_file_task){MV_WRITES_BYTES, MV_AT_OWN_POINTER, .ending = MV_WITH_REQUEST, .request = request});
}

int mv_api_file_write_all(mv_call *call, MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype,
                          MPI_Status *status) {
    return transfer(call, fh, buf, count, datatype,
                    (mv_file_task){MV_WRITES_BYTES, MV_AT_OWN_POINTER, MV_FN_FILE_WRITE_ALL, .status = status});
}

int mv_api_file_iwrite_all(mv_call *call, MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype,
                           MPI_Request *request) {
    return transfer(call, fh, buf, count, datatype,
                    (mv_file_task){MV_WRITES_BYTES, MV_AT_OWN_POINTER, MV_FN_FILE_IWRITE_ALL, .ending = MV_WITH_REQUEST,
                                   .request = request});
}

int mv_api_file_write_all_begin(mv_call *call, MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype) {
    return transfer(call, fh, buf, count, datatype,
                    (mv_file_task){MV_WRITES_BYTES, MV_AT_OWN_POINTER, MV_FN_FILE_WRITE_ALL_BEGIN, .ending = MV_SPLIT});
}

int mv_api_file_write_all_end(mv_call *call, MPI_File fh, const void *buf, MPI_Status *status) {
    return end(call, fh, buf, MV_FN_FILE_WRITE_ALL_BEGIN, status);
}

int mv_api_file_write_shared(mv_call *call, MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype,
                             MPI_Status *status) {
    return transfer(call, fh, buf, count, datatype,
                    (mv_file_task){MV_WRITES_BYTES, MV_AT_SHARED_POINTER, .status = status});
}

int mv_api_file_iwrite_shared(mv_call *call, MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype,
                              MPI_Request *request) {
    return transfer(
        call, fh, buf, count, datatype,
        (mv_file_task){MV_WRITES_BYTES, MV_AT_SHARED_POINTER, .ending = MV_WITH_REQUEST, .request = request});
}

int mv_api_file_write_ordered(mv_call *call, MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype,
                              MPI_Status *status) {
    return transfer(call, fh, buf, count, datatype,
                    (mv_file_task){MV_WRITES_BYTES, MV_IN_RANK_ORDER, MV_FN_FILE_WRITE_ORDERED, .status = status});
}

int mv_api_file_write_ordered_begin(mv_call *call, MPI_File fh, const void *buf, MPI_Count count,
                                    MPI_Datatype datatype) {
    return transfer(
        call, fh, buf, count, datatype,
        (mv_file_task){MV_WRITES_BYTES, MV_IN_RANK_ORDER, MV_FN_FILE_WRITE_ORDERED_BEGIN, .ending = MV_SPLIT});
}

int mv_api_file_write_ordered_end(mv_call *call, MPI_File fh, const void *buf, MPI_Status *status) {
    return end(call, fh, buf, MV_FN_FILE_WRITE_ORDERED_BEGIN, status);
}
