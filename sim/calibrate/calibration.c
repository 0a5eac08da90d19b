#include "sim/calibrate/calibration.h"

#include "support/diagnostics.h"
#include "support/input_limits.h"
#include "support/json_output.h"
#include "support/spelling.h"
#include "support/text_file.h"
#include "support/units.h"

#include <math.h>
#include <string.h>

static const char *const test_names[MV_PAIR_TESTS] = {"ping_pong", "stream"};

bool mv_calibration_has_pairs(const mv_calibration *calibration) {
    for (mv_level level = 0; level < MV_LEVELS; level++)
        if (calibration->pairs[level][MV_PING_PONG])
            return true;
    return false;
}

double mv_calibrated_gap(const mv_calibration *calibration, mv_level level) {
    enum { SMALL_BYTES = 64 };
    const GArray *points = calibration->pairs[level][MV_STREAM];
    double least = INFINITY;
    for (guint i = 0; points && i < points->len && g_array_index(points, mv_point, i).size <= SMALL_BYTES; i++)
        least = fmin(least, g_array_index(points, mv_point, i).seconds);
    return isinf(least) ? 0 : least;
}

static json_t *points_json(const GArray *points) {
    json_t *list = json_array();
    for (guint i = 0; i < points->len; i++) {
        const mv_point *point = &g_array_index(points, mv_point, i);
        json_array_append_new(list, json_pack("{sI sf}", "bytes", (json_int_t)point->size, "seconds", point->seconds));
    }
    return list;
}

static json_t *pairs_json(const mv_calibration *calibration) {
    json_t *pairs = json_object();
    for (mv_level level = 0; level < MV_LEVELS; level++) {
        if (!calibration->pairs[level][MV_PING_PONG])
            continue;
        json_t *tests = json_object();
        for (mv_pair_test test = 0; test < MV_PAIR_TESTS; test++)
            if (calibration->pairs[level][test])
                json_object_set_new(tests, test_names[test], points_json(calibration->pairs[level][test]));
        json_object_set_new(pairs, mv_level_name(level), tests);
    }
    return pairs;
}

static json_t *network_json(const GArray *pieces) {
    json_t *list = json_array();
    for (guint i = 0; i < pieces->len; i++) {
        const mv_piece *piece = &g_array_index(pieces, mv_piece, i);
        json_array_append_new(list, json_pack("{sI sf sf}", "from_bytes", (json_int_t)piece->from, "latency",
                                              piece->fixed, "bandwidth", 1 / piece->per_byte));
    }
    return list;
}

static json_t *overhead_json(const GArray *pieces) {
    json_t *list = json_array();
    for (guint i = 0; i < pieces->len; i++) {
        const mv_piece *piece = &g_array_index(pieces, mv_piece, i);
        json_array_append_new(list, json_pack("{sI sf sf}", "from_bytes", (json_int_t)piece->from, "seconds",
                                              piece->fixed, "seconds_per_byte", piece->per_byte));
    }
    return list;
}

static json_t *nominal_json(double value) {
    return value > 0 ? json_real(value) : json_null();
}

static json_t *format_2_json(const mv_calibration *calibration) {
    return json_pack("{si so so so so}", "format", 2, "library", mv_json_text(calibration->library),
                     "nominal_bandwidth", nominal_json(calibration->nominal_bandwidth), "nominal_latency",
                     nominal_json(calibration->nominal_latency), "pairs", pairs_json(calibration));
}

static json_t *format_1_json(const mv_calibration *calibration, json_t *quality) {
    json_t *waitall =
        json_pack("{sf sf sf sf}", "fast", calibration->waitall_fast, "null", calibration->waitall_null, "statuses",
                  calibration->waitall_statuses, "allocation", calibration->waitall_allocation);
    json_t *root = json_pack("{si so si}", "format", 1, "library", mv_json_text(calibration->library), "hosts",
                             calibration->hosts);
    json_object_set_new(root, "nominal_bandwidth", nominal_json(calibration->nominal_bandwidth));
    json_object_set_new(root, "nominal_latency", nominal_json(calibration->nominal_latency));
    json_object_set_new(root, "eager_limit", json_integer(calibration->eager_limit));
    json_object_set_new(root, "network", network_json(calibration->network));
    json_object_set_new(root, "send_overhead", overhead_json(calibration->send));
    json_object_set_new(root, "isend_overhead", overhead_json(calibration->isend));
    json_object_set_new(root, "receive_overhead", overhead_json(calibration->receive));
    json_object_set_new(root, "copy_seconds_per_byte", json_real(calibration->copy));
    json_object_set_new(root, "waitall", waitall);
    json_object_set_new(root, "quality", quality);
    return root;
}

