#include "host/loader/libraries.h"

#include "host/elf_symbols.h"
#include "host/globals.h"
#include "host/loader/loading.h"
#include "host/process.h"
#include "host/scripts/python_exits.h"

#include <string.h>

/* A copy's list has them in the order of their construction. */
typedef struct mv_open_library {
    const mv_image *image;
    int users; /* handles, and libraries that need it */
    bool stays, is_global;
} open_library;

static open_library *entry_of(const mv_image *image) {
    for (int i = 0; i < mv_running->libraries.count; i++)
        if (mv_running->libraries.items[i].image == image)
            return &mv_running->libraries.items[i];
    return NULL;
}

static bool is_counted(const mv_image *image) {
    return image && image->is_late && image->own;
}

bool mv_library_is_open(const mv_image *image) {
    return !is_counted(image) || entry_of(image);
}

static open_library remove_entry(open_library *entry) {
    open_library removed = *entry, *end = mv_running->libraries.items + --mv_running->libraries.count;
    memmove(entry, entry + 1, (size_t)(end - entry) * sizeof *entry);
    return removed;
}

static void each_needed(const mv_image *image, void (*visit)(const mv_image *)) {
    const char *names = mv_dynamic_address(image, DT_STRTAB);
    for (const ElfW(Dyn) *entry = image->dynamic; entry->d_tag != DT_NULL; entry++) {
        void *handle = entry->d_tag == DT_NEEDED ? mv_handle_of_loaded(names + entry->d_un.d_val) : NULL;
        if (handle)
            visit(mv_image_of_handle(handle));
    }
}

static void take(const mv_image *image) {
    if (!is_counted(image))
        return;
    if (entry_of(image)) {
        entry_of(image)->users++;
        return;
    }
    MV_PUSH(mv_running->libraries,
            (open_library){image, 1, .stays = mv_dynamic_value(image, DT_FLAGS_1) & DF_1_NODELETE});
    each_needed(image, take);
    open_library entry = remove_entry(entry_of(image));
    MV_PUSH(mv_running->libraries, entry);
    mv_image_construct(image, mv_running->argv);
    mv_python_watch(image);
}

/* Others may be bound to its symbols from now on, so it stays. */
static void make_global(const mv_image *image) {
    open_library *entry = entry_of(image);
    if (!entry || entry->is_global)
        return;
    entry->is_global = entry->stays = true;
    each_needed(image, make_global);
}

/* A weak symbol, such as an instance of a template, is the same wherever it is defined. */
static bool is_bound_to_stranger(const mv_image *image, const ElfW(Rela) * relocation, const void *unused) {
    (void)unused;
    const void *target;
    memcpy((void *)&target, (const void *)(image->bias + relocation->r_offset), sizeof target);
    const mv_image *definer = mv_image_at(target);
    if (mv_library_is_open(definer))
        return false;
    mv_reference reference = mv_reference_of(image, relocation);
    mv_definition found = mv_look_up(&reference, (mv_image_list){&definer, 1});
    return found.symbol && ELF64_ST_BIND(found.symbol->st_info) == STB_GLOBAL;
}

/* The dynamic linker binds a library once, among those that are loaded by then. */
static void refuse_bindings_to_strangers(int first_new) {
    int count;
    const mv_image *stranger = mv_images(&count), *end = stranger + count;
    while (stranger < end && mv_library_is_open(stranger))
        stranger++;
    for (int i = first_new; i < mv_running->libraries.count; i++) {
        const mv_image *image = mv_running->libraries.items[i].image;
        if (stranger < image && mv_any_relocation(image, is_bound_to_stranger, NULL))
            mv_process_refuse("ranks that load different libraries, in which the same symbols are defined");
    }
}

void mv_library_open(const mv_image *image, int flags) {
    int first_new = mv_running->libraries.count;
    if (!is_counted(image))
        return;
    take(image);
    entry_of(image)->stays |= (flags & RTLD_NODELETE) != 0;
    if (flags & RTLD_GLOBAL)
        make_global(image);
    refuse_bindings_to_strangers(first_new);
}

/* The dynamic linker never unloads a library that has given the process a static variable of an inline function. */
static bool is_to_unique_symbol(const mv_image *image, const ElfW(Rela) * relocation, const void *unused) {
    (void)unused;
    return ELF64_ST_BIND(mv_symbol_of(image, ELF64_R_SYM(relocation->r_info))->st_info) == STB_GNU_UNIQUE;
}

void mv_library_close(const mv_image *image) {
    open_library *entry = entry_of(image);
    if (!entry || --entry->users > 0 || entry->stays || mv_has_thread_destructors(image) ||
        mv_any_relocation(image, is_to_unique_symbol, NULL))
        return;
    mv_image_destruct(image);
    mv_run_exit_handlers_of(image);
    mv_forget_fork_handlers_of(image);
    remove_entry(entry_of(image));
    mv_globals_renew(image);
    each_needed(image, mv_library_close);
}

const mv_image *mv_global_library_after(const mv_image *image) {
    const open_library *end = mv_running->libraries.items + mv_running->libraries.count;
    for (const open_library *each = image ? entry_of(image) + 1 : mv_running->libraries.items; each < end; each++)
        if (each->is_global)
            return each->image;
    return NULL;
}

void mv_libraries_destruct(void) {
    for (int i = 0; i < mv_running->libraries.count; i++)
        mv_running->libraries.items[i].stays = true;
    for (int i = mv_running->libraries.count - 1; i >= 0; i--)
        mv_image_destruct(mv_running->libraries.items[i].image);
}
