#include "host/elf_symbols.h"

#include "base/alloc.h"

#include <string.h>

enum { VERSION_IS_HIDDEN = 0x8000, FIRST_VERSION = 2 };

static const char *string_of(const mv_image *image, size_t offset) {
    return (const char *)mv_dynamic_address(image, DT_STRTAB) + offset;
}

const ElfW(Sym) * mv_symbol_of(const mv_image *image, size_t index) {
    return (const ElfW(Sym) *)mv_dynamic_address(image, DT_SYMTAB) + index;
}

static unsigned version_mark_of(const mv_image *image, size_t index) {
    const ElfW(Versym) *marks = mv_dynamic_address(image, DT_VERSYM);
    return marks ? marks[index] : VER_NDX_GLOBAL;
}

static const void *after(const void *entry, size_t bytes) {
    return bytes ? (const char *)entry + bytes : NULL;
}

/* NULL if the symbol has none. */
static const char *version_of(const mv_image *image, size_t index) {
    unsigned number = version_mark_of(image, index) & ~(unsigned)VERSION_IS_HIDDEN;
    if (number < FIRST_VERSION)
        return NULL;
    for (const ElfW(Verdef) *own = mv_dynamic_address(image, DT_VERDEF); own; own = after(own, own->vd_next))
        if (own->vd_ndx == number)
            return string_of(image, ((const ElfW(Verdaux) *)((const char *)own + own->vd_aux))->vda_name);
    for (const ElfW(Verneed) *file = mv_dynamic_address(image, DT_VERNEED); file; file = after(file, file->vn_next))
        for (const ElfW(Vernaux) *needed = after(file, file->vn_aux); needed; needed = after(needed, needed->vna_next))
            if ((needed->vna_other & ~(unsigned)VERSION_IS_HIDDEN) == number)
                return string_of(image, needed->vna_name);
    return NULL;
}

mv_reference mv_reference_of(const mv_image *image, const ElfW(Rela) * relocation) {
    size_t index = ELF64_R_SYM(relocation->r_info);
    return (mv_reference){string_of(image, mv_symbol_of(image, index)->st_name), version_of(image, index),
                          ELF64_R_TYPE(relocation->r_info) == R_X86_64_JUMP_SLOT};
}

static bool satisfies(const mv_image *image, size_t index, const mv_reference *reference) {
    const ElfW(Sym) *symbol = mv_symbol_of(image, index);
    bool is_defined = symbol->st_shndx != SHN_UNDEF || (symbol->st_value && !reference->is_call);
    if (!is_defined || ELF64_ST_BIND(symbol->st_info) == STB_LOCAL ||
        strcmp(string_of(image, symbol->st_name), reference->name) != 0)
        return false;
    const char *version = version_of(image, index);
    return version && reference->version ? strcmp(version, reference->version) == 0
                                         : !(version_mark_of(image, index) & VERSION_IS_HIDDEN);
}

/* These two give the symbol's index, or 0. */
static size_t search_gnu_table(const mv_image *image, const uint32_t *table, uint32_t hash,
                               const mv_reference *reference) {
    uint32_t bucket_count = table[0], first_hashed = table[1], filter_words = table[2];
    const uint32_t *buckets = table + 4 + 2 * (size_t)filter_words, *hashes = buckets + bucket_count;
    for (size_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
        uint32_t listed = hashes[index - first_hashed];
        if ((listed | 1) == (hash | 1) && satisfies(image, index, reference))
            return index;
        if (listed & 1) /* the last of its bucket */
            break;
    }
    return 0;
}

static size_t search_sysv_table(const mv_image *image, const uint32_t *table, const mv_reference *reference) {
    uint32_t hash = 0;
    for (const char *each = reference->name; *each; each++) {
        hash = (hash << 4) + (unsigned char)*each;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    const uint32_t *buckets = table + 2, *chains = buckets + table[0];
    size_t index = table[0] ? buckets[hash % table[0]] : 0;
    while (index && !satisfies(image, index, reference))
        index = chains[index];
    return index;
}

mv_definition mv_look_up(const mv_reference *reference, mv_image_list scope) {
    uint32_t hash = 5381;
    for (const char *each = reference->name; *each; each++)
        hash = 33 * hash + (unsigned char)*each;
    for (int i = 0; i < scope.count; i++) {
        const mv_image *image = scope.items[i];
        const uint32_t *gnu = mv_dynamic_address(image, DT_GNU_HASH);
        const uint32_t *sysv = gnu ? NULL : mv_dynamic_address(image, DT_HASH);
        size_t index = gnu    ? search_gnu_table(image, gnu, hash, reference)
                       : sysv ? search_sysv_table(image, sysv, reference)
                              : 0;
        if (index)
            return (mv_definition){image, mv_symbol_of(image, index)};
    }
    return (mv_definition){0};
}

void *mv_symbol_in(const mv_image *image, const char *name) {
    mv_definition found = mv_look_up(&(mv_reference){.name = name, .is_call = true}, (mv_image_list){&image, 1});
    return found.symbol ? (void *)(image->bias + found.symbol->st_value) : NULL;
}

bool mv_any_relocation(const mv_image *image, mv_relocation_test *holds, const void *context) {
    static const ElfW(Sxword) tables[][2] = {{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}};
    for (size_t table = 0; table < MV_COUNT_OF(tables); table++) {
        const ElfW(Rela) *relocations = mv_dynamic_address(image, tables[table][0]);
        for (size_t i = 0; relocations && i < mv_dynamic_value(image, tables[table][1]) / sizeof *relocations; i++)
            if (ELF64_R_SYM(relocations[i].r_info) && holds(image, &relocations[i], context))
                return true;
    }
    return false;
}

bool mv_image_mentions(const mv_image *image, const char *text, size_t bytes) {
    const char *names = mv_dynamic_address(image, DT_STRTAB);
    return names && memmem(names, mv_dynamic_value(image, DT_STRSZ), text, bytes);
}