void mv_calibration_write(const char *path, const mv_calibration *calibration, json_t *quality) {
    bool has_pairs = mv_calibration_has_pairs(calibration);
    mv_write_json("calibration", path, has_pairs ? format_2_json(calibration) : format_1_json(calibration, quality), 6);
}

/* An object of the file. Members are removed as they are read, so that those left over are unknown. */
typedef struct reader {
    const char *path;
    const char *place; /* what goes before a member's name, such as "network[2]." */
    json_t *object;
} reader;

_Noreturn static void refuse_member(const reader *from, const char *key, const char *fault) {
    json_t *value = json_object_get(from->object, key);
    mv_guess guess = {.typed = key};
    for (void *each = json_object_iter(from->object); !value && each; each = json_object_iter_next(from->object, each))
        mv_guess_consider(&guess, json_object_iter_key(each));
    if (guess.best)
        mv_refuse("%s: %s%s is missing; is '%s' meant to be it?", from->path, from->place, key, guess.best);
    if (!value)
        mv_refuse("%s: %s%s is missing; add it, or calibrate again", from->path, from->place, key);
    mv_refuse("%s: %s%s, %.40s, %s", from->path, from->place, key,
              json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(12)), fault);
}

static long take_whole(const reader *from, const char *key, long least, long most) {
    const json_t *value = json_object_get(from->object, key);
    double number = json_is_number(value) ? json_number_value(value) : NAN;
    gint64 quoted = 0;
    if (json_is_string(value) && g_ascii_string_to_signed(json_string_value(value), 10, least, most, &quoted, NULL))
        number = (double)quoted;
    if (number != floor(number) || number < (double)least || number > (double)most)
        refuse_member(from, key,
                      least == most ? g_strdup_printf("must be %ld", least)
                                    : g_strdup_printf("must be a whole number from %ld to %ld", least, most));
    json_object_del(from->object, key);
    return (long)number;
}

/* A number, or a text with a unit. The bounds are far from any machine's figures, and keep SimGrid's sums finite. */
static double take_quantity(const reader *from, const char *key, mv_dimension dimension) {
    const json_t *value = json_object_get(from->object, key);
    mv_quantity quantity = {.value = json_number_value(value)};
    if (json_is_string(value))
        quantity = mv_quantity_parse(dimension, json_string_value(value));
    else if (!json_is_number(value))
        refuse_member(from, key, "must be a number");
    if (quantity.fault)
        refuse_member(from, key, quantity.fault);
    if (dimension == MV_BANDWIDTH && !(quantity.value >= 1 && quantity.value <= 1e18))
        refuse_member(from, key, "must be from 1 to 1e18 bytes a second");
    if (dimension == MV_TIME && !(quantity.value >= 0 && quantity.value <= 3600))
        refuse_member(from, key, "must be from 0 to 3600 seconds");
    g_free(quantity.spelling);
    json_object_del(from->object, key);
    return quantity.value;
}

static double take_nominal(const reader *from, const char *key, mv_dimension dimension) {
    if (json_is_null(json_object_get(from->object, key)))
        json_object_del(from->object, key);
    return json_object_get(from->object, key) ? take_quantity(from, key, dimension) : 0;
}

static void warn_of_the_rest(const reader *from) {
    for (void *each = json_object_iter(from->object); each; each = json_object_iter_next(from->object, each))
        mv_warn("%s: %s%s is unknown, and has no effect", from->path, from->place, json_object_iter_key(each));
}

