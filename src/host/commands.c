#include "host/commands.h"

#include "base/text.h"
#include "host/loader/executables.h"
#include "host/process.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <wordexp.h>

enum { MOST_STEPS = 8, LONGEST_SCRIPT = 16 << 10 };

typedef MV_ARRAY(char *) word_list;

/* A command on its way to an executable. */
typedef struct invocation {
    word_list words, environment;
    const char *folders;
    mv_prepared_command result;
} invocation;

static void set_variable(word_list *environment, const char *assignment) {
    int place = 0;
    size_t length = strcspn(assignment, "=") + 1;
    while (place < environment->count && strncmp(environment->items[place], assignment, length) != 0)
        place++;
    if (place == environment->count)
        MV_PUSH(*environment, NULL);
    environment->items[place] = mv_copy_text(assignment);
}

static const char *search_path_in(const word_list *environment) {
    for (int i = 0; i < environment->count; i++)
        if (strncmp(environment->items[i], "PATH=", strlen("PATH=")) == 0)
            return environment->items[i] + strlen("PATH=");
    return "/usr/bin:/bin";
}

static bool is_executable(const char *path) {
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0;
}

/* As Open MPI does, it looks in the working directory too. NULL if there is no such file. */
static char *find_file(const invocation *self) {
    char *name = self->words.items[0];
    if (strchr(name, '/') && is_executable(name))
        return name;
    if (*name == '/' || (strchr(name, '/') && !self->folders))
        return NULL;
    char *rest = mv_format("%s:%s:.", self->folders ? self->folders : "", search_path_in(&self->environment));
    for (const char *folder; (folder = strsep(&rest, ":"));) {
        char *path = mv_format("%s/%s", folder, name);
        if (*folder && is_executable(path))
            return path;
        mv_free(path);
    }
    return NULL;
}

