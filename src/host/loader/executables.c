#include "host/loader/executables.h"

#include "base/kernel.h"
#include "base/text.h"
#include "host/elf_symbols.h"
#include "host/entry_points.h"
#include "host/files/descriptors.h"
#include "host/files/files.h"
#include "host/loader/disguise.h"
#include "host/loader/libraries.h"
#include "host/loader/loading.h"
#include "host/process.h"
#include "host/reset.h"
#include "host/rewind.h"
#include "host/scripts/python_frames.h"
#include "host/threads/memory.h"
#include "wire/interfaces.h"

#include <stdlib.h>
#include <string.h>

typedef struct loaded_file {
    struct stat status;
    mv_late_executable result;
    mv_section section;
    struct loaded_file *next;
} loaded_file;

/* A process that has loaded one is never reset. */
static loaded_file *files;

static void add_to_scope(mv_image_list *scope, const mv_image *image) {
    for (int i = 0; image && i < scope->count; i++)
        if (scope->items[i] == image)
            return;
    if (image)
        scope->items[scope->count++] = image;
}

static void add_needed(mv_image_list *scope, const mv_image *image) {
    const char *names = mv_dynamic_address(image, DT_STRTAB);
    for (const ElfW(Dyn) *entry = image->dynamic; entry->d_tag != DT_NULL; entry++) {
        void *handle = entry->d_tag == DT_NEEDED ? mv_handle_of_loaded(names + entry->d_un.d_val) : NULL;
        add_to_scope(scope, handle ? mv_image_of_handle(handle) : NULL);
    }
}

/* What has been preloaded follows the executable, and then what that needs, breadth first. */
static mv_image_list scope_of(const mv_image *executable) {
    int count;
    const mv_image *images = mv_images(&count);
    mv_image_list scope = {MV_NEW_ARRAY(const mv_image *, count), 0};
    add_to_scope(&scope, executable);
    for (const mv_image *image = images; image < images + count; image++)
        if (!image->own && !image->resettable && !image->is_late && !strstr(image->path, "linux-vdso"))
            add_to_scope(&scope, image);
    int first_needed = scope.count;
    add_needed(&scope, executable);
    for (int i = first_needed; i < scope.count; i++)
        add_needed(&scope, scope.items[i]);
    add_to_scope(&scope, mv_image_named("libc.so"));
    return scope;
}

/* The launcher preloads a stand-in even for a program that names none. */
static bool has_other_interface(const mv_image *executable) {
    mv_interface named = MV_NO_INTERFACE;
    const char *names = mv_dynamic_address(executable, DT_STRTAB);
    for (const ElfW(Dyn) *entry = executable->dynamic; entry->d_tag != DT_NULL && !named; entry++)
        if (entry->d_tag == DT_NEEDED && mv_stand_in_named(names + entry->d_un.d_val))
            named = mv_stand_in_named(names + entry->d_un.d_val)->interface;
    int count;
    for (const mv_image *image = mv_images(&count); named && count > 0; count--, image++)
        if (image->is_stand_in && !image->is_late)
            return mv_stand_in_named(image->path)->interface != named;
    return false;
}

static const char *conflict_of(const mv_image *executable, mv_image_list scope) {
    const mv_image *python = mv_look_up(&(mv_reference){.name = "Py_Initialize"}, scope).image;
    if (python && mv_python && python != mv_python)
        return "another Python than the one that runs";
    return has_other_interface(executable) ? "a program that is built with another MPI library than its parent" : NULL;
}

static mv_late_executable refusal(const char *what, const char *path) {
    return (mv_late_executable){.obstacle = mv_format("spawning %s, %s", path, what), .is_refused = true};
}

/* What it loads in turn may need its symbols. */
static bool loads_libraries(const mv_image *executable) {
    static const char name[] = "\0dlopen";
    return memmem(mv_dynamic_address(executable, DT_STRTAB), mv_dynamic_value(executable, DT_STRSZ), name, sizeof name);
}

static mv_late_executable link_file(loaded_file *file, mv_image *executable) {
    mv_image_list scope = scope_of(executable);
    const char *conflict = conflict_of(executable, scope);
    if (conflict)
        return refusal(conflict, executable->path);
    file->section.linkage = mv_link_late(scope, &conflict);
    if (conflict)
        return refusal(conflict, executable->path);
    file->section.program.main = mv_main_of(executable);
    return (mv_late_executable){.section = &file->section};
}

static mv_late_executable load_file(loaded_file *file, const char *path) {
    mv_disguise copy = mv_disguise_executable(path);
    if (copy.flaw)
        return refusal(copy.flaw, path);
    char *name = mv_format("/proc/%ld/fd/%d", MV_KERNEL(getpid, 0), mv_keep_descriptor(copy.descriptor));
    mv_load_stand_ins();
    void *handle = mv_load(name, RTLD_LAZY, NULL);
    if (!handle) {
        const char *reason = dlerror();
        reason += strncmp(reason, name, strlen(name)) == 0 ? strlen(name) + strlen(": ") : 0;
        return (mv_late_executable){.obstacle = mv_format("%s cannot be loaded: %s", path, reason)};
    }
    mv_image *executable = (mv_image *)mv_image_of_handle(handle);
    executable->path = path;
    if (copy.is_fixed && executable->bias != 0)
        return refusal("a program that is linked for a fixed address; build it with -fPIE -pie", path);
    if (loads_libraries(executable))
        mv_load(name, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL, NULL);
    mv_process *running = mv_running;
    mv_running = NULL;
    pthread_t thread = mv_thread_memory_use(0);
    mv_late_executable result = link_file(file, executable);
    mv_thread_memory_use(thread);
    mv_running = running;
    return result;
}

mv_late_executable mv_executable_load(const char *path) {
    char room[MV_PATH_ROOM], real[PATH_MAX];
    struct stat status;
    const char *source = realpath(path, real) ? mv_files_real_path(real, room) : path;
    if (*source != '/' || MV_KERNEL(stat, source, &status) != 0)
        return refusal("a program that cannot be read", path);
    for (const loaded_file *each = files; each; each = each->next)
        if (each->status.st_dev == status.st_dev && each->status.st_ino == status.st_ino &&
            memcmp(&each->status.st_mtim, &status.st_mtim, sizeof status.st_mtim) == 0)
            return each->result;
    mv_rewind_drop_marks();
    mv_forbid_reset();
    files = mv_copy(&(loaded_file){status, .next = files}, sizeof *files);
    return files->result = load_file(files, mv_copy_text(source));
}

const mv_image *mv_late_executable_of(const mv_section *section) {
    const mv_image *executable = section->linkage ? mv_linkage_executable(section->linkage) : NULL;
    return executable && executable->is_late ? executable : NULL;
}

void mv_executable_open(const mv_section *section) {
    const mv_image *executable = mv_late_executable_of(section);
    if (executable)
        mv_library_open(executable, RTLD_NODELETE | (loads_libraries(executable) ? RTLD_GLOBAL : 0));
}
