#include "support/units.h"

#include "support/diagnostics.h"
#include "support/spelling.h"

#include <math.h>
#include <string.h>

/* Far from any machine's figures; they keep SimGrid's sums and quotients finite. */
static const double SMALLEST = 1e-30, LARGEST = 1e30;

static const char *const examples[] = {
    [MV_BANDWIDTH] = "10Gbps for bits or 1.25GBps for bytes a second",
    [MV_TIME] = "2us, 0.5ms or 1s",
    [MV_SPEED] = "2Gf, in floating-point operations a second",
};

typedef struct unit {
    const char *symbol; /* SimGrid's */
    const char *spellings;
    double scale;
} unit;

static const unit prefixes[] = {
    {"k", "kilo", 1e3},
    {"M", "mega", 1e6},
    {"G", "giga", 1e9},
    {"T", "tera", 1e12},
    {"P", "peta", 1e15},
    {"E", "exa", 1e18},
    {"Z", "zeta", 1e21},
    {"Y", "yotta", 1e24},
    {"Ki", "kibi", 0x1p10},
    {"Mi", "mebi", 0x1p20},
    {"Gi", "gibi", 0x1p30},
    {"Ti", "tebi", 0x1p40},
    {"Pi", "pebi", 0x1p50},
    {"Ei", "exbi", 0x1p60},
    {"Zi", "zebi", 0x1p70},
    {"Yi", "yobi", 0x1p80},
    {"", "", 1},
};

static const unit times[] = {
    {"ps", "ps psec picosecond picoseconds", 1e-12},
    {"ns", "ns nsec nsecs nanosec nanosecond nanoseconds", 1e-9},
    {"us", "us usec usecs microsec microsecond microseconds", 1e-6},
    {"ms", "ms msec msecs millisec millisecond milliseconds", 1e-3},
    {"s", "s sec secs second seconds", 1},
    {"m", "m min mins minute minutes", 60},
    {"h", "h hr hour hours", 3600},
    {"d", "d day days", 86400},
    {"w", "w week weeks", 604800},
};

/* A quantity that is being read. */
typedef struct reading {
    char *digits;
    char *written, *lower; /* the unit, with no spaces */
    double number;
} reading;

static mv_quantity G_GNUC_PRINTF(1, 2) faulty(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    mv_quantity quantity = {.fault = g_strdup_vprintf(format, arguments)};
    va_end(arguments);
    return quantity;
}

static mv_quantity in_unit(const reading *read, const char *prefix, const char *base, double scale) {
    return (mv_quantity){.value = read->number * scale,
                         .spelling = g_strconcat(read->digits, prefix, base, NULL),
                         .has_unit = *read->written};
}

static mv_quantity unknown_unit(const reading *read, mv_dimension dimension) {
    return faulty("has the unknown unit '%.40s'; write it like %s", read->written, examples[dimension]);
}

/* The length with which the unit starts with this prefix, as a symbol or spelt out; -1 if it does not. */
static int length_of_prefix(const reading *read, const unit *prefix) {
    size_t spelt = strlen(prefix->spellings), length = strlen(prefix->symbol);
    if (spelt && strncmp(read->lower, prefix->spellings, spelt) == 0 && read->lower[spelt] != 't') /* as in Gibit */
        return (int)spelt;
    return g_ascii_strncasecmp(read->lower, prefix->symbol, length) == 0 ? (int)length : -1;
}

/* The case of a lone b tells bits from bytes, unless the case of the rest shows that it was not minded. */
static bool minds_case(const reading *read, const char *letter) {
    if (*letter == 'B')
        return !strchr(letter, 'S');
    return letter == read->written || g_ascii_isupper(*read->written) || *read->written == 'k';
}

static mv_quantity bandwidth_in(const reading *read) {
    static const char per_second[] = "ps /s /sec /second persecond persec";
    for (const unit *prefix = prefixes; prefix < prefixes + G_N_ELEMENTS(prefixes); prefix++) {
        int length = length_of_prefix(read, prefix);
        if (length < 0 || (read->lower[length] && read->lower[length] != 'b'))
            continue;
        const char *rest = read->lower + length, *letter = read->written + length, *symbol = prefix->symbol;
        bool says_bits = g_str_has_prefix(rest, "bit"), says_bytes = g_str_has_prefix(rest, "byte");
        const char *time = rest + (says_bits ? 3 : says_bytes ? 4 : *rest != '\0');
        time += (says_bits || says_bytes) && *time == 's';
        if (*time && !mv_is_among(time, per_second))
            continue;
        if (!says_bits && !says_bytes && (!*rest || !minds_case(read, letter)))
            return faulty(
                "may mean bits or bytes, 8 times as much; write %s%sbps for bits or %s%sBps for bytes a second",
                read->digits, symbol, read->digits, symbol);
        bool is_bits = says_bits || (!says_bytes && *letter == 'b');
        if (!*time && !says_bits)
            return faulty("is an amount and not a rate; write %s%sbps for bits or %s%sBps for bytes a second",
                          read->digits, symbol, read->digits, symbol);
        return in_unit(read, symbol, is_bits ? "bps" : "Bps", prefix->scale / (is_bits ? 8 : 1));
    }
    return unknown_unit(read, MV_BANDWIDTH);
}