static bool runs_file(const mv_section *section, const struct stat *file) {
    char own[PATH_MAX] = ""; /* under valgrind only reading the link gives the program */
    const char *path = section->linkage ? mv_linkage_executable(section->linkage)->path : "";
    struct stat other;
    return (*path || readlink("/proc/self/exe", own, sizeof own - 1) > 0) && stat(*path ? path : own, &other) == 0 &&
           other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

static const mv_section *section_that_runs(const char *path) {
    struct stat file;
    const mv_section *section = NULL;
    for (int i = 0; stat(path, &file) == 0 && (section = mv_first_section(i)); i++)
        if (runs_file(section, &file))
            break;
    return section;
}

/* A program that passes on its own name means itself, even in a replay that has found it elsewhere. */
static const mv_section *section_named(const char *name) {
    const mv_section *section = NULL;
    for (int i = 0; !mv_running->directory && (section = mv_first_section(i)); i++)
        if (strcmp(section->program.argv[0], name) == 0)
            break;
    return section;
}

/* Puts `front` in the place of the first `count` words. */
static void replace_words(invocation *self, int count, word_list front) {
    for (int i = count; i < self->words.count; i++)
        MV_PUSH(front, self->words.items[i]);
    mv_free(self->words.items);
    self->words = front;
}

static void refuse(invocation *self, char *what) {
    self->result = (mv_prepared_command){.obstacle = what, .is_refused = true};
}

/* NULL unless exactly one line is neither empty nor a comment. */
static char *only_command_in(char *script) {
    char *command = NULL;
    for (char *line; (line = strsep(&script, "\n"));) {
        line += strspn(line, " \t");
        if (*line && *line != '#' && command)
            return NULL;
        command = *line && *line != '#' ? line : command;
    }
    return command;
}

static void follow_shell_script(invocation *self, const char *path, char *script) {
    char *command = only_command_in(script), *dollar = command ? strchr(command, '$') : NULL;
    bool passes_on = dollar && dollar > command && (!strcmp(dollar - 1, "\"$@\"") || !strcmp(dollar - 1, " $@"));
    wordexp_t expanded;
    if (passes_on)
        dollar[-1] = '\0';
    if (!command || (dollar && !passes_on) || wordexp(command, &expanded, WRDE_NOCMD) != 0) {
        refuse(self, mv_format("spawning a shell script that is more than one plain command, as %s is", path));
        return;
    }
    word_list front = {0};
    MV_PUSH(front, "env");
    for (size_t i = 0; i < expanded.we_wordc; i++)
        if (i > 0 || strcmp(expanded.we_wordv[i], "exec") != 0)
            MV_PUSH(front, mv_copy_text(expanded.we_wordv[i]));
    wordfree(&expanded);
    replace_words(self, passes_on ? 1 : self->words.count, front);
}

static bool is_named(const char *path, const char *name) {
    return strcmp(strrchr(path, '/') ? strrchr(path, '/') + 1 : path, name) == 0;
}

static void follow_script(invocation *self, char *path, char *text) {
    char *rest = text + strlen("#!"), *line = strsep(&rest, "\n"), *place = NULL;
    word_list front = {0};
    for (char *word = strtok_r(line, " \t", &place); word; word = strtok_r(NULL, " \t", &place))
        MV_PUSH(front, mv_copy_text(word));
    const char *shell = front.count == 0 ? "sh" : front.items[is_named(front.items[0], "env") && front.count > 1];
    if (is_named(shell, "sh") || is_named(shell, "bash") || is_named(shell, "dash")) {
        follow_shell_script(self, path, rest);
        return;
    }
    MV_PUSH(front, path);
    replace_words(self, 1, front);
}

static void follow_env(invocation *self) {
    int count = 1;
    for (; count < self->words.count && *self->words.items[count] != '-' && strchr(self->words.items[count], '=');
         count++)
        set_variable(&self->environment, self->words.items[count]);
    if (count == self->words.count || *self->words.items[count] == '-')
        refuse(self, mv_format("spawning `env` with options, or with no command"));
    else
        replace_words(self, count, (word_list){0});
}

static void take_section(invocation *self, const mv_section *loaded) {
    int argc = self->words.count;
    MV_PUSH(self->words, NULL);
    MV_PUSH(self->environment, NULL);
    mv_section section = {
        {loaded->program.main, argc, self->words.items}, 0, self->environment.items, loaded->linkage, 0};
    self->result.section = mv_copy(&section, sizeof section);
}

static void take_executable(invocation *self, const char *path) {
    mv_late_executable loaded = mv_executable_load(path);
    if (loaded.section)
        take_section(self, loaded.section);
    else
        self->result =
            (mv_prepared_command){.obstacle = mv_copy_text(loaded.obstacle), .is_refused = loaded.is_refused};
}

static void follow_file(invocation *self, char *path) {
    char *text = mv_alloc_zeroed(LONGEST_SCRIPT + 1);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = descriptor < 0 ? -1 : read(descriptor, text, LONGEST_SCRIPT);
    close(descriptor);
    if (length >= 0 && strncmp(text, "#!", strlen("#!")) == 0)
        follow_script(self, path, text);
    else if (length >= 0 && strncmp(text, ELFMAG, SELFMAG) != 0)
        self->result.obstacle = mv_format("%s is neither a program nor a script that starts with #!", path);
    else
        take_executable(self, path);
    mv_free(text);
}

static void take_step(invocation *self) {
    const char *name = self->words.items[0];
    if (is_named(name, "env")) {
        follow_env(self);
        return;
    }
    const mv_section *loaded = self->folders ? NULL : section_named(name);
    char *path = loaded ? NULL : find_file(self);
    loaded = path ? section_that_runs(path) : loaded;
    if (loaded)
        take_section(self, loaded);
    else if (path)
        follow_file(self, path);
    else
        self->result.obstacle = mv_format("there is no executable file \"%s\"", name);
}

static bool is_settled(const invocation *self) {
    return self->result.section || self->result.obstacle;
}

static invocation invocation_of(const mv_command *command) {
    invocation self = {.folders = command->folders};
    MV_PUSH(self.words, mv_copy_text(command->name));
    for (char *const *argument = command->arguments; argument && *argument; argument++)
        MV_PUSH(self.words, mv_copy_text(*argument));
    for (char **variable = mv_section_for(mv_running->id)->environment; variable && *variable; variable++)
        MV_PUSH(self.environment, *variable);
    char *lines = command->variables ? mv_copy_text(command->variables) : NULL;
    for (const char *line; (line = strsep(&lines, "\n"));)
        if (strchr(line, '='))
            set_variable(&self.environment, line);
    return self;
}

static void return_to(char *directory) {
    mv_directory_switch(mv_running, &(mv_process){.directory = directory});
    mv_running->directory = directory;
}

/* The running copy enters the new directory meanwhile. Libraries differ in which a relative name starts from, so it
 * may start from either. */
mv_prepared_command mv_command_prepare(const mv_command *command) {
    char *own = mv_running->directory;
    mv_running->directory = own ? mv_copy_text(own) : NULL;
    if (command->directory && chdir(command->directory) != 0) {
        return_to(own);
        return (mv_prepared_command){
            .obstacle = mv_format("cannot enter the directory \"%s\": %s", command->directory, strerrordesc_np(errno))};
    }
    char *directory = mv_running->directory;
    invocation self = invocation_of(command);
    if (command->directory && !find_file(&self))
        return_to(own);
    for (int step = 0; step < MOST_STEPS && !is_settled(&self); step++)
        take_step(&self);
    return_to(own);
    if (!is_settled(&self))
        self.result.obstacle = mv_format("\"%s\" leads through too many scripts", command->name);
    self.result.directory = directory;
    return self.result;
}

void mv_command_start(const mv_prepared_command *prepared, int copy) {
    mv_process_add(copy, prepared->section, prepared->directory ? mv_copy_text(prepared->directory) : NULL);
}
