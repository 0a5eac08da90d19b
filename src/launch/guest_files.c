#include "launch/guest_files.h"

#include "support/diagnostics.h"
#include "support/files.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { PAGE = 4096 };

typedef struct elf_file {
    const char *path;
    char *bytes;
    size_t length;
    const Elf64_Phdr *segments, *end;
} elf_file;

/* A debugger too must be able to open it. */
static char *path_holding(const char *bytes, size_t length) {
    int descriptor = mv_memory_file(bytes, length);
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    g_autofree char *process = g_file_read_link("/proc/self", NULL);
    return g_strdup_printf("/proc/%s/fd/%d", process, descriptor);
}

bool mv_has_fixed_address(const char *executable) {
    g_autofree char *start = mv_start_of_file(executable);
    return ((const Elf64_Ehdr *)start)->e_type == ET_EXEC;
}

static void *bytes_at(const elf_file *file, size_t offset, size_t length) {
    if (offset > file->length || length > file->length - offset || offset % sizeof(Elf64_Addr) != 0)
        mv_refuse("%s is damaged or cut short; build it again", file->path);
    return file->bytes + offset;
}

static void *bytes_loaded_at(const elf_file *file, size_t address, size_t length) {
    const Elf64_Phdr *each = file->segments;
    while (each < file->end && (each->p_type != PT_LOAD || address - each->p_vaddr >= each->p_filesz))
        each++;
    return bytes_at(file, each < file->end ? address - each->p_vaddr + each->p_offset : SIZE_MAX, length);
}

/* $ORIGIN would now be wrong, so the loader's search path takes the place of its own. Copy relocations are left to
 * host/linking.c. */
static void disguise(const elf_file *file, const Elf64_Phdr *dynamic) {
    Elf64_Dyn *entries = bytes_at(file, dynamic->p_offset, dynamic->p_filesz);
    size_t table = 0, table_bytes = 0;
    for (Elf64_Dyn *entry = entries; entry < entries + dynamic->p_filesz / sizeof *entries; entry++) {
        if (entry->d_tag == DT_FLAGS_1)
            entry->d_un.d_val &= ~(Elf64_Xword)DF_1_PIE;
        if (entry->d_tag == DT_RPATH || entry->d_tag == DT_RUNPATH)
            *entry = (Elf64_Dyn){.d_tag = DT_DEBUG};
        table = entry->d_tag == DT_RELA ? entry->d_un.d_ptr : table;
        table_bytes = entry->d_tag == DT_RELASZ ? entry->d_un.d_val : table_bytes;
    }
    Elf64_Rela *relocations = table_bytes ? bytes_loaded_at(file, table, table_bytes) : NULL;
    for (size_t i = 0; i < table_bytes / sizeof *relocations; i++)
        if (ELF64_R_TYPE(relocations[i].r_info) == R_X86_64_COPY)
            relocations[i].r_info = ELF64_R_INFO(ELF64_R_SYM(relocations[i].r_info), R_X86_64_NONE);
}

/* Changes to it stay in memory. */
static GMappedFile *map(const char *executable, elf_file *file) {
    int descriptor = open(executable, O_RDONLY | O_CLOEXEC);
    GMappedFile *mapped = descriptor < 0 ? NULL : g_mapped_file_new_from_fd(descriptor, TRUE, NULL);
    if (!mapped)
        mv_refuse("cannot read the program %s", executable);
    close(descriptor);
    *file = (elf_file){executable, g_mapped_file_get_contents(mapped), g_mapped_file_get_length(mapped), NULL, NULL};
    const Elf64_Ehdr *header = bytes_at(file, 0, sizeof *header);
    file->segments = bytes_at(file, header->e_phoff, header->e_phnum * sizeof *file->segments);
    file->end = file->segments + header->e_phnum;
    return mapped;
}

size_t mv_thread_padding(const char *executable) {
    elf_file file;
    GMappedFile *mapped = map(executable, &file);
    size_t padding = 0;
    for (const Elf64_Phdr *each = file.segments; each < file.end; each++)
        if (each->p_type == PT_TLS && each->p_align > 1)
            padding = -(each->p_vaddr + each->p_memsz) % each->p_align;
    g_mapped_file_unref(mapped);
    return padding;
}

char *mv_guest_file(const char *executable, size_t *thread_bytes) {
    elf_file file;
    GMappedFile *mapped = map(executable, &file);
    for (const Elf64_Phdr *each = file.segments; each < file.end; each++) {
        if (each->p_type == PT_DYNAMIC)
            disguise(&file, each);
        if (each->p_type == PT_TLS)
            *thread_bytes = MAX(*thread_bytes, each->p_memsz + each->p_align);
    }
    char *path = path_holding(file.bytes, file.length);
    g_mapped_file_unref(mapped);
    return path;
}

typedef struct loader_start {
    Elf64_Ehdr header;
    Elf64_Phdr segments[4];
    Elf64_Sym no_symbol;
} loader_start;

static loader_start start_of_loader(size_t dynamic_bytes, size_t length, size_t thread_bytes) {
    const size_t dynamic = sizeof(loader_start);
    return (loader_start){
        .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                   .e_type = ET_DYN,
                   .e_machine = EM_X86_64,
                   .e_version = EV_CURRENT,
                   .e_phoff = offsetof(loader_start, segments),
                   .e_ehsize = sizeof(Elf64_Ehdr),
                   .e_phentsize = sizeof(Elf64_Phdr),
                   .e_phnum = 4},
        .segments = {{PT_LOAD, PF_R | PF_W, 0, 0, 0, length, length, PAGE},
                     {PT_DYNAMIC, PF_R | PF_W, dynamic, dynamic, dynamic, dynamic_bytes, dynamic_bytes, 8},
                     {PT_TLS, PF_R, 0, 0, 0, 0, thread_bytes, 1},
                     {.p_type = PT_GNU_STACK, .p_flags = PF_R | PF_W}}};
}

static void add_entry(GArray *entries, Elf64_Sxword tag, size_t value) {
    g_array_append_vals(entries, &(Elf64_Dyn){tag, {value}}, 1);
}

/* A library without a soname is not known by the name under which others need it, so they look for it again. */
char *mv_loader_file(const GPtrArray *needed, size_t thread_bytes) {
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Elf64_Dyn));
    g_autoptr(GString) strings = g_string_new_len("", 1), folders = g_string_new(NULL);
    for (guint i = 0; i < needed->len; i++) {
        g_autofree char *folder = g_path_get_dirname(needed->pdata[i]);
        add_entry(entries, DT_NEEDED, strings->len);
        g_string_append_len(strings, needed->pdata[i], (gssize)strlen(needed->pdata[i]) + 1);
        g_string_append_printf(folders, "%s%s", i ? ":" : "", folder);
    }
    add_entry(entries, DT_RPATH, strings->len);
    g_string_append_len(strings, folders->str, (gssize)folders->len + 1);
    add_entry(entries, DT_SYMTAB, offsetof(loader_start, no_symbol));
    add_entry(entries, DT_STRSZ, strings->len);
    size_t dynamic_bytes = (entries->len + 2) * sizeof(Elf64_Dyn);
    add_entry(entries, DT_STRTAB, sizeof(loader_start) + dynamic_bytes);
    add_entry(entries, DT_NULL, 0);
    loader_start start = start_of_loader(dynamic_bytes, sizeof start + dynamic_bytes + strings->len, thread_bytes);
    g_string_prepend_len(strings, entries->data, (gssize)dynamic_bytes);
    g_string_prepend_len(strings, (const char *)&start, sizeof start);
    return path_holding(strings->str, strings->len);
}