static GArray *take_pieces(const reader *from, const char *key, gboolean are_flows) {
    const json_t *list = json_object_get(from->object, key);
    GArray *pieces = g_array_new(FALSE, FALSE, sizeof(mv_piece));
    if (!json_is_array(list) || (are_flows && json_array_size(list) == 0))
        refuse_member(from, key, are_flows ? "must be a list of one piece or more" : "must be a list of pieces");
    mv_piece piece = {.from = -1};
    for (size_t i = 0; i < json_array_size(list); i++) {
        g_autofree char *place = g_strdup_printf("%s[%zu].", key, i);
        reader item = {from->path, place, json_array_get(list, i)};
        piece.from = take_whole(&item, "from_bytes", piece.from + 1, i ? MV_LARGEST_CALIBRATED : 0);
        piece.fixed = take_quantity(&item, are_flows ? "latency" : "seconds", MV_TIME);
        piece.per_byte = are_flows ? 1 / take_quantity(&item, "bandwidth", MV_BANDWIDTH)
                                   : take_quantity(&item, "seconds_per_byte", MV_TIME);
        warn_of_the_rest(&item);
        g_array_append_val(pieces, piece);
    }
    json_object_del(from->object, key);
    return pieces;
}

static void take_waitall(const reader *from, mv_calibration *calibration) {
    reader paths = {from->path, "waitall.", json_object_get(from->object, "waitall")};
    if (!json_is_object(paths.object))
        refuse_member(from, "waitall", "must be an object");
    calibration->waitall_fast = take_quantity(&paths, "fast", MV_TIME);
    calibration->waitall_null = take_quantity(&paths, "null", MV_TIME);
    calibration->waitall_statuses = take_quantity(&paths, "statuses", MV_TIME);
    calibration->waitall_allocation = take_quantity(&paths, "allocation", MV_TIME);
    warn_of_the_rest(&paths);
    json_object_del(from->object, "waitall");
}

static void take_costs(const reader *from, mv_calibration *calibration) {
    calibration->hosts = (int)take_whole(from, "hosts", 1, 2);
    calibration->eager_limit = take_whole(from, "eager_limit", 0, MV_LARGEST_CALIBRATED);
    calibration->network = take_pieces(from, "network", TRUE);
    calibration->send = take_pieces(from, "send_overhead", FALSE);
    calibration->isend = take_pieces(from, "isend_overhead", FALSE);
    calibration->receive = take_pieces(from, "receive_overhead", FALSE);
    calibration->copy = take_quantity(from, "copy_seconds_per_byte", MV_TIME);
    take_waitall(from, calibration);
}

static GArray *take_points(const reader *from, const char *key) {
    const json_t *list = json_object_get(from->object, key);
    GArray *points = g_array_new(FALSE, FALSE, sizeof(mv_point));
    if (json_array_size(list) == 0)
        refuse_member(from, key, "must be a list of one point or more");
    mv_point point = {.size = -1};
    for (size_t i = 0; i < json_array_size(list); i++) {
        g_autofree char *place = g_strdup_printf("%s%s[%zu].", from->place, key, i);
        reader item = {from->path, place, json_array_get(list, i)};
        point.size = take_whole(&item, "bytes", point.size + 1, MV_LARGEST_CALIBRATED);
        point.seconds = take_quantity(&item, "seconds", MV_TIME);
        if (point.seconds < 1e-12)
            mv_refuse("%s: %sseconds must be a picosecond or more", from->path, place);
        warn_of_the_rest(&item);
        g_array_append_val(points, point);
    }
    json_object_del(from->object, key);
    return points;
}

/* For what needs lines with no negative latency: the default cluster, and SMPI's model. */
static GArray *network_of(const GArray *ping_pong) {
    static const double TOLERANCE = 0.02;
    g_autoptr(GArray) joined = mv_piecewise_join(ping_pong, MV_NEVER_COPIED_BYTES);
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(mv_point));
    GArray *pieces = g_array_new(FALSE, FALSE, sizeof(mv_piece));
    for (long size = 1; size <= MV_LARGEST_CALIBRATED; size *= 2) {
        double seconds = mv_piecewise_at(joined, size);
        g_array_append_vals(points, &(mv_point){size, seconds, TOLERANCE * seconds}, 1);
    }
    mv_piecewise_fit(pieces, 0, (const mv_point *)points->data, (int)points->len,
                     g_array_index(joined, mv_piece, joined->len - 1).per_byte);
    return pieces;
}

