#include "launch/program.h"

#include "launch/fronts.h"
#include "launch/symbols.h"
#include "support/diagnostics.h"
#include "support/file_roles.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool has_interpreter(Elf *elf) {
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(elf, i, &header); i++)
        if (header.p_type == PT_INTERP)
            return true;
    return false;
}

static bool needs(const char *path, const char *library_prefix) {
    g_auto(GStrv) needed = mv_needed_libraries(path);
    for (char **name = needed; *name; name++)
        if (g_str_has_prefix(*name, library_prefix))
            return true;
    return false;
}

static const char *fault_of(Elf *elf, const char *path) {
    GElf_Ehdr header;
    if (!elf || !gelf_getehdr(elf, &header))
        return mv_is_front(path) ? NULL : "is not a compiled program, nor a script that starts with #!";
    if (header.e_machine != EM_X86_64 || gelf_getclass(elf) != ELFCLASS64)
        return "is not built for x86-64";
    if (header.e_type == ET_REL)
        return "is an object file; link it with mpiverse-cc";
    if (needs(path, "libsimgrid.so"))
        return "was built with smpicc; rebuild it with mpiverse-cc, MPICH or Open MPI";
    if (!has_interpreter(elf))
        return needs(path, "") ? "is a library, not a program"
                               : "is linked statically; link it dynamically, without -static";
    return needs(path, "libtsan.so") ? "is built with -fsanitize=thread, which is not supported" : NULL;
}

char *mv_program_path(const char *name, const char *directory) {
    g_autofree char *found = strchr(name, '/') ? NULL : g_find_program_in_path(name);
    return g_canonicalize_filename(found ? found : name, directory);
}

char *mv_program_find(const char *name) {
    char *path = mv_program_path(name, NULL);
    mv_note_input("program", path);
    struct stat file;
    if (stat(path, &file) != 0)
        mv_refuse("cannot find the program %s: %s", name, g_strerror(errno));
    if (!S_ISREG(file.st_mode))
        mv_refuse("%s is not a program, nor even a file", name);
    int descriptor = open(path, O_RDONLY);
    if (descriptor < 0)
        mv_refuse("cannot read the program %s: %s", name, g_strerror(errno));
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    const char *fault = fault_of(elf, path);
    if (fault)
        mv_refuse("%s %s", name, fault);
    elf_end(elf);
    close(descriptor);
    if (access(path, X_OK) != 0)
        mv_refuse("%s is not executable; try chmod +x", name);
    if (file.st_mode & (S_ISUID | S_ISGID))
        mv_refuse("%s is set-user-id or set-group-id, so no library can be loaded into it", name);
    return path;
}

char *mv_program_of_section(const mv_job_section *section) {
    g_autofree char *first = mv_program_find(section->arguments[0]);
    g_autofree char *behind = mv_has_front(section, NULL) ? mv_program_behind_front(section) : NULL;
    return behind ? mv_program_find(behind) : g_steal_pointer(&first);
}

void mv_programs_find(GArray *sections) {
    for (guint i = 0; i < sections->len; i++) {
        mv_job_section *section = mv_section_at(sections, i);
        if (sections->len > 1 && mv_has_front(section, NULL))
            mv_refuse("%s starts another program, which only a job of one program can do; --env sets a variable",
                      section->arguments[0]);
        section->path = mv_program_of_section(section);
    }
}
