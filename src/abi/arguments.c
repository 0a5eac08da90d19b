#include "abi/arguments.h"

#include "api/arguments.h"
#include "base/text.h"
#include "mpi_model/comm.h"
#include "mpi_model/topology.h"

#include <string.h>

/* No text that the model gives is longer. */
enum { TEXT_BYTES = MPI_MAX_INFO_VAL + 1, LONG_ARRAY = 256 };

static bool is_mark(const mv_translator *self, mv_mark mark, long word) {
    return (uintptr_t)self->dialect->marks[mark] == (uintptr_t)word;
}

static long native_pointer(const mv_translator *self, const mv_parameter *parameter, long word) {
    switch (parameter->sort) {
    case MV_SORT_BUFFER:
        if (word && is_mark(self, MV_MARK_BUFFER_AUTOMATIC, word))
            return (long)MPI_BUFFER_AUTOMATIC;
        return is_mark(self, MV_MARK_IN_PLACE, word) ? (long)MPI_IN_PLACE
               : is_mark(self, MV_MARK_BOTTOM, word) ? (long)MPI_BOTTOM
                                                     : word;
    case MV_SORT_ADDRESS:
        return is_mark(self, MV_MARK_BOTTOM, word) ? (long)MPI_BOTTOM : word;
    case MV_SORT_WEIGHTS:
        return is_mark(self, MV_MARK_UNWEIGHTED, word)      ? (long)MPI_UNWEIGHTED
               : is_mark(self, MV_MARK_WEIGHTS_EMPTY, word) ? (long)MPI_WEIGHTS_EMPTY
                                                            : word;
    case MV_SORT_VARIABLE:
        return is_mark(self, MV_MARK_T_PVAR_ALL_HANDLES, word) ? (long)MPI_T_PVAR_ALL_HANDLES : word;
    case MV_SORT_STATUS:
        return is_mark(self, MV_MARK_STATUS_IGNORE, word) || is_mark(self, MV_MARK_STATUSES_IGNORE, word)
                   ? (long)MPI_STATUS_IGNORE
                   : word;
    default:
        return word;
    }
}

static long native_value(const mv_translator *self, const mv_parameter *parameter, long word) {
    const mv_dialect *dialect = self->dialect;
    if (dialect->header.is_fortran)
        word = parameter->is_wide && parameter->sort != MV_SORT_NARROW ? *(const long *)word : *(const int *)word;
    if (parameter->sort == MV_SORT_INTEGER)
        return mv_handle_of_integer(dialect, parameter->detail, (int)word);
    if (parameter->sort != MV_SORT_HANDLE)
        return mv_native_constant(dialect, parameter->detail, parameter->is_wide ? word : (int)word);
    int handle = mv_native_handle(dialect, parameter->detail, (uintptr_t)word);
    return parameter->detail == MV_KIND_FILE ? (long)(unsigned)handle : handle;
}

static bool is_value(const mv_parameter *parameter) {
    return !parameter->flow && parameter->sort >= MV_SORT_NUMBER;
}

void mv_take_values(mv_translator *self) {
    int shown = 0;
    self->positions = 0;
    self->call.addresses = 0;
    for (int i = 0; i < self->form->count; i++) {
        const mv_parameter *parameter = &self->form->parameters[i];
        bool is_absent = parameter->sort == MV_SORT_ABSENT && self->dialect->header.is_fortran;
        long word = is_absent ? 0 : mv_word_at(self, self->positions++);
        if (!is_absent && is_value(parameter)) {
            word = native_value(self, parameter, word);
        } else {
            self->call.addresses += (uintptr_t)(2 * i + 1) * (uintptr_t)word;
            word = native_pointer(self, parameter, word);
        }
        self->arguments[i] = word;
        if (parameter->is_shown)
            self->call.origin.arguments[shown++] = word;
    }
}

const mv_comm *mv_comm_of_call(const mv_translator *self) {
    MPI_Comm handle = (int)self->arguments[self->form->comm_at];
    mv_rank *rank = self->call.rank;
    return mv_comm_builtin(rank, handle) ?: mv_handles_find(&rank->handles, MV_KIND_COMM, handle);
}

static long neighbors_of(const mv_comm *comm, bool incoming) {
    if (!comm->topology)
        return 0;
    mv_ints neighbors = mv_topology_neighbors(comm->topology, comm->rank, incoming);
    mv_free(neighbors.items);
    return neighbors.count;
}

