#include "host/files/descriptors.h"

#include "base/alloc.h"
#include "base/kernel.h"

#include <fcntl.h>
#include <sys/resource.h>

/* Programs pick small numbers, and round ones. */
enum { FIRST_KEPT = 33, USUAL_PARKING = 1025, TRACKED = 1 << 20 };

typedef enum role { FREE, SPARE, KEPT, PARKED } role;

typedef struct slot {
    mv_open_file *file;
    bool closes_on_exec, is_closed; /* the latter only counts for a standard stream */
} slot;

typedef struct table {
    MV_ARRAY(slot) slots;
    int count;
} table;

mv_list mv_open_files;

static unsigned char roles[TRACKED];
static struct {
    int inherited[MV_STREAMS];
    int first_parking, parking, roles_end;
    table *tables, *current;
} all;

static role role_of(int descriptor) {
    return descriptor >= 0 && descriptor < all.roles_end ? roles[descriptor] : FREE;
}

static void give_role(int descriptor, role given) {
    if (descriptor < 0 || descriptor >= TRACKED)
        return;
    roles[descriptor] = given;
    all.roles_end = MV_MAX(all.roles_end, descriptor + 1);
}

int mv_keep_descriptor(int descriptor) {
    int kept = (int)MV_KERNEL(fcntl, descriptor, F_DUPFD_CLOEXEC, FIRST_KEPT);
    if (kept >= 0)
        MV_KERNEL(close, descriptor);
    kept = kept < 0 ? descriptor : kept;
    give_role(kept, KEPT);
    return kept;
}

void mv_spare_descriptor(int descriptor) {
    if (role_of(descriptor) == FREE)
        give_role(descriptor, SPARE);
}

bool mv_is_spare_descriptor(int descriptor) {
    return role_of(descriptor) == SPARE && !mv_open_file_at(descriptor);
}

bool mv_is_foreign_descriptor(int descriptor) {
    return role_of(descriptor) >= KEPT;
}

