/* MPI-IO as correct programs use it, and the errors that it returns. Each scenario asserts its own results. */
#include "tests/programs/scenario.h"

#include <unistd.h>

#define IGNORE MPI_STATUS_IGNORE
enum { SCRATCH = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE };

static MPI_File open_on(MPI_Comm comm, const char *name, int amode) {
    MPI_File file;
    assert(MPI_File_open(comm, name, amode, MPI_INFO_NULL, &file) == MPI_SUCCESS);
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    return file;
}

static MPI_File open_ints(const char *name) {
    MPI_File file = open_on(WORLD, name, SCRATCH);
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    return file;
}

static void publish(MPI_File file) {
    MPI_File_sync(file);
    MPI_Barrier(WORLD);
    MPI_File_sync(file);
}

static int count_in(const MPI_Status *status, MPI_Datatype type) {
    int count;
    MPI_Get_count(status, type, &count);
    return count;
}

static MPI_Offset position_of(MPI_File file) {
    MPI_Offset position;
    MPI_File_get_position(file, &position);
    return position;
}

static MPI_Offset size_of(MPI_File file) {
    MPI_Offset bytes;
    MPI_File_get_size(file, &bytes);
    return bytes;
}

/* The view gives each rank every size-th int. */
static void every_form(void) {
    int out[10], in[10] = {0}, peer = (rank + 1) % size;
    MPI_Datatype spread;
    MPI_Request requests[4];
    MPI_Status statuses[4];
    for (int i = 0; i < 10; i++)
        out[i] = 100 * rank + i;
    MPI_Type_create_resized(MPI_INT, 0, size * (MPI_Aint)sizeof(int), &spread);
    MPI_Type_commit(&spread);
    MPI_File file = open_on(WORLD, "forms", SCRATCH);
    MPI_File_set_view(file, rank * (MPI_Offset)sizeof(int), MPI_INT, spread, "native", MPI_INFO_NULL);
    MPI_File_write(file, &out[0], 1, MPI_INT, IGNORE);
    MPI_File_write_all_c(file, &out[1], 1, MPI_INT, IGNORE);
    MPI_File_iwrite(file, &out[2], 1, MPI_INT, &requests[0]);
    MPI_File_iwrite_all(file, &out[3], 1, MPI_INT, &requests[1]);
    MPI_File_write_all_begin(file, &out[4], 1, MPI_INT);
    MPI_File_write_at_c(file, 5, &out[5], 1, MPI_INT, IGNORE);
    MPI_File_write_all_end(file, &out[4], IGNORE);
    MPI_File_write_at_all(file, 6, &out[6], 1, MPI_INT, IGNORE);
    MPI_File_iwrite_at(file, 7, &out[7], 1, MPI_INT, &requests[2]);
    MPI_File_iwrite_at_all(file, 8, &out[8], 1, MPI_INT, &requests[3]);
    MPI_File_write_at_all_begin(file, 9, &out[9], 1, MPI_INT);
    MPI_File_write_at_all_end(file, &out[9], IGNORE);
    MPI_Waitall(4, requests, statuses);
    assert(position_of(file) == 5 && count_in(&statuses[3], MPI_INT) == 1);
    publish(file);
    MPI_File_set_view(file, peer * (MPI_Offset)sizeof(int), MPI_INT, spread, "native", MPI_INFO_NULL);
    MPI_File_read_c(file, &in[0], 1, MPI_INT, IGNORE);
    MPI_File_read_all(file, &in[1], 1, MPI_INT, IGNORE);
    MPI_File_iread(file, &in[2], 1, MPI_INT, &requests[0]);
    MPI_File_iread_all(file, &in[3], 1, MPI_INT, &requests[1]);
    MPI_File_read_all_begin(file, &in[4], 1, MPI_INT);
    MPI_File_read_all_end(file, &in[4], IGNORE);
    MPI_File_read_at(file, 5, &in[5], 1, MPI_INT, IGNORE);
    MPI_File_read_at_all(file, 6, &in[6], 1, MPI_INT, IGNORE);
    MPI_File_iread_at(file, 7, &in[7], 1, MPI_INT, &requests[2]);
    MPI_File_iread_at_all(file, 8, &in[8], 1, MPI_INT, &requests[3]);
    MPI_File_read_at_all_begin(file, 9, &in[9], 1, MPI_INT);
    MPI_File_read_at_all_end(file, &in[9], IGNORE);
    MPI_Waitall(4, requests, statuses);
    for (int i = 0; i < 10; i++)
        assert(in[i] == 100 * peer + i);
    MPI_File_close(&file);
    MPI_Type_free(&spread);
    assert(file == MPI_FILE_NULL && access("forms", F_OK) != 0);
}