/* 0 if the arguments are so wrong that the body will not look at the array. */
static long length_of(const mv_translator *self, int length) {
    if (length >= MV_LENGTH_ONE)
        return length == MV_LENGTH_ONE ? 1 : MV_MAX(self->arguments[length], 0);
    const mv_comm *comm = mv_comm_of_call(self);
    if (!comm || (length == MV_LENGTH_SENT_TO_PEERS && self->arguments[0] == (long)MPI_IN_PLACE))
        return 0;
    if (length == MV_LENGTH_AT_ROOT)
        return self->arguments[self->form->root_at] == comm->rank ? MV_MAX(self->arguments[0], 0) : 0;
    if (length == MV_LENGTH_SOURCES || length == MV_LENGTH_DESTINATIONS)
        return neighbors_of(comm, length == MV_LENGTH_SOURCES);
    return mv_comm_peers(comm)->size;
}

/* False if the model can use the program's own memory. */
static bool measure(const mv_dialect *dialect, const mv_parameter *parameter, mv_copied_argument *sizes) {
    sizes->item_bytes = sizes->original_item_bytes = sizeof(int);
    switch (parameter->sort) {
    case MV_SORT_HANDLE:
        sizes->item_bytes = parameter->detail == MV_KIND_FILE ? sizeof(MPI_File) : sizeof(int);
        sizes->original_item_bytes = dialect->header.handle_bytes;
        return true;
    case MV_SORT_STATUS:
        sizes->item_bytes = sizeof(MPI_Status);
        sizes->original_item_bytes = dialect->status_bytes;
        return true;
    case MV_SORT_NUMBER:
        return parameter->detail != MV_INDICES || dialect->header.is_fortran;
    case MV_SORT_NARROW:
        sizes->item_bytes = sizeof(MPI_Aint);
        return dialect->header.is_fortran;
    default:
        return false;
    }
}

static void read_item(const mv_dialect *dialect, const mv_parameter *parameter, const void *original, void *copy) {
    if (parameter->sort == MV_SORT_STATUS) {
        mv_read_status(dialect, original, copy);
    } else if (parameter->sort == MV_SORT_NARROW) {
        *(MPI_Aint *)copy = *(const int *)original;
    } else if (parameter->sort == MV_SORT_NUMBER) {
        *(int *)copy = (int)mv_native_constant(dialect, parameter->detail, *(const int *)original);
    } else {
        uintptr_t handle = dialect->header.is_fortran ? *(const unsigned *)original : *(const uintptr_t *)original;
        *(int *)copy = mv_native_handle(dialect, parameter->detail, handle);
        if (parameter->detail == MV_KIND_FILE)
            ((int *)copy)[1] = 0;
    }
}

/* What has been read may have lost something on its way, as an invalid handle does; so only changes go back. */
static void write_item(const mv_dialect *dialect, const mv_parameter *parameter, const void *copy, void *original) {
    union {
        int number;
        MPI_Aint address;
        MPI_Status status;
    } before = {MV_UNTOUCHED};
    if (parameter->flow & MV_READ)
        read_item(dialect, parameter, original, &before);
    int value = *(const int *)copy;
    if (parameter->sort == MV_SORT_STATUS) {
        MPI_Status status = *(const MPI_Status *)copy;
        if (parameter->flow & MV_READ && status.MPI_ERROR == before.status.MPI_ERROR)
            status.MPI_ERROR = MV_UNTOUCHED;
        mv_write_status(dialect, &status, original);
    } else if (value == before.number) {
        return;
    } else if (parameter->sort != MV_SORT_HANDLE) {
        *(int *)original = mv_foreign_constant(dialect, parameter->detail, value);
    } else if (dialect->header.is_fortran) {
        *(int *)original = mv_integer_of_handle(dialect, parameter->detail, value);
    } else {
        *(uintptr_t *)original = mv_foreign_handle(dialect, parameter->detail, value);
    }
}

