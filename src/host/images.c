#include "host/images.h"

#include "base/alloc.h"
#include "base/region.h"

#include <string.h>
#include <sys/mman.h>

enum { MOST_IMAGES = 1024 };

typedef void constructor(int, char **, char **);

static mv_image images[MOST_IMAGES];
static int image_count;
/* The program's own images, each after those that it needs. */
static const mv_image *in_order[MOST_IMAGES];
static int own_count;

static bool is_named(const char *path, const char *prefix) {
    const char *slash = strrchr(path, '/');
    return strncmp(slash ? slash + 1 : path, prefix, strlen(prefix)) == 0;
}

static bool is_one_of(const char *path, const char *const *prefixes) {
    while (*prefixes && !is_named(path, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

static void classify(mv_image *image) {
    static const char *const runtimes[] = {"libc.so",   "libm.so",      "libmvec.so",   "libpthread.so",
                                           "libdl.so",  "librt.so",     "libstdc++.so", "libgcc_s.so",
                                           "libc++.so", "libc++abi.so", "libunwind.so", NULL};
    static const char *const beneath[] = {"ld-linux",   "linux-vdso",  "libasan.so", "libubsan.so",
                                          "liblsan.so", "libclang_rt", "vgpreload",  NULL};
    bool is_mpiverse = (uintptr_t)images >= image->low && (uintptr_t)images < image->high;
    image->resettable = is_one_of(image->path, runtimes);
    image->own = !image->resettable && !is_mpiverse && !is_one_of(image->path, beneath);
}

static void add_data(mv_image *image, const ElfW(Phdr) * header) {
    char *start = (char *)(image->bias + header->p_vaddr), *end = start + header->p_memsz;
    const char *file_end = start + header->p_filesz;
    if (start >= image->relro.start && start < image->relro.start + image->relro.bytes)
        start = image->relro.start + image->relro.bytes;
    if (start >= end)
        return;
    if (image->data_count == MV_MOST_DATA_RANGES)
        mv_die("%s has more than %d writable segments", image->path, MV_MOST_DATA_RANGES);
    image->data[image->data_count++] = (mv_range){start, (size_t)(end - start)};
    image->file_end = file_end;
}

static int survey_one(struct dl_phdr_info *info, size_t size, void *unused) {
    (void)size, (void)unused;
    if (image_count == MOST_IMAGES)
        mv_die("the program loads more than %d libraries", MOST_IMAGES);
    mv_image *image = &images[image_count++];
    *image = (mv_image){.path = info->dlpi_name, .bias = info->dlpi_addr, .low = UINTPTR_MAX};
    for (const ElfW(Phdr) *header = info->dlpi_phdr; header < info->dlpi_phdr + info->dlpi_phnum; header++) {
        uintptr_t start = image->bias + header->p_vaddr;
        if (header->p_type == PT_GNU_RELRO)
            image->relro = (mv_range){(char *)start, header->p_memsz};
        if (header->p_type == PT_TLS && info->dlpi_tls_data)
            image->tls = (mv_range){info->dlpi_tls_data, header->p_memsz};
        if (header->p_type == PT_DYNAMIC)
            image->dynamic = (ElfW(Dyn) *)start;
        if (header->p_type == PT_LOAD) {
            image->low = MV_MIN(image->low, start);
            image->high = MV_MAX(image->high, start + header->p_memsz);
        }
    }
    for (const ElfW(Phdr) *header = info->dlpi_phdr; header < info->dlpi_phdr + info->dlpi_phnum; header++)
        if (header->p_type == PT_LOAD && header->p_flags & PF_W)
            add_data(image, header);
    classify(image);
    return 0;
}

static ElfW(Dyn) * entry_of(const mv_image *image, ElfW(Sxword) tag) {
    for (ElfW(Dyn) *entry = image->dynamic; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry;
    return NULL;
}

static size_t value_of(const mv_image *image, ElfW(Sxword) tag) {
    const ElfW(Dyn) *entry = entry_of(image, tag);
    return entry ? entry->d_un.d_val : 0;
}

/* The dynamic linker has relocated some of these entries, and not others. */
static void *address_of(const mv_image *image, ElfW(Sxword) tag) {
    uintptr_t value = value_of(image, tag);
    return value ? (void *)(value < image->bias ? value + image->bias : value) : NULL;
}

static void hold_back_constructors(mv_image *image) {
    ElfW(Dyn) *entry = entry_of(image, DT_INIT_ARRAYSZ);
    if (!entry)
        return;
    char *page = (char *)&entry->d_un - (uintptr_t)&entry->d_un % MV_PAGE;
    bool protected = page + MV_PAGE > image->relro.start && page + MV_PAGE <= image->relro.start + image->relro.bytes;
    if (mprotect(page, MV_PAGE, PROT_READ | PROT_WRITE) != 0)
        mv_die("cannot hold back the constructors of %s", image->path);
    image->init_bytes = entry->d_un.d_val;
    entry->d_un.d_val = 0;
    if (protected)
        mprotect(page, MV_PAGE, PROT_READ);
}

static bool answers_to(const mv_image *image, const char *needed) {
    const char *soname =
        entry_of(image, DT_SONAME) ? (char *)address_of(image, DT_STRTAB) + value_of(image, DT_SONAME) : "";
    const char *slash = strrchr(image->path, '/');
    return strcmp(soname, needed) == 0 || strcmp(image->path, needed) == 0 || (slash && strcmp(slash + 1, needed) == 0);
}

static void put_in_order(int index, bool *seen) {
    const mv_image *image = &images[index];
    if (seen[index] || !image->own)
        return;
    seen[index] = true;
    for (const ElfW(Dyn) *entry = image->dynamic; entry && entry->d_tag != DT_NULL; entry++)
        for (int other = 0; entry->d_tag == DT_NEEDED && other < image_count; other++)
            if (images[other].own &&
                answers_to(&images[other], (char *)address_of(image, DT_STRTAB) + entry->d_un.d_val))
                put_in_order(other, seen);
    in_order[own_count++] = image;
}

void mv_images_survey(void) {
    bool seen[MOST_IMAGES] = {false};
    dl_iterate_phdr(survey_one, NULL);
    for (int i = image_count - 1; i >= 0; i--) {
        if (images[i].own)
            hold_back_constructors(&images[i]);
        put_in_order(i, seen);
    }
}

const mv_image *mv_images(int *count) {
    *count = image_count;
    return images;
}

const mv_image *mv_image_at(const void *address) {
    for (const mv_image *image = images; image < images + image_count; image++)
        if ((uintptr_t)address >= image->low && (uintptr_t)address < image->high)
            return image;
    return NULL;
}

bool mv_is_own_code(const void *address) {
    const mv_image *image = mv_image_at(address);
    return image && image->own;
}

const mv_image *mv_image_named(const char *prefix) {
    for (const mv_image *image = images; image < images + image_count; image++)
        if (is_named(image->path, prefix))
            return image;
    return NULL;
}

bool mv_is_in_fortran_runtime(const void *address) {
    const mv_image *runtime = mv_image_named("libgfortran.so");
    return runtime && mv_image_at(address) == runtime;
}

bool mv_program_needs(const char *prefix) {
    for (int i = 0; i < own_count; i++)
        for (const ElfW(Dyn) *entry = in_order[i]->dynamic; entry && entry->d_tag != DT_NULL; entry++)
            if (entry->d_tag == DT_NEEDED &&
                is_named((char *)address_of(in_order[i], DT_STRTAB) + entry->d_un.d_val, prefix))
                return true;
    return false;
}

static int read_loads(struct dl_phdr_info *info, size_t size, void *loads) {
    (void)size;
    *(unsigned long long *)loads = info->dlpi_adds;
    return 1;
}

unsigned long long mv_images_ever_loaded(void) {
    unsigned long long loads = 0;
    dl_iterate_phdr(read_loads, &loads);
    return loads;
}

/* DT_INIT and DT_FINI hold only the toolchain's start-up code, which needs no second run. */
void mv_images_construct(int argc, char **argv, char **envp) {
    for (int i = 0; i < own_count; i++) {
        constructor **array = address_of(in_order[i], DT_INIT_ARRAY);
        for (size_t k = 0; k < in_order[i]->init_bytes / sizeof *array; k++)
            array[k](argc, argv, envp);
    }
}

void mv_images_destruct(void) {
    for (int i = own_count - 1; i >= 0; i--) {
        void (**array)(void) = address_of(in_order[i], DT_FINI_ARRAY);
        for (size_t k = value_of(in_order[i], DT_FINI_ARRAYSZ) / sizeof *array; k > 0; k--)
            array[k - 1]();
    }
}
