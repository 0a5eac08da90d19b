/* A message is copied or direct. A copied one goes through the library's buffers, and both ranks work on it. A direct
 * one is read from the sender's memory after a handshake: by the adapter, or inside a node by the receiver's core. */
#include "sim/prices.h"

#include "mpi_model/inbox.h"
#include "mpi_model/profile.h"
#include "sim/nodes.h"
#include "sim/ping_pongs.h"
#include "wire/envelope.h"

/* Ping-pongs inside a node that was not measured. */
static const mv_line COPIED_IN_NODE[MV_OTHER_NODE] = {[MV_SAME_CACHE] = {0.2e-6, 1 / 25e9},
                                                      [MV_SAME_SOCKET] = {0.45e-6, 1 / 4e9},
                                                      [MV_OTHER_SOCKET] = {0.85e-6, 1 / 2.5e9}};
static const mv_line DIRECT_IN_NODE = {2e-6, 1 / 20e9};
/* Handing a message to the adapter or taking one from it, with the copy. */
static const mv_line AT_ADAPTER = {0.2e-6, 1 / 8e9};
/* What a message takes of a link beside its data: headers, an acknowledgement, and on the adapter's bus a descriptor
 * and a completion. */
static const double FRAMING_BYTES = 256;
/* A flow takes so much of the opposite direction for its acknowledgements, as SimGrid's network/crosstraffic has it. */
static const double CROSS_TRAFFIC = 0.05;
/* From one round of a collective to the next: some hundreds of instructions, to complete requests and post others. */
static const double TURN_OF_ROUND = 0.1e-6;
/* One core's rates, for data in its caches and for data in memory. */
static const double CACHED_COPY = 25e9, UNCACHED_COPY = 10e9, CACHED_REDUCTION = 10e9, UNCACHED_REDUCTION = 5e9;
/* Libraries gather scattered pieces through a datatype, which they build and then walk entry by entry. */
static const double PIECE_OF_COPY = 20e-9;
/* A copy reads a line, allocates one and writes that back; and memory sustains three quarters of its nominal rate. */
static const double MEMORY_BYTES_OF_A_COPY = 3 / 0.75;
/* A line that goes from one last-level cache to another takes the same way as one that is read from memory. */
static const double MEMORY_BYTES_BETWEEN_CACHES = 1 / 0.75;
/* The cache that a rank has when it is alone. */
static const double WHOLE_CACHE = 16 << 20;
/* Linux pins the pages that another process reads under one lock for each page table, which maps this much. */
static const double PAGE_TABLE_SPAN = 2 << 20;

static double part_beyond(double cache, double footprint) {
    return MV_MIN(footprint / cache, 1);
}

static bool copies_blocking_sends(void) {
    static const mv_profile *open_mpi;
    if (!open_mpi)
        open_mpi = mv_profile_named("openmpi");
    return mv_world.setup.profile == open_mpi;
}

static bool is_copied(const mv_move *move) {
    return move->bytes <= MV_FRAGMENT_BYTES ||
           (move->is_blocking && move->bytes < MV_NEVER_COPIED_BYTES && copies_blocking_sends());
}

/* A ping-pong is of blocking sends, so it may not show direct messages of all sizes. */
static bool shows_direct(double bytes) {
    return bytes >= MV_NEVER_COPIED_BYTES || !copies_blocking_sends();
}

/* Divides the time of a direct message into the handshake and the passing of its bytes. */
static void set_direct_times(mv_haul *haul, const mv_ping_pong *measured, double total, double bytes) {
    double least = MV_MIN(measured->direct.per_byte * bytes, total - measured->empty);
    haul->seconds = MV_MAX(MV_MAX(total - measured->direct.fixed, least), 0);
    haul->latency = total - haul->seconds;
}

static double copied_in_node(mv_level level, double bytes) {
    const mv_ping_pong *measured = mv_ping_pong_of(level);
    return measured ? mv_ping_pong_at(measured, bytes) : mv_line_at(COPIED_IN_NODE[level], bytes);
}

/* Each line of the buffer moves between the two caches twice, and the ranks work on it side by side. So the sender is
 * busy for three quarters of a ping-pong, and the receiver for its second half. Fresh data takes a quarter more. */
static void price_copied_in_node(mv_price *price, mv_level level, const mv_move *move) {
    double quarter = copied_in_node(level, (double)move->bytes) / 4;
    price->before = move->is_fresh ? 2 * quarter : quarter;
    price->haul.seconds = quarter;
    price->after = price->receiving = 2 * quarter;
}