static void *add_copy(mv_translator *self, int index, mv_copied_argument copied, size_t count, size_t bytes) {
    size_t taken = (bytes + sizeof(long)) & -sizeof(long); /* so that even empty ones have addresses of their own */
    bool fits = taken <= sizeof self->room - self->room_used;
    copied.copy = fits ? self->room + self->room_used : mv_alloc(bytes);
    copied.original = (void *)self->arguments[index];
    self->room_used += fits ? taken : 0;
    self->copied[self->translation.count].parameter = &self->form->parameters[index];
    self->copied[self->translation.count].count = count;
    self->translation.copies[self->translation.count++] = copied;
    self->arguments[index] = (long)copied.copy;
    return copied.copy;
}

static void copy_items(mv_translator *self, int index, mv_copied_argument sizes) {
    const mv_parameter *parameter = &self->form->parameters[index];
    size_t count = (size_t)length_of(self, parameter->length);
    const char *original = (const char *)self->arguments[index];
    if (count > LONG_ARRAY && parameter->flow & MV_READ) /* the body's check would come after a crash */
        mv_uses_array(&self->call, parameter->detail == MV_KIND_REQUEST ? "array_of_requests" : "an array", original,
                      (MPI_Count)count, sizes.original_item_bytes, MV_FOR_DATA);
    char *copy = add_copy(self, index, sizes, count, count * sizes.item_bytes);
    for (size_t i = 0; parameter->flow & MV_READ && i < count; i++)
        read_item(self->dialect, parameter, original + i * sizes.original_item_bytes, copy + i * sizes.item_bytes);
    for (size_t i = 0; !(parameter->flow & MV_READ) && i < count * sizes.item_bytes / sizeof(int); i++)
        ((int *)copy)[i] = MV_UNTOUCHED;
}

static size_t trim(const char **text, size_t length) {
    for (; length > 0 && **text == ' '; length--)
        ++*text;
    while (length > 0 && (*text)[length - 1] == ' ')
        length--;
    return length;
}

char *mv_text_of_fortran(const char *text, size_t length) {
    length = trim(&text, length);
    return mv_format("%.*s", (int)length, text);
}

/* A text that is to be written starts with no zero, by which it shows whether it has been. */
static void copy_text(mv_translator *self, int index, size_t length) {
    const char *text = (const char *)self->arguments[index];
    if (self->form->parameters[index].flow & MV_WRITTEN) {
        memset(add_copy(self, index, (mv_copied_argument){.item_bytes = 1}, length, TEXT_BYTES), '?', TEXT_BYTES);
        return;
    }
    length = trim(&text, length);
    *(char *)mempcpy(add_copy(self, index, (mv_copied_argument){.item_bytes = 1}, 0, length + 1), text, length) = '\0';
}

void mv_copy_in(mv_translator *self) {
    self->translation.header = &self->dialect->header;
    self->translation.count = 0;
    self->room_used = 0;
    self->call.translation = &self->translation;
    for (int i = 0, texts = 0; i < self->form->count; i++) {
        const mv_parameter *parameter = &self->form->parameters[i];
        mv_copied_argument sizes;
        bool is_ignored = parameter->sort == MV_SORT_STATUS && self->arguments[i] == (long)MPI_STATUS_IGNORE;
        if (!parameter->flow || !self->arguments[i] || is_ignored)
            continue;
        if (parameter->sort == MV_SORT_TEXT && self->dialect->header.is_fortran)
            copy_text(self, i, mv_hidden_length(self, texts++));
        else if (measure(self->dialect, parameter, &sizes))
            copy_items(self, i, sizes);
    }
}

static void write_text(const char *copy, char *original, size_t length) {
    size_t written = strnlen(copy, TEXT_BYTES);
    if (written < TEXT_BYTES)
        memcpy(memset(original, ' ', length), copy, MV_MIN(written, length));
}

void mv_copy_out(mv_translator *self) {
    for (int i = 0; i < self->translation.count; i++) {
        const mv_copied_argument *each = &self->translation.copies[i];
        const mv_parameter *parameter = self->copied[i].parameter;
        size_t count = parameter->flow & MV_WRITTEN ? self->copied[i].count : 0;
        if (parameter->sort == MV_SORT_TEXT && count > 0)
            write_text(each->copy, each->original, count);
        for (size_t item = 0; parameter->sort != MV_SORT_TEXT && item < count; item++)
            write_item(self->dialect, parameter, (char *)each->copy + item * each->item_bytes,
                       (char *)each->original + item * each->original_item_bytes);
        if ((uintptr_t)each->copy - (uintptr_t)self->room >= sizeof self->room)
            mv_free(each->copy);
    }
    self->translation.count = 0;
}
