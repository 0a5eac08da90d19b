#include "launch/dwarf/store.h"

#include "support/diagnostics.h"
#include "support/files.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { GRAIN = 8, GROWTH = 4096 };

static struct {
    int descriptor;
    mv_catalogue_head *head;
    size_t used, size;
    GHashTable *known; /* from contents to their place */
} store;

static mv_ref take(size_t length) {
    size_t start = store.used;
    store.used += (length + GRAIN - 1) / GRAIN * GRAIN;
    if (store.used > MV_CATALOGUE_BYTES)
        mv_refuse("the variables around the program's MPI calls take more than %d MiB to describe; build a part of it "
                  "without -g",
                  MV_CATALOGUE_BYTES >> 20);
    if (store.used > store.size) {
        store.size = (store.used + GROWTH - 1) / GROWTH * GROWTH;
        if (ftruncate(store.descriptor, (off_t)store.size) != 0)
            mv_refuse("cannot extend a file in memory: %s", g_strerror(errno));
    }
    return (mv_ref)start;
}

int mv_store_descriptor(void) {
    if (store.head)
        return store.descriptor;
    store.descriptor = mv_memory_file("", 0);
    store.head = mmap(NULL, MV_CATALOGUE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, store.descriptor, 0);
    if (store.head == MAP_FAILED)
        mv_refuse("cannot map a file in memory: %s", g_strerror(errno));
    store.known = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    take(sizeof *store.head);
    return store.descriptor;
}

const void *mv_stored(mv_ref ref) {
    return (const char *)store.head + ref;
}

mv_ref mv_store(const void *bytes, size_t length) {
    g_autoptr(GBytes) sought = g_bytes_new_static(bytes, length);
    mv_ref ref = GPOINTER_TO_UINT(g_hash_table_lookup(store.known, sought));
    if (ref || length == 0)
        return ref;
    ref = take(length);
    void *copy = memcpy((char *)store.head + ref, bytes, length);
    g_hash_table_insert(store.known, g_bytes_new_static(copy, length), GUINT_TO_POINTER(ref));
    return ref;
}

mv_ref mv_store_text(const char *text) {
    return text ? mv_store(text, strlen(text) + 1) : 0;
}

mv_refs mv_store_array(GArray *array) {
    return (mv_refs){mv_store(array->data, (size_t)array->len * g_array_get_element_size(array)), array->len};
}

bool mv_store_has_answer(uint64_t key) {
    return mv_catalogue_find(store.head, key) != NULL;
}

void mv_store_answer(uint64_t key, mv_ref answer) {
    _Atomic mv_ref *bucket = &store.head->buckets[key % MV_CATALOGUE_BUCKETS];
    *bucket = mv_store(&(mv_catalogue_entry){key, answer, *bucket}, sizeof(mv_catalogue_entry));
    store.head->answers++;
    syscall(SYS_futex, &store.head->answers, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}