static void ordered(void) {
    int out[8] = {rank, rank, rank, rank}, in[8], total = size * (size + 1) / 2;
    MPI_Offset at;
    MPI_Status status;
    MPI_File file = open_ints("ordered");
    MPI_File_write_ordered(file, out, rank + 1, MPI_INT, IGNORE);
    MPI_File_write_ordered_begin(file, out, 1, MPI_INT);
    MPI_File_write_ordered_end(file, out, IGNORE);
    MPI_File_get_position_shared(file, &at);
    assert(at == total + size && position_of(file) == 0);
    publish(file);
    MPI_File_seek_shared(file, -size, MPI_SEEK_END);
    MPI_File_read_ordered(file, in, 1, MPI_INT, IGNORE);
    assert(in[0] == rank);
    MPI_File_seek_shared(file, -total - size, MPI_SEEK_CUR);
    MPI_File_read_ordered_begin(file, in, rank + 1, MPI_INT);
    MPI_File_read_ordered_end(file, in, &status);
    assert(count_in(&status, MPI_INT) == rank + 1 && in[0] == rank && in[rank] == rank);
    MPI_File_close(&file);
}

static void sizes(void) {
    int in[4] = {-1, -1, -1, -1};
    MPI_Status status;
    MPI_File file = open_ints("sizes");
    MPI_File_write_at(file, rank, &rank, 1, MPI_INT, IGNORE);
    MPI_File_preallocate(file, 1000);
    assert(size_of(file) == 1000);
    MPI_File_preallocate(file, 10);
    assert(size_of(file) == 1000);
    MPI_File_set_size(file, 2 * sizeof(int));
    publish(file);
    MPI_File_read(file, in, 4, MPI_INT, &status);
    assert(count_in(&status, MPI_INT) == 2 && in[1] == 1 && in[2] == -1 && position_of(file) == 2);
    MPI_File_read_at(file, 7, in, 4, MPI_INT, &status);
    assert(count_in(&status, MPI_INT) == 0);
    MPI_File_seek(file, -1, MPI_SEEK_END);
    assert(position_of(file) == 1);
    MPI_File_close(&file);
}

static void appending(void) {
    char line[] = "rank ?\n";
    line[5] = (char)('0' + rank);
    MPI_File file = open_on(WORLD, "ufs:log", MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_APPEND);
    SAY("%ld", (long)position_of(file));
    MPI_File_write_ordered(file, line, 7, MPI_CHAR, IGNORE);
    MPI_File_close(&file);
}

/* In the file a long has four bytes, and the filetype's holes shrink with it. */
static void external32(void) {
    long out[3] = {1, -2, 0x01020304}, in[4] = {0, 0, 0, 77};
    unsigned char bytes[20];
    MPI_Datatype alternate, four;
    MPI_Aint extent;
    MPI_Status status;
    MPI_Type_vector(3, 1, 2, MPI_LONG, &alternate);
    MPI_Type_contiguous(4, MPI_LONG, &four);
    MPI_Type_commit(&alternate);
    MPI_Type_commit(&four);
    MPI_File file = open_on(MPI_COMM_SELF, (char[]){(char)('a' + rank), 0}, SCRATCH);
    MPI_File_set_view(file, 0, MPI_LONG, alternate, "external32", MPI_INFO_NULL);
    MPI_File_get_type_extent(file, alternate, &extent);
    MPI_File_write(file, out, 3, MPI_LONG, &status);
    assert(extent == 20 && size_of(file) == 20 && count_in(&status, MPI_LONG) == 3);
    MPI_File_read_at(file, 0, in, 1, four, &status);
    assert(count_in(&status, MPI_LONG) == 3 && memcmp(in, out, sizeof out) == 0 && in[3] == 77);
    MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "internal", MPI_INFO_NULL);
    MPI_File_read(file, bytes, 20, MPI_BYTE, IGNORE);
    assert(memcmp(bytes, "\0\0\0\1\0\0\0\0\xff\xff\xff\xfe\0\0\0\0\1\2\3\4", 20) == 0);
    MPI_File_close(&file);
    MPI_Type_free(&alternate);
    MPI_Type_free(&four);
}

