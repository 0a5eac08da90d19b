#include "cli/flags/parser.h"

#include "support/diagnostics.h"
#include "support/spelling.h"
#include "support/units.h"

#include <string.h>
#include <unistd.h>

bool mv_parser_object(mv_parser *self, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!self->fault)
        self->fault = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return false;
}

static bool store_seconds(mv_parser *self, double *field, const char *spelling, const char *text) {
    mv_quantity time = mv_quantity_parse(MV_TIME, text);
    bool is_valid = !time.fault && time.value != 0;
    *field = time.value;
    g_free(time.spelling);
    g_free(time.fault);
    return is_valid || mv_parser_object(self, "%s takes a time above 0, like 30, 1.5 or 10m, not '%s'", spelling, text);
}

static bool is_choice(const char *word, const char *choices) {
    g_autofree char *list = g_strdelimit(g_strdup(choices), "|", ' ');
    return mv_is_among(word, list);
}

bool mv_flag_is_of(const mv_flag *flag, unsigned command) {
    return !flag->commands || flag->commands & command;
}

bool mv_flag_is_path(const mv_flag *flag) {
    return flag->kind == MV_FLAG_PATH || flag->kind == MV_FLAG_INPUT || flag->kind == MV_FLAG_REPORT;
}

/* False if the flag does not take that value. */
static bool store(mv_parser *self, const mv_flag *found, const char *spelling, char *value) {
    void *field = (char *)self->fields + found->field;
    long number = 0;
    switch (found->kind) {
    case MV_FLAG_SWITCH:
        *(bool *)field = true;
        break;
    case MV_FLAG_SECONDS:
        return store_seconds(self, field, spelling, value);
    case MV_FLAG_COUNT:
    case MV_FLAG_NUMBER:
        if (!mv_whole_number(value, found->kind == MV_FLAG_COUNT, found->most, &number))
            return mv_parser_object(self, "%s takes a whole number from %d to %ld, not '%s'", spelling,
                                    found->kind == MV_FLAG_COUNT, found->most, value);
        *(long *)field = number;
        break;
    case MV_FLAG_CHOICE:
        if (!is_choice(value, found->value))
            return mv_parser_object(self, "%s takes %s, not '%s'", spelling, found->value, value);
        *(const char **)field = value;
        break;
    case MV_FLAG_INPUT:
    case MV_FLAG_REPORT:
        g_ptr_array_add(found->kind == MV_FLAG_INPUT ? self->inputs : self->reports, value);
        G_GNUC_FALLTHROUGH;
    case MV_FLAG_PATH:
    case MV_FLAG_TEXT:
        *(const char **)field = value;
        break;
    case MV_FLAG_LIST:
        g_ptr_array_add(*(GPtrArray **)field, value);
        break;
    case MV_FLAG_HELP:
    case MV_FLAG_VERSION:
        self->question = self->question || self->fault ? self->question : found;
        self->warns = false;
        break;
    case MV_FLAG_UNHONOURED:
        if (self->warns && !self->fault)
            mv_warn("%s is not supported, and has no effect", spelling);
        break;
    case MV_FLAG_CUSTOM:
    case MV_FLAG_HARMLESS:
        break;
    }
    return true;
}

/* Scripts override a setting by giving it again. But whoever names two files expects both to be used. */
static void note_value(mv_parser *self, const mv_flag *found, const char *spelling, const char *value) {
    g_assert(found - self->flags < MV_MOST_FLAGS);
    const char *earlier = self->given[found - self->flags];
    self->given[found - self->flags] = value;
    if (!earlier || found->kind >= MV_FLAG_LIST || strcmp(earlier, value) == 0)
        return;
    if (mv_flag_is_path(found))
        mv_parser_object(self, "%s is given twice, as %s and as %s; leave one out", spelling, earlier, value);
    else if (self->warns && !self->fault)
        mv_warn("%s is given twice; '%s' is used, and not '%s'", spelling, value, earlier);
}

static const mv_flag *find_flag(const mv_parser *self, const char *name) {
    for (const mv_flag *each = self->flags; each->names; each++)
        if (mv_flag_is_of(each, self->command) && mv_is_among(name, each->names))
            return each;
    return NULL;
}

static void object_to_flag(mv_parser *self, const char *spelling) {
    g_autoptr(GString) names = g_string_new(NULL);
    for (const mv_flag *each = self->flags; each->names; each++)
        if (mv_flag_is_of(each, self->command))
            g_string_append_printf(names, "%s ", each->names);
    g_autofree char *advice = mv_advice_among(spelling + strspn(spelling, "-"), names->str, "");
    mv_parser_object(self, "%s has no flag %s; %s%s", self->name, spelling, self->hint, advice);
}

/* For the words after an unknown flag: whether the first is more like its value than like a program. */
static bool looks_like_value(char *const *words) {
    if (!words[0] || !words[1] || words[0][0] == '-')
        return false;
    g_autofree char *program = g_find_program_in_path(words[0]);
    return !program && !(g_file_test(words[0], G_FILE_TEST_IS_REGULAR) && access(words[0], X_OK) == 0);
}

static bool starts_with_typographic_dash(const char *word) {
    return g_str_has_prefix(word, "\u2013") || g_str_has_prefix(word, "\u2014");
}

/* `joined` is what the flag's own word holds of a value, or NULL. Returns the last value. */
static char *take_values(mv_parser *self, const mv_flag *found, const char *spelling, char *joined) {
    int lacking = (found->value ? 1 + (strchr(found->value, ' ') != NULL) : 0) - (joined != NULL);
    char *value = joined;
    if (lacking < 0) {
        mv_parser_object(self, "%s takes no value", spelling);
        return NULL;
    }
    for (; lacking > 0 && *self->words; lacking--)
        value = *self->words++;
    if (lacking > 0) {
        mv_parser_object(self, "%s needs a value: %s %s", spelling, spelling, found->value);
        return NULL;
    }
    if (store(self, found, spelling, value))
        note_value(self, found, spelling, value);
    else if (!joined && value && *value == '-') /* the value has been left out */
        self->words--;
    return value;
}

mv_taken_flag mv_parser_take_flag(mv_parser *self) {
    char *word = *self->words++;
    bool is_joined = word[1] == 'j' && g_ascii_isdigit(word[2]); /* as make takes it */
    size_t length = is_joined ? 2 : strcspn(word, "=");
    char *value = is_joined ? word + length : word[length] ? word + length + 1 : NULL;
    g_autofree char *spelling = g_strndup(word, length);
    const mv_flag *found = find_flag(self, spelling + (spelling[1] == '-' ? 2 : 1));
    if (starts_with_typographic_dash(word))
        mv_parser_object(self, "'%s' starts with a typographic dash; type - or -- instead", word);
    if (!found) {
        object_to_flag(self, spelling);
        self->words += !value && looks_like_value(self->words);
    }
    return (mv_taken_flag){found, g_intern_string(spelling), found ? take_values(self, found, spelling, value) : NULL};
}

void mv_parser_end_flags(mv_parser *self) {
    self->words += g_strcmp0(*self->words, "--") == 0;
}

void mv_parser_start_section(mv_parser *self) {
    memset(self->given, 0, sizeof self->given);
}

bool mv_parser_is_at_flag(const mv_parser *self) {
    const char *word = *self->words;
    return word && ((*word == '-' && strcmp(word, "--") != 0) || starts_with_typographic_dash(word));
}