static void take_pairs(const reader *from, mv_calibration *calibration) {
    reader pairs = {from->path, "pairs.", json_object_get(from->object, "pairs")};
    for (mv_level level = 0; level < MV_LEVELS; level++) {
        g_autofree char *place = g_strdup_printf("pairs.%s.", mv_level_name(level));
        reader tests = {from->path, place, json_object_get(pairs.object, mv_level_name(level))};
        for (mv_pair_test test = 0; tests.object && test < MV_PAIR_TESTS; test++)
            if (test == MV_PING_PONG || json_object_get(tests.object, test_names[test]))
                calibration->pairs[level][test] = take_points(&tests, test_names[test]);
        warn_of_the_rest(&tests);
        json_object_del(pairs.object, mv_level_name(level));
    }
    if (!mv_calibration_has_pairs(calibration))
        refuse_member(from, "pairs", "must hold one of same_cache, same_socket, other_socket and other_node");
    warn_of_the_rest(&pairs);
    json_object_del(from->object, "pairs");
    if (calibration->pairs[MV_OTHER_NODE][MV_PING_PONG])
        calibration->network = network_of(calibration->pairs[MV_OTHER_NODE][MV_PING_PONG]);
    calibration->hosts = calibration->network ? 2 : 1;
}

static json_t *load(const char *path, const char *text) {
    json_error_t error;
    if (!text[strspn(text, " \t\n")])
        mv_refuse("%s is empty; `mpiverse calibrate` writes a calibration", path);
    json_t *root = json_loads(text, JSON_REJECT_DUPLICATES, &error);
    if (!root && strstr(text, "mpiverse-measurements"))
        mv_refuse("%s holds measurements; `mpiverse calibrate --measurements %s` fits a calibration to them", path,
                  path);
    if (!root && json_error_code(&error) == json_error_premature_end_of_input)
        mv_refuse_at(path, error.line, "the calibration is cut short, and not valid JSON; copy the whole file again");
    if (!root)
        mv_refuse_at(
            path, error.line,
            "the calibration is not valid JSON: %s in column %d; write no comments, no comma before a closing bracket, "
            "names in straight double quotes, and numbers like 1.5e-6 or \"1.5us\"",
            error.text, error.column);
    return root;
}

mv_calibration mv_calibration_read(const char *path) {
    g_autoptr(GString) text = mv_read_text("calibration", path);
    if (text->len > MV_LARGEST_CALIBRATION_MIB << 20)
        mv_refuse("the calibration %s is larger than the limit of %d MiB; is it the right file?", path,
                  MV_LARGEST_CALIBRATION_MIB);
    reader from = {path, "", load(path, text->str)};
    long format = json_object_get(from.object, "format") ? take_whole(&from, "format", 1, G_MAXINT) : 0;
    if (format > MV_CALIBRATION_FORMAT)
        mv_refuse("%s has format %ld, which needs a newer mpiverse; this one reads up to format %d", path, format,
                  MV_CALIBRATION_FORMAT);
    if (!json_object_get(from.object, "network") && !json_object_get(from.object, "waitall") &&
        !json_object_get(from.object, "pairs"))
        mv_refuse("%s is not a calibration; `mpiverse calibrate` writes one", path);
    if (!format)
        refuse_member(&from, "format", "");
    mv_calibration calibration = {0};
    calibration.nominal_bandwidth = take_nominal(&from, "nominal_bandwidth", MV_BANDWIDTH);
    calibration.nominal_latency = take_nominal(&from, "nominal_latency", MV_TIME);
    (format == 1 ? take_costs : take_pairs)(&from, &calibration);
    calibration.library = g_intern_string(json_string_value(json_object_get(from.object, "library")));
    json_object_del(from.object, "library");
    json_object_del(from.object, "quality");
    warn_of_the_rest(&from);
    json_decref(from.object);
    return calibration;
}