/* A ping-pong's data never changes, and stays in the reader's cache. Fresh data moves between the caches as that of a
 * copied message does, which a ping-pong shows at a size that every library copies in one piece. */
static void price_direct_in_node(mv_price *price, mv_level level, const mv_move *move) {
    enum { ALWAYS_COPIED = 4 << 10 };
    const mv_ping_pong *measured = mv_ping_pong_of(level);
    mv_line line = measured ? measured->direct : DIRECT_IN_NODE;
    mv_haul *haul = &price->haul;
    double bytes = (double)move->bytes, footprint = (double)MV_MAX(move->footprint, move->bytes);
    haul->latency = line.fixed;
    haul->seconds = line.per_byte * bytes;
    if (measured && shows_direct(bytes))
        set_direct_times(haul, measured, mv_ping_pong_at(measured, bytes), bytes);
    price->before = MV_MIN(0.75 * copied_in_node(level, 0), haul->latency);
    haul->latency -= price->before;
    haul->seconds = MV_MAX(haul->seconds, bytes * part_beyond(WHOLE_CACHE, (double)move->footprint) / UNCACHED_COPY);
    haul->pinning_seconds = line.per_byte * bytes * MV_MIN(PAGE_TABLE_SPAN / footprint, 1);
    if (move->is_fresh)
        haul->seconds += bytes * (copied_in_node(level, ALWAYS_COPIED) - copied_in_node(level, 0)) / ALWAYS_COPIED;
    haul->reading_seconds = haul->seconds;
}

static double at_adapter(const mv_ping_pong *measured, double bytes) {
    return (measured && measured->gap > 0 ? measured->gap : AT_ADAPTER.fixed) + AT_ADAPTER.per_byte * bytes;
}

/* The copying of all fragments but one overlaps with their travel. */
static double at_one_end(const mv_ping_pong *measured, double bytes) {
    double seconds = at_adapter(measured, MV_MIN(bytes, MV_FRAGMENT_BYTES));
    return measured ? MV_MIN(seconds, mv_ping_pong_at(measured, bytes) / 3) : seconds;
}

static void price_between_nodes(mv_price *price, double bytes, bool copied) {
    price->before = at_one_end(NULL, copied ? bytes : 0);
    price->haul.bytes += FRAMING_BYTES;
    price->haul.trips = copied && price->leaves_at_once ? 1 : 3;
    if (!copied)
        return;
    price->after = at_adapter(NULL, bytes) - price->before;
    price->receiving = price->before;
    price->haul.seconds = price->after;
}

static void price_as_measured(mv_price *price, const mv_ping_pong *measured, double bytes, bool copied) {
    mv_haul *haul = &price->haul;
    double total = mv_ping_pong_at(measured, bytes);
    price->before = at_one_end(measured, copied ? bytes : 0);
    if (copied) {
        price->after = MV_MAX(MV_MIN(at_adapter(measured, bytes), total) - price->before, 0);
        price->receiving = price->before;
        haul->seconds = MV_MIN(measured->direct.per_byte * bytes, total - 2 * price->before);
        haul->latency = total - 2 * price->before - haul->seconds;
    } else {
        total = shows_direct(bytes) ? total : MV_MIN(total, mv_line_at(measured->direct, bytes));
        set_direct_times(haul, measured, total, bytes);
        price->before = MV_MIN(price->before, haul->latency);
        haul->latency -= price->before;
    }
    double per_byte = measured->pieces.items[measured->pieces.count - 1].line.per_byte;
    double framing = MV_MIN(FRAMING_BYTES * per_byte, haul->latency); /* which the ping-pong has in it */
    haul->latency -= framing;
    haul->seconds += framing;
    haul->bytes = mv_load_on_links(bytes + FRAMING_BYTES, per_byte);
}

/* The overheads are the options', and only the flight is left. */
static void price_flight(mv_price *price, const mv_ping_pong *measured) {
    mv_line line = mv_ping_pong_line(measured, price->haul.bytes);
    price->haul.latency = line.fixed;
    price->haul.seconds = line.per_byte * price->haul.bytes;
    price->haul.bytes = mv_load_on_links(price->haul.bytes, line.per_byte);
}

static bool has_given_overheads(mv_level level) {
    return mv_follows_smpi() || (mv_ping_pong_of(level) && mv_ping_pong_of(level)->is_flight);
}

/* Half of the lines are missed where a rank goes through as much as its cache holds. Memory that the socket's ranks
 * could not fill with such messages is left out, which saves sharing it. */
