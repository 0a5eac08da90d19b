#include "sim/platform/platform_values.h"

#include "support/diagnostics.h"
#include "support/input_limits.h"
#include "support/spelling.h"
#include "support/text_file.h"
#include "support/units.h"

#include <math.h>
#include <string.h>

void mv_refuse_value(const char *path, const xmlNode *element, const char *attribute, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *rest = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    mv_refuse_at(path, xmlGetLineNo(element), "%s=\"%.100s\" %s", attribute, mv_xml_value(element, attribute), rest);
}

/* A comma after a few bare digits, and before more digits, is part of a number. */
static size_t length_of_item(const char *text) {
    size_t length = strcspn(text, ",;"), blanks = strspn(text, " -"), digits = strspn(text + blanks, "0123456789");
    bool is_inside = text[length] == ',' && blanks + digits == length && g_ascii_isdigit(text[length + 1]) &&
                     (digits <= 3 || strspn(text + length + 1, "0123456789") <= 3);
    return is_inside ? strlen(text) : length;
}

/* A host may have further speeds of 0, for when it sleeps. */
static char *quantities(const char *path, const xmlNode *element, const char *attribute, mv_dimension dimension,
                        bool is_list, bool *lacks_unit) {
    GString *result = g_string_new(NULL);
    g_autofree char *text = mv_plain(mv_xml_value(element, attribute));
    for (const char *rest = text; result->len == 0 || *rest; rest += *rest != '\0') {
        g_autofree char *item = g_strndup(rest, length_of_item(rest));
        mv_quantity quantity = mv_quantity_parse(dimension, item);
        if (quantity.fault)
            mv_refuse_value(path, element, attribute, "%s", quantity.fault);
        if (dimension == MV_SPEED && quantity.value == 0 && result->len == 0)
            mv_refuse_value(path, element, attribute, "is zero; it must be more than 0, like 2Gf");
        if (result->len > 0 && !is_list)
            mv_refuse_value(path, element, attribute,
                            "has a comma or a semicolon, and must be one value with a decimal point");
        *lacks_unit |= !quantity.has_unit && quantity.value != 0;
        g_string_append(g_string_append(result, result->len ? "," : ""), quantity.spelling);
        g_free(quantity.spelling);
        rest += strlen(item);
    }
    return g_string_free(result, FALSE);
}

static char *choice(const char *path, const xmlNode *element, const char *attribute, const xmlEnumeration *listed) {
    g_autoptr(GString) list = g_string_new(NULL);
    for (; listed; listed = listed->next)
        g_string_append_printf(list, "%s%s", list->len ? " " : "", listed->name);
    const char *choices = list->str;
    g_autofree char *typed = g_strdelimit(mv_plain(mv_xml_value(element, attribute)), "- ", '_');
    char *chosen = mv_listed_spelling(typed, choices);
    if (!chosen)
        mv_refuse_value(path, element, attribute, "is none of %s%s", g_strjoinv(", ", g_strsplit(choices, " ", -1)),
                        mv_advice_among(typed, choices, ""));
    return chosen;
}

static char *whole(const char *path, const xmlNode *element, const char *attribute, int least) {
    enum { MOST = 1000000 };
    double number;
    if (!mv_real_number(mv_xml_value(element, attribute), &number) || number != floor(number) || number < least ||
        number > MOST)
        mv_refuse_value(path, element, attribute, "must be a whole number from %d to %d", least, MOST);
    return g_strdup_printf("%d", (int)number);
}

static char *coordinates(const char *path, const xmlNode *element, const char *attribute) {
    g_autofree char *text = mv_plain(mv_xml_value(element, attribute));
    g_auto(GStrv) words = mv_words_of(text, "");
    bool valid = g_strv_length(words) == 3;
    double number;
    for (char **word = words; valid && *word; word++)
        valid = mv_real_number(*word, &number) && fabs(number) < 1e15;
    if (!valid)
        mv_refuse_value(path, element, attribute,
                        "must be three numbers with spaces between them, like \"1.5 -20 0.3\"");
    return g_strjoinv(" ", words);
}

static char *text_of(const xmlNode *element, const char *attribute) {
    GString *text = g_string_new(mv_xml_value(element, attribute));
    mv_make_plain(text);
    return g_string_free(text, FALSE);
}

static char *name(const char *path, const xmlNode *element, const char *attribute) {
    if (strlen(mv_xml_value(element, attribute)) > MV_LONGEST_NAME)
        mv_refuse_value(path, element, attribute, "is longer than the limit of %d bytes", MV_LONGEST_NAME);
    if (strpbrk(mv_xml_value(element, attribute), "\n\r\t"))
        mv_refuse_value(path, element, attribute, "holds a tab or the end of a line; take that out");
    return text_of(element, attribute);
}

static bool is_zero(const char *text) {
    text += strspn(text, " ");
    return *text == '0' && !strpbrk(text, "123456789");
}

char *mv_platform_value(const char *path, const xmlNode *element, const char *attribute, const xmlEnumeration *choices,
                        bool *lacks_unit) {
    if (choices)
        return choice(path, element, attribute, choices);
    if (mv_is_among(attribute, "id prefix suffix router_id up down"))
        return name(path, element, attribute);
    if (mv_is_among(attribute, "bb_bw limiter_link loopback_bw") && is_zero(mv_xml_value(element, attribute)))
        return g_strdup(""); /* there is no such link */
    if (mv_is_among(attribute, "bandwidth bw bw_in bw_out read_bw write_bw bb_bw limiter_link loopback_bw"))
        return quantities(path, element, attribute, MV_BANDWIDTH, mv_xml_is(element, "link"), lacks_unit);
    if (mv_is_among(attribute, "latency lat bb_lat loopback_lat"))
        return quantities(path, element, attribute, MV_TIME, false, lacks_unit);
    if (strcmp(attribute, "speed") == 0)
        return quantities(path, element, attribute, MV_SPEED, mv_xml_is(element, "host cluster"), lacks_unit);
    if (mv_is_among(attribute, "core pstate"))
        return whole(path, element, attribute, strcmp(attribute, "core") == 0);
    return strcmp(attribute, "coordinates") == 0 ? coordinates(path, element, attribute) : text_of(element, attribute);
}

void mv_platform_check_lists(const char *path, const xmlNode *element) {
    if (strchr(mv_xml_value(element, "bandwidth"), ',') &&
        strcmp(mv_xml_value(element->parent, "routing"), "Wifi") != 0)
        mv_refuse_value(path, element, "bandwidth",
                        "is a list, which only the link of a Wifi zone has; write one value, with no comma");
    if (!mv_xml_has(element, "pstate"))
        return;
    g_auto(GStrv) speeds = g_strsplit(mv_xml_value(element, "speed"), ",", -1);
    long number = 0;
    if (!mv_whole_number(mv_xml_value(element, "pstate"), 0, (long)g_strv_length(speeds) - 1, &number))
        mv_refuse_value(path, element, "pstate", "is none of the host's speeds, which count from 0 to %u",
                        g_strv_length(speeds) - 1);
    if (g_ascii_strtod(speeds[number], NULL) == 0)
        mv_refuse_value(path, element, "pstate", "selects a speed of zero; choose another");
}