static void properties(void) {
    char text[MPI_MAX_DATAREP_STRING];
    int amode, flag, members, bytes;
    MPI_Datatype pair, etype, filetype;
    MPI_Offset displacement;
    MPI_Group group;
    MPI_Info info;
    MPI_Type_vector(2, 1, 3, MPI_INT, &pair);
    MPI_Type_commit(&pair);
    MPI_Info_create(&info);
    MPI_Info_set(info, "cb_buffer_size", "4096");
    MPI_File file = open_on(WORLD, "properties", SCRATCH);
    MPI_File_set_view(file, 8, MPI_INT, pair, "native", info);
    MPI_Type_free(&pair);
    MPI_Info_free(&info);
    MPI_File_get_view(file, &displacement, &etype, &filetype, text);
    MPI_Type_size(filetype, &bytes);
    assert(displacement == 8 && etype == MPI_INT && bytes == 8 && strcmp(text, "native") == 0);
    MPI_File_get_byte_offset(file, 3, &displacement);
    MPI_File_get_info(file, &info);
    MPI_Info_get(info, "cb_buffer_size", sizeof text - 1, text, &flag);
    assert(displacement == 8 + 16 + 12 && flag && strcmp(text, "4096") == 0);
    MPI_File_set_atomicity(file, 1);
    MPI_File_get_atomicity(file, &flag);
    MPI_File_get_amode(file, &amode);
    MPI_File_get_group(file, &group);
    MPI_Group_size(group, &members);
    assert(flag && amode == SCRATCH && members == size && MPI_File_f2c(MPI_File_c2f(file)) == file);
    MPI_Group_free(&group);
    MPI_Info_free(&info);
    MPI_Type_free(&filetype);
    MPI_File_close(&file);
}

static int opening(const char *name, int amode) {
    MPI_File file;
    return class_of(MPI_File_open(WORLD, name, amode, MPI_INFO_NULL, &file));
}

static int extent_in_file(MPI_Datatype type, MPI_Aint *extent, void *state) {
    (void)state;
    return MPI_Type_get_extent(type, &(MPI_Aint){0}, extent);
}

static void own_datarep(void) {
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN);
    assert(MPI_Register_datarep("own", NULL, NULL, extent_in_file, NULL) == MPI_SUCCESS);
    assert(class_of(MPI_Register_datarep_c("own", NULL, NULL, extent_in_file, NULL)) == MPI_ERR_DUP_DATAREP);
    assert(class_of(MPI_Register_datarep("native", NULL, NULL, extent_in_file, NULL)) == MPI_ERR_DUP_DATAREP);
    MPI_File file = open_on(WORLD, "own", MPI_MODE_CREATE | MPI_MODE_RDWR);
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "own", MPI_INFO_NULL); /* own_datarep */
}

static void errors(void) {
    int number = 0;
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN);
    MPI_File file = open_on(WORLD, "errors", MPI_MODE_CREATE | MPI_MODE_WRONLY);
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    assert(opening("missing", MPI_MODE_RDONLY) == MPI_ERR_NO_SUCH_FILE);
    assert(opening("errors", MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_RDWR) == MPI_ERR_FILE_EXISTS);
    assert(opening("errors", MPI_MODE_CREATE | MPI_MODE_RDONLY) == MPI_ERR_AMODE);
    assert(class_of(MPI_File_delete("missing", MPI_INFO_NULL)) == MPI_ERR_NO_SUCH_FILE);
    assert(class_of(MPI_File_read(file, &number, 1, MPI_INT, IGNORE)) == MPI_ERR_ACCESS);
    assert(class_of(MPI_File_write_at(file, -1, &number, 1, MPI_INT, IGNORE)) == MPI_ERR_ARG);
    assert(class_of(MPI_File_write(file, &number, -1, MPI_INT, IGNORE)) == MPI_ERR_COUNT);
    assert(class_of(MPI_File_write(MPI_FILE_NULL, &number, 1, MPI_INT, IGNORE)) == MPI_ERR_FILE);
    assert(class_of(MPI_File_write_all_end(file, &number, IGNORE)) == MPI_ERR_IO);
    assert(class_of(MPI_File_seek(file, -1, MPI_SEEK_CUR)) == MPI_ERR_ARG);
    assert(class_of(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "own", MPI_INFO_NULL)) == MPI_ERR_UNSUPPORTED_DATAREP);
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    assert(class_of(MPI_File_write(file, &number, 3, MPI_BYTE, IGNORE)) == MPI_ERR_IO);
    MPI_File_close(&file);
    file = open_on(WORLD, "errors", MPI_MODE_RDONLY | MPI_MODE_SEQUENTIAL | MPI_MODE_DELETE_ON_CLOSE);
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    assert(class_of(MPI_File_write_ordered(file, &number, 1, MPI_INT, IGNORE)) == MPI_ERR_READ_ONLY);
    assert(class_of(MPI_File_read_at(file, 0, &number, 1, MPI_INT, IGNORE)) == MPI_ERR_UNSUPPORTED_OPERATION);
    MPI_File_close(&file);
}