static void load_memory(mv_haul *haul, mv_level level, const mv_move *move, bool moves_twice) {
    const mv_node_shape *node = mv_node_of_rank(haul->sender);
    double fill = (double)MV_MAX(move->footprint, move->bytes) / node->cache_for_a_rank;
    double per_byte = MEMORY_BYTES_OF_A_COPY * fill * fill / (1 + fill * fill);
    bool leaves_cache =
        level == MV_OTHER_SOCKET || (level == MV_SAME_SOCKET && node->cores_per_cache < node->cores_per_socket);
    int sharers = node->ranks > node->cores ? node->ranks : MV_MIN(node->ranks, node->cores_per_socket);
    double bytes = (double)move->bytes * (moves_twice ? 2 : 1), load = per_byte * bytes;
    double room = haul->seconds * node->memory_bandwidth / node->sockets; /* for a message that is alone */
    if (moves_twice && leaves_cache)                                      /* which its own time already has in it */
        load = MV_MAX(load, MV_MIN(MEMORY_BYTES_BETWEEN_CACHES * bytes, room));
    haul->memory_bytes = load * sharers < room ? 0 : load;
}

static void price_by_level(mv_price *price, mv_level level, const mv_move *move) {
    const mv_ping_pong *measured = mv_ping_pong_of(level);
    double bytes = (double)move->bytes;
    bool copied = is_copied(move), is_inside = level != MV_OTHER_NODE;
    price->haul.is_fragment = move->bytes <= MV_FRAGMENT_BYTES;
    price->haul.is_measured = measured && !is_inside;
    price->haul.takes_route = !is_inside || (!measured && !mv_node_of_rank(price->haul.sender)->is_described);
    price->holds_sender |= !copied && !has_given_overheads(level);
    if (measured && measured->is_flight)
        price_flight(price, measured);
    else if (is_inside && copied)
        price_copied_in_node(price, level, move);
    else if (is_inside)
        price_direct_in_node(price, level, move);
    else if (measured)
        price_as_measured(price, measured, bytes, copied);
    else
        price_between_nodes(price, bytes, copied);
    price->before += move->is_fresh && !has_given_overheads(level) ? TURN_OF_ROUND : 0;
    if (is_inside)
        load_memory(&price->haul, level, move, (copied || move->is_fresh) && !has_given_overheads(level));
    else if (move->is_mutual)
        price->haul.bytes *= 1 + CROSS_TRAFFIC;
}

void mv_price_shipment(const mv_shipment *shipment, mv_price *price) {
    const int *host_of = mv_world.setup.host_of;
    mv_level level = mv_level_between(shipment->sender, shipment->receiver);
    double bytes = (double)shipment->move.bytes + MV_ENVELOPE_BYTES;
    int source = host_of[shipment->sender], destination = host_of[shipment->receiver];
    price->leaves_at_once = mv_leaves_at_once(shipment->move.bytes, shipment->mode);
    price->holds_sender = !mv_is_eager(shipment->move.bytes, shipment->mode);
    price->before = price->after = price->receiving = 0;
    price->haul =
        (mv_haul){source, destination, shipment->sender, shipment->receiver, bytes, .trips = 1, .takes_route = true};
    if (has_given_overheads(level)) {
        price->before = mv_overhead_of_sending(shipment);
        price->receiving = mv_overhead_of_receiving(shipment->move.bytes, shipment->mode);
    }
    if (!mv_follows_smpi())
        price_by_level(price, level, &shipment->move);
}

double mv_price_of_receiving(const mv_message *message) {
    mv_level level = mv_level_between(message->sender->id, message->inbox->owner->id);
    double bytes = (double)message->bytes;
    if (has_given_overheads(level))
        return mv_overhead_of_receiving(message->bytes, message->mode);
    return level == MV_OTHER_NODE ? at_one_end(mv_ping_pong_of(level), bytes) : copied_in_node(level, bytes) / 2;
}

/* Memory limits a reduction, unless the core is too slow for an operation on each double. */
double mv_price_of_work(int rank, const mv_move *move) {
    double bytes = (double)move->bytes, uncached = part_beyond(WHOLE_CACHE, (double)move->footprint);
    if (mv_follows_smpi())
        return 0;
    if (move->kind == MV_MOVE_COPY)
        return move->member * PIECE_OF_COPY + bytes * MV_MAX(1 / CACHED_COPY, uncached / UNCACHED_COPY);
    double per_byte = MV_MAX(1 / CACHED_REDUCTION, uncached / UNCACHED_REDUCTION);
    return bytes * MV_MAX(per_byte, 1 / (sizeof(double) * mv_node_of_rank(rank)->speed));
}
