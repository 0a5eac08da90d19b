#include "host/loader/disguise.h"

#include "base/alloc.h"
#include "base/kernel.h"
#include "base/region.h"
#include "host/images.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum { ROOM_FOR_RUN_PATH = 16 * MV_PAGE };

#define DAMAGED "a program that is damaged, or is for another kind of machine"

typedef struct elf_copy {
    const char *path;
    char *bytes;
    size_t length; /* in whole pages; the room for the run path follows */
    Elf64_Phdr *segments, *end;
    Elf64_Dyn *entries;
    size_t entry_count;
} elf_copy;

/* These two give NULL for what lies outside of the file. */
static void *part_at(const elf_copy *copy, size_t offset, size_t length) {
    return offset <= copy->length && length <= copy->length - offset ? copy->bytes + offset : NULL;
}

static void *part_loaded_at(const elf_copy *copy, size_t address, size_t length) {
    for (const Elf64_Phdr *each = copy->segments; each < copy->end; each++)
        if (each->p_type == PT_LOAD && address - each->p_vaddr < each->p_filesz)
            return part_at(copy, address - each->p_vaddr + each->p_offset, length);
    return NULL;
}

static Elf64_Phdr *segment_of_type(const elf_copy *copy, Elf64_Word type) {
    for (Elf64_Phdr *each = copy->segments; each < copy->end; each++)
        if (each->p_type == type)
            return each;
    return NULL;
}

static size_t value_of(const elf_copy *copy, Elf64_Sxword tag) {
    for (size_t i = 0; i < copy->entry_count; i++)
        if (copy->entries[i].d_tag == tag)
            return copy->entries[i].d_un.d_val;
    return 0;
}

/* A new segment takes the place of the one that names the dynamic linker. Returns its address. */
static size_t add_segment(const elf_copy *copy) {
    size_t address = 0;
    for (const Elf64_Phdr *each = copy->segments; each < copy->end; each++)
        if (each->p_type == PT_LOAD)
            address = (each->p_vaddr + each->p_memsz + MV_PAGE - 1) / MV_PAGE * MV_PAGE;
    Elf64_Phdr *spare = segment_of_type(copy, PT_INTERP);
    memmove(spare, spare + 1, (size_t)(copy->end - spare - 1) * sizeof *spare);
    copy->end[-1] =
        (Elf64_Phdr){PT_LOAD, PF_R, copy->length, address, address, ROOM_FOR_RUN_PATH, ROOM_FOR_RUN_PATH, MV_PAGE};
    return address;
}

/* $ORIGIN would be the folder of the copy. */
static bool spell_out_run_path(const elf_copy *copy, Elf64_Dyn *entry, size_t new_address) {
    const char *from = part_loaded_at(copy, value_of(copy, DT_STRTAB) + entry->d_un.d_val, 1);
    size_t folder = (size_t)(strrchr(copy->path, '/') - copy->path);
    char *to = copy->bytes + copy->length, *end = to + ROOM_FOR_RUN_PATH - folder - 1;
    while (from && *from && to < end) {
        size_t token = !strncmp(from, "$ORIGIN", strlen("$ORIGIN"))       ? strlen("$ORIGIN")
                       : !strncmp(from, "${ORIGIN}", strlen("${ORIGIN}")) ? strlen("${ORIGIN}")
                                                                          : 0;
        to = mempcpy(to, token ? copy->path : from, token ? folder : 1);
        from += token ? token : 1;
    }
    entry->d_un.d_val = new_address - value_of(copy, DT_STRTAB);
    return from && !*from;
}

/* Copy relocations are left to host/linking.c. */
static bool edit_dynamic_section(const elf_copy *copy) {
    size_t added = add_segment(copy), count = value_of(copy, DT_RELASZ) / sizeof(Elf64_Rela);
    Elf64_Rela *relocations = part_loaded_at(copy, value_of(copy, DT_RELA), count * sizeof *relocations);
    for (Elf64_Rela *each = relocations; each && each < relocations + count; each++)
        each->r_info &= ELF64_R_TYPE(each->r_info) == R_X86_64_COPY ? ELF64_R_INFO(~0U, R_X86_64_NONE) : ~0UL;
    for (Elf64_Dyn *entry = copy->entries; entry < copy->entries + copy->entry_count; entry++) {
        if (entry->d_tag == DT_FLAGS_1)
            entry->d_un.d_val &= ~(Elf64_Xword)DF_1_PIE;
        if (entry->d_tag == DT_PREINIT_ARRAYSZ)
            entry->d_un.d_val = 0;
        if ((entry->d_tag == DT_RPATH || entry->d_tag == DT_RUNPATH) && !spell_out_run_path(copy, entry, added))
            return false;
    }
    return true;
}

