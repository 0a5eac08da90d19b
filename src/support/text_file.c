#include "support/text_file.h"

#include "support/diagnostics.h"
#include "support/file_roles.h"
#include "support/files.h"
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
} source;

_Noreturn static void refuse_unreadable(const source *from) {
    mv_refuse("cannot read the %s %s: %s", from->what, from->path, g_strerror(errno));
}

static void require_size(const source *from, size_t bytes) {
    if (bytes > (size_t)from->most_mib << 20)
        mv_refuse("the %s %s is larger than the limit of %d MiB; is it the right file?", from->what, from->path,
                  from->most_mib);
}

static bool starts_with(const GString *bytes, const char *start, size_t length) {
    return bytes->len >= length && memcmp(bytes->str, start, length) == 0;
}

/* By the byte order mark, or by the zeros of a first character in ASCII. NULL for an encoding of single bytes. */
static const char *wide_encoding_of(const GString *bytes) {
    const char *b = bytes->str;
    if (starts_with(bytes, "\xff\xfe\0\0", 4) || starts_with(bytes, "\0\0\xfe\xff", 4))
        return "UTF-32";
    if (starts_with(bytes, "\xff\xfe", 2) || starts_with(bytes, "\xfe\xff", 2))
        return "UTF-16";
    if (bytes->len >= 4 && !b[0] != !b[1] && !b[0] == !b[2] && !b[1] == !b[3])
        return b[0] ? "UTF-16LE" : "UTF-16BE";
    return NULL;
}

_Noreturn static void refuse_binary(const source *from, const GString *bytes) {
    if (starts_with(bytes, "\177ELF", 4))
        mv_refuse("the %s %s is compiled code, and only text is supported", from->what, from->path);
    if (starts_with(bytes, "\x1f\x8b", 2) || starts_with(bytes, "PK\3\4", 4))
        mv_refuse("the %s %s is compressed, or an office document; unpack it, or save it as plain text", from->what,
                  from->path);
    mv_refuse("the %s %s is not text; save it as UTF-8", from->what, from->path);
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
    int file = open_source(from);
    for (ssize_t got; (got = read(file, block, sizeof block)) != 0;) {
        if (got < 0 && errno != EINTR)
            refuse_unreadable(from);
        g_string_append_len(bytes, block, MAX(got, 0));
        require_size(from, bytes->len);
        if (got > 0 && bytes->len > 4 && !wide_encoding_of(bytes) && memchr(block, '\0', (size_t)got - 1))
            refuse_binary(from, bytes);
    }
    if (bytes->len == 0 && lseek(file, 0, SEEK_CUR) < 0)
        mv_refuse("the %s %s is empty: nothing writes to that pipe", from->what, from->path);
    close(file);
    return bytes;
}

static char *declared_encoding_of(const GString *bytes) {
    g_autoptr(GRegex) declaration =
        g_regex_new("<\\?xml[^>]*encoding\\s*=\\s*[\"']([\\w.:-]+)", G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    bool found = g_regex_match_full(declaration, bytes->str, (gssize)MIN(bytes->len, 4096), 0, 0, &match, NULL);
    g_autofree char *name = found ? g_match_info_fetch(match, 1) : NULL;
    return name && g_ascii_strncasecmp(name, "UTF", 3) != 0 ? g_steal_pointer(&name) : NULL;
}

static bool convert(GString *bytes, const char *encoding) {
    gsize length = 0, taken = 0; /* with `taken`, half a character at the end is dropped */
    g_autofree char *text =
        encoding ? g_convert(bytes->str, (gssize)bytes->len, "UTF-8", encoding, &taken, &length, NULL) : NULL;
    if (text)
        g_string_append_len(g_string_truncate(bytes, 0), text, (gssize)length);
    return text != NULL;
}

/* Editors change the encoding and leave the declaration, so what the bytes show comes first. */
static void decode(const source *from, GString *bytes) {
    const char *wide = wide_encoding_of(bytes);
    if (wide && !convert(bytes, wide))
        refuse_binary(from, bytes);
    if (starts_with(bytes, "\xef\xbb\xbf", 3))
        g_string_erase(bytes, 0, 3);
    if (bytes->len > 0 && (bytes->str[bytes->len - 1] == '\x1a' || bytes->str[bytes->len - 1] == '\0'))
        g_string_truncate(bytes, bytes->len - 1);
    if (!g_utf8_validate_len(bytes->str, bytes->len, NULL)) {
        g_autofree char *declared = declared_encoding_of(bytes);
        if (!convert(bytes, declared) && !convert(bytes, "WINDOWS-1252"))
            convert(bytes, "ISO-8859-1");
    }
    if (!g_utf8_validate_len(bytes->str, bytes->len, NULL))
        refuse_binary(from, bytes);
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

static GString *read_text(const char *what, const char *path, int most_mib) {
    source from = {what, path, most_mib};
    mv_note_input(what, path);
    GString *text = read_bytes(&from);
    decode(&from, text);
    unify_line_ends(text);
    mv_make_plain(text);
    if (g_str_has_prefix(text->str, "{\\rtf"))
        mv_refuse("the %s %s is rich text; save it as plain text", what, path);
    return text;
}

GString *mv_read_text(const char *what, const char *path) {
    return read_text(what, path, MV_LARGEST_FILE_MIB);
}

static char **read_lines(const char *what, const char *path, int most_mib, int longest_mib) {
    g_autoptr(GString) text = read_text(what, path, most_mib);
    long lines = 1;
    for (const char *start = text->str, *end; *start; start = end + (*end != '\0'), lines++) {
        end = strchrnul(start, '\n');
        if (end - start > (long)longest_mib << 20)
            mv_refuse_at(path, lines, "the line is longer than the limit of %d MiB", longest_mib);
        if (lines > MV_MOST_LINES)
            mv_refuse("the %s %s has more lines than the limit of %d", what, path, MV_MOST_LINES);
    }
    return g_strsplit_set(text->str, "\n", -1);
}

char **mv_read_lines(const char *what, const char *path) {
    return read_lines(what, path, MV_LARGEST_FILE_MIB, MV_LONGEST_LINE_MIB);
}

char **mv_read_long_lines(const char *what, const char *path) {
    g_autofree char *start = mv_start_of_file(path), *group = g_strdup_printf("[%s]", what);
    bool looks_wrong = g_file_test(path, G_FILE_TEST_IS_REGULAR) && !strstr(start, group);
    return read_lines(what, path, looks_wrong ? MV_LARGEST_FILE_MIB : MV_LARGEST_WITH_INPUT_MIB,
                      MV_LARGEST_WITH_INPUT_MIB);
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
