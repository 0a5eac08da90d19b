#include "support/text_file.h"

#include "support/diagnostics.h"
#include "support/file_roles.h"
#include "support/input_limits.h"
#include "support/spelling.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct source {
    const char *what, *path;
    int most_mib;
    bool is_log;
} source;

_Noreturn static void refuse_unreadable(const source *from) {
    mv_refuse("cannot read the %s %s: %s", from->what, from->path, g_strerror(errno));
}

static void require_size(const source *from, size_t bytes) {
    if (bytes > (size_t)from->most_mib << 20)
        mv_refuse("the %s %s is larger than the limit of %d MiB; is it the right file?", from->what, from->path,
                  from->most_mib);
}

/* A named pipe gets some time to find a writer, which may then take as long as it likes. */
static int open_source(const source *from) {
    struct stat status;
    int file = open(from->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0 || fstat(file, &status) != 0)
        refuse_unreadable(from);
    if (S_ISREG(status.st_mode))
        require_size(from, (size_t)status.st_size);
    if (S_ISFIFO(status.st_mode))
        poll(&(struct pollfd){.fd = file, .events = POLLIN}, 1, 1000 * MV_SECONDS_FOR_WRITER);
    fcntl(file, F_SETFL, 0);
    return file;
}

static GString *read_bytes(const source *from) {
    GString *bytes = g_string_new(NULL);
    char block[1 << 16];
    mv_note_input(from->what, from->path);
    int file = open_source(from);
    for (ssize_t got; (got = read(file, block, sizeof block)) != 0;) {
        if (got < 0 && errno != EINTR)
            refuse_unreadable(from);
        g_string_append_len(bytes, block, MAX(got, 0));
        require_size(from, bytes->len);
    }
    if (bytes->len == 0 && lseek(file, 0, SEEK_CUR) < 0)
        mv_refuse("the %s %s is empty: nothing writes to that pipe", from->what, from->path);
    close(file);
    return bytes;
}

static void unify_line_ends(GString *text) {
    char *to = text->str;
    for (const char *from = text->str; *from; from++) {
        if (*from != '\r') {
            *to++ = *from;
            continue;
        }
        *to++ = '\n';
        from += from[1] == '\n' ? 1 : from[1] == '\r' && from[2] == '\n' ? 2 : 0;
    }
    g_string_truncate(text, (gsize)(to - text->str));
}

GString *mv_read_bytes(const char *what, const char *path) {
    return read_bytes(&(source){what, path, .most_mib = MV_LARGEST_FILE_MIB});
}

static void refuse_at(const source *from, const GString *text, const char *place, const char *fault) {
    long line = 1;
    for (const char *each = text->str; place && each < place; each++)
        line += *each == '\n';
    if (place)
        mv_refuse_at(from->path, line, "%s; save the %s as plain text in UTF-8", fault, from->what);
}

static GString *read_text(const source *from) {
    GString *text = read_bytes(from);
    const char *end = NULL;
    refuse_at(from, text, memchr(text->str, '\0', text->len), "this is not text, or is in UTF-16");
    if (!from->is_log) {
        if (!g_utf8_validate_len(text->str, text->len, &end))
            refuse_at(from, text, end, "this line is not in UTF-8");
        refuse_at(from, text, strchr(text->str, '\033'), "this line holds a terminal's escape codes");
    }
    unify_line_ends(text);
    mv_make_plain(text);
    return text;
}

GString *mv_read_text(const char *what, const char *path) {
    return read_text(&(source){what, path, .most_mib = MV_LARGEST_FILE_MIB});
}

static char **read_lines(const source *from, int longest_mib) {
    g_autoptr(GString) text = read_text(from);
    long lines = 1;
    for (const char *start = text->str, *end; *start; start = end + (*end != '\0'), lines++) {
        end = strchrnul(start, '\n');
        if (end - start > (long)longest_mib << 20)
            mv_refuse_at(from->path, lines, "the line is longer than the limit of %d MiB", longest_mib);
        if (lines > MV_MOST_LINES)
            mv_refuse("the %s %s has more lines than the limit of %d", from->what, from->path, MV_MOST_LINES);
    }
    return g_strsplit_set(text->str, "\n", -1);
}

char **mv_read_lines(const char *what, const char *path) {
    return read_lines(&(source){what, path, .most_mib = MV_LARGEST_FILE_MIB}, MV_LONGEST_LINE_MIB);
}

char **mv_read_log(const char *what, const char *path) {
    return read_lines(&(source){what, path, .most_mib = MV_LARGEST_FILE_MIB, .is_log = true}, MV_LONGEST_LINE_MIB);
}

char **mv_read_long_lines(const char *what, const char *path) {
    return read_lines(&(source){what, path, .most_mib = MV_LARGEST_WITH_INPUT_MIB}, MV_LARGEST_WITH_INPUT_MIB);
}

char **mv_words_of(const char *line, const char *comment_marks) {
    static const char blanks[] = " \t\f\v\r\x1a";
    const char *end = line + strcspn(line, comment_marks);
    GPtrArray *words = g_ptr_array_new();
    while ((line += strspn(line, blanks)) < end) {
        size_t length = MIN(strcspn(line, blanks), (size_t)(end - line));
        g_ptr_array_add(words, g_strndup(line, length));
        line += length;
    }
    g_ptr_array_add(words, NULL);
    return (char **)g_ptr_array_free(words, FALSE);
}
