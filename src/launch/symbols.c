#include "launch/symbols.h"

#include <fcntl.h>
#include <gelf.h>
#include <glib.h>
#include <unistd.h>

void mv_each_symbol(const char *path, mv_symbol_visitor *visit, void *context) {
    int descriptor = open(path, O_RDONLY);
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    GElf_Shdr header;
    GElf_Sym symbol;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNSYM)
            continue;
        for (int i = 0; gelf_getsym(elf_getdata(section, NULL), i, &symbol); i++) {
            const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
            if (name)
                visit(context, name, symbol.st_shndx != SHN_UNDEF, GELF_ST_BIND(symbol.st_info) == STB_WEAK);
        }
    }
    elf_end(elf);
    close(descriptor);
}

typedef struct search {
    const char *const *symbols;
    bool found;
} search;

static void look_at(void *context, const char *name, bool is_defined, bool is_weak) {
    (void)is_defined, (void)is_weak;
    search *so_far = context;
    so_far->found |= g_strv_contains(so_far->symbols, name);
}

bool mv_program_imports(const char *path, const char *const *symbols) {
    search so_far = {symbols, false};
    mv_each_symbol(path, look_at, &so_far);
    return so_far.found;
}

char **mv_needed_libraries(const char *path) {
    int descriptor = open(path, O_RDONLY);
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    GElf_Shdr header;
    GElf_Dyn entry;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNAMIC)
            continue;
        for (int i = 0; gelf_getdyn(elf_getdata(section, NULL), i, &entry); i++) {
            const char *name = entry.d_tag == DT_NEEDED ? elf_strptr(elf, header.sh_link, entry.d_un.d_val) : NULL;
            if (name)
                g_strv_builder_add(names, name);
        }
    }
    elf_end(elf);
    close(descriptor);
    return g_strv_builder_end(names);
}