static MPI_File told_file;
static int told_class;

static void note_error(MPI_File *file, int *code, ...) {
    told_file = *file;
    told_class = class_of(*code);
}

static void handlers(void) {
    MPI_Errhandler handler;
    MPI_File file;
    MPI_File_create_errhandler(note_error, &handler);
    MPI_File_set_errhandler(MPI_FILE_NULL, handler);
    MPI_Errhandler_free(&handler);
    MPI_File_open(WORLD, "handlers", SCRATCH, MPI_INFO_NULL, &file);
    assert(MPI_File_seek(file, -1, MPI_SEEK_SET) != MPI_SUCCESS && told_file == file && told_class == MPI_ERR_ARG);
    assert(MPI_File_call_errhandler(file, MPI_ERR_IO) == MPI_SUCCESS && told_class == MPI_ERR_IO);
    assert(opening("missing", MPI_MODE_RDONLY) == told_class && told_file == MPI_FILE_NULL);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN);
    MPI_File_close(&file);
}

/* Far beyond 4 GiB, in a view that could never be listed. */
static void far_out(void) {
    int in = -1;
    MPI_Datatype column;
    MPI_Offset byte;
    MPI_Type_vector_c(1L << 40, 1, size, MPI_INT, &column);
    MPI_Type_commit(&column);
    MPI_File file = open_on(WORLD, "far", SCRATCH);
    MPI_File_set_view(file, rank * (MPI_Offset)sizeof(int), MPI_INT, column, "native", MPI_INFO_NULL);
    MPI_File_write_at(file, 1L << 31, &rank, 1, MPI_INT, IGNORE);
    MPI_File_read_at(file, 1L << 31, &in, 1, MPI_INT, IGNORE);
    MPI_File_get_byte_offset(file, 1L << 31, &byte);
    assert(in == rank && byte == ((1L << 31) * size + rank) * 4);
    MPI_File_close(&file);
    MPI_Type_free(&column);
}

/* Arguments: the megabytes that each rank writes, and then reads; and the file. */
static void timed(void) {
    int bytes = 1000000 * atoi(arguments[0]);
    char *data = calloc((size_t)bytes, 1);
    MPI_Request request;
    MPI_File file = open_on(WORLD, arguments[1], SCRATCH);
    double start = MPI_Wtime();
    MPI_File_write_at_all(file, rank * (MPI_Offset)bytes, data, bytes, MPI_BYTE, IGNORE);
    double middle = MPI_Wtime();
    MPI_File_iread_at(file, rank * (MPI_Offset)bytes, data, bytes, MPI_BYTE, &request);
    usleep(100000);
    MPI_Wait(&request, IGNORE);
    SAY("%.2f %.2f", middle - start, MPI_Wtime() - middle);
    MPI_File_close(&file);
    free(data);
}

int main(int argc, char **argv) {
    return run_scenario(argc, argv,
                        (scenario[]){SCENARIO(every_form),
                                     SCENARIO(ordered),
                                     SCENARIO(sizes),
                                     SCENARIO(appending),
                                     SCENARIO(external32),
                                     SCENARIO(properties),
                                     SCENARIO(errors),
                                     SCENARIO(own_datarep),
                                     SCENARIO(handlers),
                                     SCENARIO(far_out),
                                     SCENARIO(timed),
                                     {0}});
}
