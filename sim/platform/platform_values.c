#include "sim/platform/platform_values.h"

#include "support/diagnostics.h"
#include "support/input_limits.h"
#include "support/spelling.h"
#include "support/text_file.h"
#include "support/units.h"

#include <math.h>
#include <string.h>

void mv_refuse_value(const char *path, const mv_xml_attribute *attribute, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *rest = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    mv_refuse_at(path, attribute->line, "%s=\"%.100s\" %s", attribute->name, attribute->value, rest);
}

/* A comma after a few bare digits, and before more digits, is part of a number. */
static size_t length_of_item(const char *text) {
    size_t length = strcspn(text, ",;"), blanks = strspn(text, " -"), digits = strspn(text + blanks, "0123456789");
    bool is_inside = text[length] == ',' && blanks + digits == length && g_ascii_isdigit(text[length + 1]) &&
                     (digits <= 3 || strspn(text + length + 1, "0123456789") <= 3);
    return is_inside ? strlen(text) : length;
}

/* A host may have further speeds of 0, for when it sleeps. */
static char *quantities(const char *path, const mv_xml_attribute *attribute, mv_dimension dimension, bool is_list,
                        bool *lacks_unit) {
    GString *result = g_string_new(NULL);
    for (const char *rest = attribute->value; result->len == 0 || *rest; rest += *rest != '\0') {
        g_autofree char *item = g_strndup(rest, length_of_item(rest));
        mv_quantity quantity = mv_quantity_parse(dimension, item);
        if (quantity.fault)
            mv_refuse_value(path, attribute, "%s", quantity.fault);
        if (dimension == MV_SPEED && quantity.value == 0 && result->len == 0)
            mv_refuse_value(path, attribute, "is zero; it must be more than 0, like 2Gf");
        if (result->len > 0 && !is_list)
            mv_refuse_value(path, attribute, "has a comma or a semicolon, and must be one value with a decimal point");
        *lacks_unit |= !quantity.has_unit && quantity.value != 0;
        g_string_append(g_string_append(result, result->len ? "," : ""), quantity.spelling);
        g_free(quantity.spelling);
        rest += strlen(item);
    }
    return g_string_free(result, FALSE);
}

static char *choice(const char *path, const mv_xml_attribute *attribute, const char *choices) {
    g_autofree char *typed = g_strdelimit(mv_plain(attribute->value), "- ", '_');
    char *chosen = mv_listed_spelling(typed, choices);
    if (!chosen)
        mv_refuse_value(path, attribute, "is none of %s%s", g_strjoinv(", ", g_strsplit(choices, " ", -1)),
                        mv_advice_among(typed, choices, ""));
    return chosen;
}

static char *whole(const char *path, const mv_xml_attribute *attribute, int least) {
    enum { MOST = 1000000 };
    double number;
    if (!mv_real_number(attribute->value, &number) || number != floor(number) || number < least || number > MOST)
        mv_refuse_value(path, attribute, "must be a whole number from %d to %d", least, MOST);
    return g_strdup_printf("%d", (int)number);
}

static char *coordinates(const char *path, const mv_xml_attribute *attribute) {
    g_auto(GStrv) words = mv_words_of(attribute->value, "");
    bool valid = g_strv_length(words) == 3;
    double number;
    for (char **word = words; valid && *word; word++)
        valid = mv_real_number(*word, &number) && fabs(number) < 1e15;
    if (!valid)
        mv_refuse_value(path, attribute, "must be three numbers with spaces between them, like \"1.5 -20 0.3\"");
    return g_strjoinv(" ", words);
}

static char *name(const char *path, const mv_xml_attribute *attribute) {
    if (strlen(attribute->value) > MV_LONGEST_NAME)
        mv_refuse_value(path, attribute, "is longer than the limit of %d bytes", MV_LONGEST_NAME);
    if (strpbrk(attribute->value, "\n\r\t"))
        mv_refuse_value(path, attribute, "holds a tab or the end of a line; take that out");
    return g_strdup(attribute->value);
}

static bool is_zero(const char *text) {
    text += strspn(text, " ");
    return *text == '0' && !strpbrk(text, "123456789");
}

char *mv_platform_value(const char *path, const mv_xml_attribute *attribute, mv_value_kind kind, const char *choices,
                        bool *lacks_unit) {
    switch (kind) {
    case MV_A_NAME:
        return name(path, attribute);
    case MV_A_CHOICE:
        return choice(path, attribute, choices);
    case MV_A_BANDWIDTH_OR_0:
        return is_zero(attribute->value) ? g_strdup("") : quantities(path, attribute, MV_BANDWIDTH, false, lacks_unit);
    case MV_A_BANDWIDTH:
    case MV_BANDWIDTHS:
        return quantities(path, attribute, MV_BANDWIDTH, kind == MV_BANDWIDTHS, lacks_unit);
    case MV_A_TIME:
        return quantities(path, attribute, MV_TIME, false, lacks_unit);
    case MV_A_SPEED:
    case MV_SPEEDS:
        return quantities(path, attribute, MV_SPEED, kind == MV_SPEEDS, lacks_unit);
    case MV_CORES:
    case MV_A_PSTATE:
        return whole(path, attribute, kind == MV_CORES);
    case MV_COORDINATES:
        return coordinates(path, attribute);
    case MV_ANY_TEXT:
        break;
    }
    return g_strdup(attribute->value);
}