static bool names_library(const elf_copy *copy, const char *prefix) {
    for (const Elf64_Dyn *entry = copy->entries; entry < copy->entries + copy->entry_count; entry++) {
        const char *name = part_loaded_at(copy, value_of(copy, DT_STRTAB) + entry->d_un.d_val, 1);
        if (entry->d_tag == DT_NEEDED && name && strncmp(name, prefix, strlen(prefix)) == 0)
            return true;
    }
    return false;
}

static bool is_address_free(const elf_copy *copy) {
    char *start = (char *)(segment_of_type(copy, PT_LOAD)->p_vaddr / MV_PAGE * MV_PAGE);
    size_t bytes = copy->end[-1].p_vaddr + ROOM_FOR_RUN_PATH - (size_t)start;
    long found = mv_kernel(SYS_mmap, (long)start, (long)bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MV_KERNEL(munmap, found, bytes);
    return found == (long)start;
}

static mv_disguise edit(elf_copy *copy) {
    Elf64_Ehdr *header = part_at(copy, 0, sizeof *header);
    copy->segments = header ? part_at(copy, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr)) : NULL;
    if (!copy->segments || header->e_machine != EM_X86_64 || header->e_ident[EI_CLASS] != ELFCLASS64)
        return (mv_disguise){.flaw = DAMAGED};
    copy->end = copy->segments + header->e_phnum;
    for (const Elf64_Phdr *each = copy->segments; each < copy->end; each++)
        if (each->p_type == PT_LOAD && !part_at(copy, each->p_offset, each->p_filesz))
            return (mv_disguise){.flaw = DAMAGED};
    const Elf64_Phdr *dynamic = segment_of_type(copy, PT_DYNAMIC);
    if (!dynamic || !segment_of_type(copy, PT_INTERP))
        return (mv_disguise){.flaw = "a program that is linked statically"};
    copy->entries = part_at(copy, dynamic->p_offset, dynamic->p_filesz);
    copy->entry_count = copy->entries ? dynamic->p_filesz / sizeof(Elf64_Dyn) : 0;
    if (!copy->entries || !edit_dynamic_section(copy))
        return (mv_disguise){.flaw = DAMAGED};
    if (names_library(copy, "libasan.so") && !mv_image_named("libasan.so"))
        return (mv_disguise){.flaw = "a program that is built with AddressSanitizer, from one that is not"};
    bool is_fixed = header->e_type == ET_EXEC;
    if (is_fixed && !is_address_free(copy))
        return (mv_disguise){.flaw = "a second program that is linked for a fixed address; build it with -fPIE -pie"};
    header->e_type = ET_DYN;
    return (mv_disguise){.is_fixed = is_fixed};
}

/* Into a file in memory. Returns its descriptor, or a negative number. */
static int copy_file(elf_copy *copy) {
    struct stat status = {0};
    long source = MV_KERNEL(open, copy->path, O_RDONLY | O_CLOEXEC);
    long target = MV_KERNEL(memfd_create, strrchr(copy->path, '/') + 1, MFD_CLOEXEC);
    bool is_done = MV_KERNEL(fstat, source, &status) == 0 &&
                   MV_KERNEL(sendfile, target, source, NULL, status.st_size) == status.st_size;
    copy->length = ((size_t)status.st_size + MV_PAGE - 1) / MV_PAGE * MV_PAGE;
    is_done = is_done && MV_KERNEL(ftruncate, target, copy->length + ROOM_FOR_RUN_PATH) == 0;
    MV_KERNEL(close, source);
    if (!is_done)
        MV_KERNEL(close, target);
    return is_done ? (int)target : -1;
}

mv_disguise mv_disguise_executable(const char *path) {
    elf_copy copy = {.path = path};
    int descriptor = copy_file(&copy);
    long mapped = mv_kernel(SYS_mmap, 0, (long)copy.length + ROOM_FOR_RUN_PATH, PROT_READ | PROT_WRITE, MAP_SHARED,
                            descriptor, 0);
    mv_disguise made = {.flaw = "a program that cannot be read"};
    copy.bytes = mapped > 0 ? (char *)mapped : NULL;
    if (copy.bytes) {
        made = edit(&copy);
        MV_KERNEL(munmap, mapped, copy.length + ROOM_FOR_RUN_PATH);
    }
    if (made.flaw)
        MV_KERNEL(close, descriptor);
    made.descriptor = descriptor;
    return made;
}