static mv_quantity speed_in(const reading *read) {
    for (const unit *prefix = prefixes; prefix < prefixes + G_N_ELEMENTS(prefixes); prefix++) {
        int length = length_of_prefix(read, prefix);
        if (length < 0 || strlen(prefix->symbol) > 1)
            continue;
        const char *rest = read->lower + length;
        if (mv_is_among(rest, "f f/s flop flops flop/s flops/s flop/sec flops/sec"))
            return in_unit(read, prefix->symbol, "f", prefix->scale);
        if (mv_is_among(rest, "hz hertz"))
            return faulty("is a clock rate in hertz, and not floating-point operations a second (flops); multiply it "
                          "by the operations of a cycle, as in %s%sf for one",
                          read->digits, prefix->symbol);
    }
    return unknown_unit(read, MV_SPEED);
}

static mv_quantity time_in(const reading *read) {
    for (const unit *each = times; each < times + G_N_ELEMENTS(times); each++)
        if (mv_is_among(read->lower, each->spellings) && strcmp(read->written, "M") != 0)
            return in_unit(read, "", each->symbol, each->scale);
    return unknown_unit(read, MV_TIME);
}

/* Of the decimal number at the start; 0 if there is none. */
static size_t length_of_number(const char *text, double *number) {
    g_autofree char *decimal = g_strndup(text, strspn(text, "0123456789.eE+-"));
    char *rest;
    *number = g_ascii_strtod(decimal, &rest);
    return (size_t)(rest - decimal);
}

static char *unit_in(const char *rest) {
    GString *written = g_string_new(NULL);
    for (; *rest; rest++) {
        bool is_micro = strncmp(rest, "\u00b5", 2) == 0 || strncmp(rest, "\u03bc", 2) == 0;
        if (is_micro || !g_ascii_isspace(*rest))
            g_string_append_c(written, is_micro ? 'u' : *rest);
        rest += is_micro;
    }
    return g_string_free(written, FALSE);
}

static mv_quantity with_comma(const reading *read) {
    const char *rest = read->written + 1;
    if (strspn(rest, "0123456789") == 3 && !strpbrk(rest, ",.") && read->number != 0)
        return faulty("has a comma, which may be a decimal point or separate thousands; write %s.%.40s or %s%.40s",
                      read->digits, rest, read->digits, rest);
    if (g_ascii_isdigit(*rest) && !strpbrk(rest, ",.") && !strchr(read->digits, '.'))
        return faulty("has a comma; write a decimal point, as in %s.%.40s", read->digits, rest);
    return faulty("has a comma; write a decimal point, and no separator for thousands");
}

static mv_quantity quantity_in(const reading *read, mv_dimension dimension) {
    static const char *const usual[] = {[MV_BANDWIDTH] = "Bps", [MV_TIME] = "s", [MV_SPEED] = "f"};
    if (*read->written == ',')
        return with_comma(read);
    if (*read->written && strchr("0123456789._'", *read->written))
        return faulty("has a separator inside its number; write the digits in one piece, like %s", examples[dimension]);
    if (!*read->written)
        return in_unit(read, "", usual[dimension], 1);
    return dimension == MV_BANDWIDTH ? bandwidth_in(read) : dimension == MV_TIME ? time_in(read) : speed_in(read);
}

mv_quantity mv_quantity_parse(mv_dimension dimension, const char *text) {
    g_autofree char *plain = mv_plain(text);
    double number;
    size_t length = length_of_number(plain, &number);
    if (length == 0)
        return faulty("is %s; write it like %s", *plain ? "not a number" : "empty", examples[dimension]);
    g_autofree char *digits = number == 0 ? g_strdup("0") : g_strndup(plain, length);
    g_autofree char *written = unit_in(plain + length), *lower = g_ascii_strdown(written, -1);
    mv_quantity quantity = quantity_in(&(reading){digits, written, lower, number == 0 ? 0 : number}, dimension);
    g_autofree char *spelling = g_steal_pointer(&quantity.spelling);
    if (quantity.fault)
        return quantity;
    if (number < 0 || (number == 0 && dimension == MV_BANDWIDTH))
        return faulty("is %s; it must be %s, like %s", number < 0 ? "negative" : "zero",
                      dimension == MV_TIME ? "0 or more" : "more than 0", examples[dimension]);
    if (quantity.value > LARGEST || (number > 0 && quantity.value < SMALLEST))
        return faulty("is %s; write it like %s", quantity.value > 1 ? "more than 1e30" : "less than 1e-30",
                      examples[dimension]);
    quantity.spelling = g_steal_pointer(&spelling);
    return quantity;
}

double mv_quantity_of(const char *where, mv_dimension dimension, const char *text) {
    mv_quantity quantity = mv_quantity_parse(dimension, text);
    if (quantity.fault)
        mv_refuse("%s: '%s' %s", where, text, quantity.fault);
    g_free(quantity.spelling);
    return quantity.value;
}

bool mv_real_number(const char *text, double *number) {
    g_autofree char *plain = mv_plain(text);
    size_t length = length_of_number(plain, number);
    return length > 0 && !plain[length] && (*number == 0 || isnormal(*number));
}