/* All copies draw on one process's allowance. */
void mv_descriptors_prepare(void) {
    struct rlimit limit;
    MV_KERNEL(getrlimit, RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    MV_KERNEL(setrlimit, RLIMIT_NOFILE, &limit);
    all.first_parking = (int)MV_MIN(limit.rlim_max / 8, (rlim_t)USUAL_PARKING);
    for (int stream = 0; stream < MV_STREAMS; stream++)
        all.inherited[stream] = mv_keep_descriptor((int)MV_KERNEL(dup, stream));
}

/* A reset has closed what was parked. */
void mv_descriptors_spawn(int copies) {
    for (; all.roles_end > 0 && (roles[all.roles_end - 1] == FREE || roles[all.roles_end - 1] == PARKED);)
        roles[--all.roles_end] = FREE;
    all.tables = MV_NEW_SPARSE(table, copies);
    all.current = NULL;
    all.parking = all.first_parking;
    mv_open_files = (mv_list){0};
}

static slot slot_at(const table *of, int descriptor) {
    return of && descriptor >= 0 && descriptor < of->slots.count ? of->slots.items[descriptor] : (slot){0};
}

static void put_in_place(int descriptor, slot old, slot next) {
    if (next.file && (old.file || descriptor < MV_STREAMS || role_of(descriptor) == SPARE)) {
        MV_KERNEL(dup3, next.file->parked, descriptor, next.closes_on_exec ? O_CLOEXEC : 0);
    } else if (next.file) {
        if (MV_KERNEL(fcntl, next.file->parked, next.closes_on_exec ? F_DUPFD_CLOEXEC : F_DUPFD, descriptor) !=
            descriptor)
            mv_die("a rank has made descriptor %d in a way that is not modelled, and another needs it", descriptor);
    } else if (descriptor >= MV_STREAMS ? old.file != NULL : next.is_closed) {
        MV_KERNEL(close, descriptor);
    } else if (descriptor < MV_STREAMS && (old.file || old.is_closed)) {
        MV_KERNEL(dup2, all.inherited[descriptor], descriptor);
    }
}

__attribute__((noinline)) static void put_all_in_place(const table *old, const table *next, int end) {
    for (int descriptor = 0; descriptor < end; descriptor++)
        put_in_place(descriptor, slot_at(old, descriptor), slot_at(next, descriptor));
}

void mv_descriptors_switch(int copy) {
    const table *old = all.current, *next = all.current = copy == MV_NO_COPY ? NULL : &all.tables[copy];
    int end = old == next ? 0 : MV_MAX(old ? old->slots.count : 0, next ? next->slots.count : 0);
    if (end > 0)
        put_all_in_place(old, next, end);
}

int mv_descriptors_owner(void) {
    return all.current ? (int)(all.current - all.tables) : MV_NO_COPY;
}

mv_open_file *mv_open_file_at(int descriptor) {
    return slot_at(all.current, descriptor).file;
}

bool mv_is_inherited_stream(int descriptor) {
    slot found = slot_at(all.current, descriptor);
    return descriptor >= 0 && descriptor < MV_STREAMS && !found.file && !found.is_closed;
}

int mv_descriptors_end(void) {
    return all.current->slots.count;
}

int mv_descriptor_count(void) {
    int count = all.current->count;
    for (int stream = 0; stream < MV_STREAMS; stream++)
        count += mv_is_inherited_stream(stream);
    return count;
}

long mv_park_descriptor(int descriptor) {
    long parked = MV_KERNEL(fcntl, descriptor, F_DUPFD_CLOEXEC, all.parking);
    give_role((int)parked, PARKED);
    return parked;
}

static void unpark(int descriptor) {
    MV_KERNEL(close, descriptor);
    give_role(descriptor, FREE);
}

void mv_vacate_descriptor(int descriptor) {
    for (mv_link *link = mv_open_files.first; link && role_of(descriptor) == PARKED; link = link->next) {
        mv_open_file *file = MV_CONTAINER(link, mv_open_file, among_all);
        long moved = file->parked == descriptor ? mv_park_descriptor(descriptor) : -1;
        if (moved >= 0) {
            file->parked = (int)moved;
            unpark(descriptor);
        }
    }
}

static slot *own_slot(int descriptor) {
    while (all.current->slots.count <= descriptor)
        MV_PUSH(all.current->slots, (slot){0});
    return &all.current->slots.items[descriptor];
}

void mv_descriptor_note_flags(int descriptor) {
    own_slot(descriptor)->closes_on_exec = MV_KERNEL(fcntl, descriptor, F_GETFD) == FD_CLOEXEC;
}

/* No file is parked at a number that some copy may come back to. */
mv_open_file *mv_descriptor_add(int descriptor, mv_open_file *file) {
    all.parking = MV_MAX(all.parking, descriptor + 1);
    if (!file) {
        long parked = mv_park_descriptor(descriptor);
        if (parked < 0)
            return NULL;
        file = mv_copy(&(mv_open_file){.copy = mv_descriptors_owner(), .parked = (int)parked}, sizeof *file);
        mv_list_append(&mv_open_files, &file->among_all);
    }
    *own_slot(descriptor) = (slot){.file = file};
    mv_descriptor_note_flags(descriptor);
    all.current->count++;
    file->references++;
    return file;
}

void mv_descriptor_remove(int descriptor) {
    table *own = all.current;
    mv_open_file *file = mv_open_file_at(descriptor);
    if (file) {
        own->count--;
        file->references--;
    }
    if (file || (descriptor >= 0 && descriptor < MV_STREAMS))
        *own_slot(descriptor) = (slot){.is_closed = true};
    while (own->slots.count > MV_STREAMS && !own->slots.items[own->slots.count - 1].file)
        own->slots.count--;
}

void mv_open_file_free(mv_open_file *file) {
    unpark(file->parked);
    mv_list_remove(&mv_open_files, &file->among_all);
    mv_free(file->path);
    mv_free(file->lower);
    mv_free(file);
}

void mv_descriptors_clear(int copies) {
    mv_descriptors_switch(MV_NO_COPY);
    for (mv_link *link = mv_open_files.first, *next; link; link = next) {
        mv_open_file *file = MV_CONTAINER(link, mv_open_file, among_all);
        next = link->next;
        if (!file->is_common)
            mv_open_file_free(file);
    }
    for (table *each = all.tables; each < all.tables + copies; each++)
        each->slots.count = each->count = 0;
}

void mv_open_file_replace(const mv_open_file *file, int descriptor) {
    MV_KERNEL(dup3, descriptor, file->parked, O_CLOEXEC);
    for (int own = 0; file->copy == mv_descriptors_owner() && own < mv_descriptors_end(); own++)
        if (mv_open_file_at(own) == file)
            put_in_place(own, slot_at(all.current, own), slot_at(all.current, own));
}
