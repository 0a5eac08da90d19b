/* dlopen has no way to load a library without running its constructors. But once the dynamic linker has mapped all that
 * a library needs, it allocates the list of them; so malloc is where they are hidden from it. */
#include "host/loader/loading.h"

#include "host/bindings.h"
#include "host/globals.h"
#include "host/heaps.h"
#include "host/process.h"
#include "host/reset.h"
#include "host/stand_ins.h"
#include "host/threads/threads.h"

#include <string.h>

enum { RET = 0xc3 };

static struct {
    int before, held; /* counts of the dynamic linker's list */
    bool has_real_library, has_clash;
    size_t init_bytes[MV_MOST_IMAGES];
} load;

/* Calls `function` so that it returns to `stop`, which must be a ret instruction. */
void *mv_call_by_way_of(const char *path, int flags, void *(*function)(const char *, int), const void *stop);
__asm__(".pushsection .text\n.type mv_call_by_way_of, @function\nmv_call_by_way_of:\n"
        "    lea 1f(%rip), %rax\n"
        "    push %rax\n"
        "    push %rcx\n"
        "    jmp *%rdx\n"
        "1:  ret\n"
        ".size mv_call_by_way_of, . - mv_call_by_way_of\n.popsection\n");

static int count_one(struct dl_phdr_info *info, size_t size, void *count) {
    (void)info, (void)size;
    ++*(int *)count;
    return 0;
}

static void hold_back_constructors(void) {
    int index = -load.before;
    for (const struct link_map *each = _r_debug.r_map; each && index < MV_MOST_IMAGES; each = each->l_next, index++) {
        if (index < load.held)
            continue;
        load.init_bytes[load.held++] = 0;
        for (ElfW(Dyn) *entry = each->l_ld; mv_is_own_late_library(each->l_name) && entry->d_tag != DT_NULL; entry++) {
            if (entry->d_tag == DT_INIT_ARRAYSZ) {
                load.init_bytes[index] = entry->d_un.d_val;
                entry->d_un.d_val = 0;
            }
        }
    }
}

void *__tls_get_addr(const size_t module_and_offset[2]) __attribute__((visibility("default")));

/* Thread-local storage is allocated at its first use, which would be in one copy's heap. */
static int adopt(struct dl_phdr_info *info, size_t size, void *position) {
    (void)size;
    int index = (*(int *)position)++ - load.before;
    if (index < 0)
        return 0;
    if (index >= load.held)
        mv_die("cannot hold back the constructors of %s", info->dlpi_name);
    if (info->dlpi_tls_modid)
        info->dlpi_tls_data = __tls_get_addr((size_t[]){info->dlpi_tls_modid, 0});
    mv_image *image = mv_image_add_late(info);
    mv_forbid_reset();
    image->init_bytes = load.init_bytes[index];
    image->own = image->own && !mv_stand_ins.is_replaced(image);
    load.has_real_library |= mv_stand_ins.is_real(image);
    load.has_clash |= image->own && mv_stand_ins.clashes(image);
    if (image->own)
        mv_globals_add(image);
    if (image->is_stand_in)
        mv_image_construct(image, (char *[]){NULL});
    mv_bindings_prepare();
    return 0;
}

/* The dynamic linker takes the run path and $ORIGIN from the image that holds its return address. */
static void *open_as(const void *caller, const char *path, int flags) {
    const void *stop = caller && mv_image_at(caller) ? rawmemchr(caller, RET) : NULL;
    return stop ? mv_call_by_way_of(path, flags, MV_REAL(dlopen), stop) : MV_REAL(dlopen)(path, flags);
}

void *mv_load(const char *path, int flags, const void *caller) {
    mv_process *running = mv_running;
    mv_running = NULL;
    load.before = load.held = 0;
    load.has_real_library = load.has_clash = false;
    dl_iterate_phdr(count_one, &load.before);
    mv_before_engine_allocates = hold_back_constructors;
    void *handle = open_as(caller, path, flags);
    mv_before_engine_allocates = NULL;
    pthread_t thread = mv_thread_memory_use(0);
    if (handle)
        dl_iterate_phdr(adopt, &(int){0});
    mv_thread_memory_use(thread);
    if (running && running->threads && thread)
        mv_thread_memory_enter(&running->threads->current->memory);
    mv_running = running;
    if (load.has_real_library)
        mv_process_refuse("an MPI library that is loaded with dlopen, and whose name is none that mpiverse knows");
    if (load.has_clash)
        mv_process_refuse("a library that is loaded with dlopen, and was built with another MPI than the program");
    return handle;
}

void mv_load_stand_ins(void) {
    static bool are_loaded;
    for (int i = 0; !are_loaded && mv_stand_ins.path_at(i); i++)
        if (!mv_load(mv_stand_ins.path_at(i), RTLD_NOW, NULL))
            mv_die("the installation is incomplete: %s", dlerror());
    are_loaded = true;
}

const mv_image *mv_image_of_handle(void *handle) {
    return mv_image_at(((const struct link_map *)handle)->l_ld);
}

void *mv_handle_of_loaded(const char *name) {
    return mv_load(name, RTLD_NOW | RTLD_NOLOAD, NULL);
}
