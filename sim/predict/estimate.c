/* Each rank walks through the moves of its plan until a fence holds it. Transfers start in the order of time, and their
 * ends are known at once, from sim/predict/links.h; the last end that a fence waits for sets its rank's alarm. */
#include "sim/predict/estimate.h"

#include "base/text.h"
#include "sim/agenda.h"
#include "sim/nodes.h"
#include "sim/predict/links.h"
#include "sim/prices.h"

enum { MOST_MOVES = 1 << 21, MOST_MOVES_A_RANK = 12, MOST_MOVES_OF_A_HOST = 1 << 18 };

/* A send, a receive or a fence of one rank, after any work of its own. */
typedef struct move {
    mv_move_kind kind;
    int rank, peer;
    int partner; /* the other end; until that is known, the next of its kind between the same ranks, or -1 */
    bool is_blocking, is_fresh, is_mutual;
    bool is_posted, has_landed;
    MPI_Count bytes;
    double work;
    mv_alarm start; /* of a send's transfer; its time is that of posting until the alarm is set, and later of the end */
} move;

typedef struct walker {
    int next, end; /* moves */
    int open;      /* transfers whose end is not known */
    double clock;  /* what its processor is busy until */
    double until;  /* the latest end that is known */
    double owed;   /* for receives, once they have landed */
    double last;   /* the latest of those */
    double worked;
    MPI_Count footprint;
    bool is_blocked;
    mv_alarm wake;
} walker;

static struct {
    MV_ARRAY(move) moves;
    MV_ARRAY(mv_crossing) batch;
    walker *walkers;
    mv_agenda wakes, starts;
    double work; /* for the next move that is added */
    double finish;
} model;

static void add_move(mv_rank *rank, const mv_move *next) {
    if (next->kind == MV_MOVE_COPY || next->kind == MV_MOVE_REDUCE) {
        model.work += mv_price_of_work(rank->id, next);
        return;
    }
    MV_PUSH(model.moves, (move){next->kind, rank->id, next->member, -1, next->is_blocking, next->is_fresh,
                                next->is_mutual, .bytes = next->bytes, .work = model.work});
    model.walkers[rank->id].footprint = MV_MAX(model.walkers[rank->id].footprint, next->footprint);
    model.work = 0;
}

/* A receive stands for a send that is not known. */
static mv_price price_of(const move *transfer) {
    bool sends = transfer->kind == MV_MOVE_SEND;
    mv_price price;
    mv_price_shipment(&(mv_shipment){sends ? transfer->rank : transfer->peer, sends ? transfer->peer : transfer->rank,
                                     MV_STANDARD,
                                     .move = {MV_MOVE_SEND, .bytes = transfer->bytes,
                                              .footprint = model.walkers[transfer->rank].footprint,
                                              .is_blocking = transfer->is_blocking, .is_fresh = transfer->is_fresh,
                                              .is_mutual = transfer->is_mutual}},
                      &price);
    return price;
}

/* Returns how many there are. A member's number is its rank, on an intercommunicator too. */
static int add_moves_of(const mv_trial *trial, int rank) {
    int before = model.moves.count;
    mv_call call;
    model.walkers[rank] = (walker){.next = before};
    mv_self = &mv_world.ranks[rank];
    mv_trial_prepare_call(trial, &call);
    mv_plan_give_moves(mv_trial_plan(trial, &call), add_move);
    add_move(mv_self, &(mv_move){.kind = MV_MOVE_FENCE});
    mv_self = NULL;
    model.walkers[rank].end = model.moves.count;
    return model.moves.count - before;
}

/* Between two ranks, the n-th send meets the n-th receive. */
static void pair_moves(void) {
    mv_map first_send = {0};
    move *moves = model.moves.items;
    for (move *send = moves + model.moves.count; send-- > moves;) {
        if (send->kind != MV_MOVE_SEND)
            continue;
        const move *next = mv_map_get(&first_send, mv_pair_key(send->rank, send->peer));
        send->partner = next ? (int)(next - moves) : -1;
        mv_map_put(&first_send, mv_pair_key(send->rank, send->peer), send);
    }
    for (move *receive = moves; receive < moves + model.moves.count; receive++) {
        move *send = receive->kind == MV_MOVE_RECEIVE
                         ? mv_map_get(&first_send, mv_pair_key(receive->peer, receive->rank))
                         : NULL;
        if (!send)
            continue;
        if (send->partner >= 0)
            mv_map_put(&first_send, mv_pair_key(send->rank, send->peer), &moves[send->partner]);
        send->partner = (int)(receive - moves);
        receive->partner = (int)(send - moves);
    }
    mv_map_clear(&first_send);
}

static void close_transfer(walker *rank, double end) {
    rank->until = MV_MAX(rank->until, end);
    if (--rank->open == 0 && rank->is_blocked)
        mv_agenda_set(&model.wakes, &rank->wake, MV_MAX(rank->until, rank->clock));
}

static void spend(walker *rank, double seconds) {
    rank->clock += seconds;
    rank->worked += seconds;
}

static void post(walker *rank, move *next) {
    move *other = &model.moves.items[next->partner], *send = next->kind == MV_MOVE_SEND ? next : other;
    mv_price price = price_of(send);
    bool is_eager = mv_is_eager(send->bytes, MV_STANDARD);
    next->start.time = rank->clock + (next == send ? price.before : 0);
    if (next == send) {
        spend(rank, price.before + price.after);
    } else {
        rank->owed += price.receiving;
        rank->last = price.receiving;
    }
    rank->open += next != send || price.holds_sender;
    next->is_posted = true;
    if (send->has_landed)
        close_transfer(rank, send->start.time);
    else if (is_eager ? next == send : other->is_posted)
        mv_agenda_set(&model.starts, &send->start, MV_MAX(next->start.time, is_eager ? 0 : other->start.time));
}

/* Receives are paid for as they land, so that only the last one adds to a wait that is long enough. */
static void pass_fence(walker *rank) {
    spend(rank, rank->owed);
    rank->clock = MV_MAX(rank->clock, rank->until + rank->last);
    rank->owed = rank->last = 0;
}

static void walk(walker *rank) {
    for (rank->is_blocked = false; rank->next < rank->end; rank->next++) {
        move *next = &model.moves.items[rank->next];
        spend(rank, next->work);
        next->work = 0;
        rank->is_blocked = next->kind == MV_MOVE_FENCE && rank->open > 0;
        if (rank->is_blocked)
            return;
        if (next->kind == MV_MOVE_FENCE)
            pass_fence(rank);
        else
            post(rank, next);
    }
    model.finish = MV_MAX(model.finish, rank->clock);
}

static void start_transfers(double now) {
    model.batch.count = 0;
    for (mv_alarm *due; (due = mv_agenda_first(&model.starts)) && due->time <= now * (1 + 1e-12);) {
        move *send = MV_CONTAINER(due, move, start);
        mv_agenda_cancel(&model.starts, due);
        mv_price price = price_of(send);
        MV_PUSH(model.batch, (mv_crossing){price.haul, .owner = send, .holds_owner = price.holds_sender});
    }
    mv_links_cross(model.batch.items, model.batch.count, now);
    for (const mv_crossing *each = model.batch.items; each < model.batch.items + model.batch.count; each++) {
        move *send = each->owner;
        send->has_landed = true;
        send->start.time = each->end;
        if (each->holds_owner)
            close_transfer(&model.walkers[send->rank], each->end);
        if (model.moves.items[send->partner].is_posted)
            close_transfer(&model.walkers[send->peer], each->end);
    }
}

static void follow_all(void) {
    pair_moves();
    for (int rank = 0; rank < mv_world.setup.size; rank++)
        walk(&model.walkers[rank]);
    for (;;) {
        mv_alarm *wake = mv_agenda_first(&model.wakes), *start = mv_agenda_first(&model.starts);
        if (wake && (!start || wake->time <= start->time * (1 + 1e-12))) {
            mv_agenda_cancel(&model.wakes, wake);
            walk(MV_CONTAINER(wake, walker, wake));
        } else if (start) {
            start_transfers(start->time);
        } else {
            return;
        }
    }
}

/* Each round between two fences takes as long as the rank's own messages do on idle links. */
static void follow_alone(const mv_trial *trial, int rank) {
    walker *own = &model.walkers[rank];
    double start = 0;
    model.moves.count = model.batch.count = 0;
    add_moves_of(trial, rank);
    for (move *next = model.moves.items; next < model.moves.items + model.moves.count; next++) {
        spend(own, next->work);
        if (next->kind != MV_MOVE_FENCE) {
            mv_price price = price_of(next);
            bool sends = next->kind == MV_MOVE_SEND;
            start = model.batch.count ? start : own->clock + price.before;
            spend(own, sends ? price.before + price.after : price.receiving);
            MV_PUSH(model.batch, (mv_crossing){price.haul, .holds_owner = !sends || price.holds_sender});
            continue;
        }
        mv_links_cross(model.batch.items, model.batch.count, start);
        for (; model.batch.count > 0; model.batch.count--) {
            const mv_crossing *crossing = &model.batch.items[model.batch.count - 1];
            model.finish = MV_MAX(model.finish, crossing->end);
            own->clock = MV_MAX(own->clock, crossing->holds_owner ? crossing->end : 0);
        }
    }
    model.finish = MV_MAX(model.finish, own->clock);
}

/* Loads the links and the memory of rank 0's host with the messages of all its ranks, or of a sample of them. */
static void load_first_host(const mv_trial *trial) {
    const int *host_of = mv_world.setup.host_of;
    int ranks = mv_node_of_rank(0)->ranks, seen = 0;
    int stride = (int)MV_MIN(1 + (long)model.moves.count * ranks / MOST_MOVES_OF_A_HOST, ranks);
    int samples = (ranks + stride - 1) / stride;
    mv_links_begin();
    for (int rank = 0; rank < mv_world.setup.size; rank++) {
        if (host_of[rank] != host_of[0] || seen++ % stride != 0)
            continue;
        model.moves.count = 0;
        add_moves_of(trial, rank);
        for (const move *next = model.moves.items; next < model.moves.items + model.moves.count; next++) {
            if (next->kind == MV_MOVE_FENCE || (next->kind == MV_MOVE_RECEIVE && host_of[next->peer] == host_of[0]))
                continue;
            mv_haul haul = price_of(next).haul;
            haul.pinning_seconds = haul.reading_seconds = 0;
            mv_links_load(&haul, (double)ranks / samples);
        }
    }
}

/* False if there are too many. */
static bool add_all_moves(const mv_trial *trial) {
    int size = mv_world.setup.size;
    long most = MV_MAX((long)MOST_MOVES, (long)MOST_MOVES_A_RANK * size);
    model.moves.count = 0;
    if ((long)MV_MIN(add_moves_of(trial, size - 1), add_moves_of(trial, size / 3)) * size > most)
        return false;
    model.moves.count = 0;
    for (int rank = 0; rank < size && model.moves.count <= most; rank++)
        add_moves_of(trial, rank);
    return model.moves.count <= most;
}

static void blame_processor(mv_estimate *estimate, int rank, double worked) {
    if (worked <= estimate->link_seconds)
        return;
    estimate->link = mv_format(MV_PROCESSOR_OF_RANK, rank);
    estimate->link_seconds = worked;
}

static mv_estimate bound_from_below(const mv_trial *trial) {
    follow_alone(trial, 0);
    walker first = model.walkers[0];
    mv_estimate estimate = {.mean_seconds = first.clock, .is_lower_bound = true, .has_bulk = mv_links_had_bulk()};
    if (mv_node_of_rank(0)->ranks > 1)
        load_first_host(trial);
    estimate.link = mv_links_busiest(&estimate.link_seconds);
    blame_processor(&estimate, 0, first.worked);
    estimate.seconds = MV_MAX(model.finish, estimate.link_seconds);
    return estimate;
}

mv_estimate mv_estimate_trial(const mv_trial *trial) {
    int size = mv_world.setup.size, busiest = 0;
    if (!model.walkers)
        model.walkers = MV_NEW_ARRAY(walker, size);
    model.finish = 0;
    mv_links_begin();
    if (!add_all_moves(trial))
        return bound_from_below(trial);
    follow_all();
    mv_estimate estimate = {.seconds = model.finish, .has_bulk = mv_links_had_bulk()};
    for (int rank = 0; rank < size; rank++) {
        estimate.mean_seconds += model.walkers[rank].clock / size;
        busiest = model.walkers[rank].worked > model.walkers[busiest].worked * (1 + 1e-9) ? rank : busiest;
    }
    estimate.link = mv_links_busiest(&estimate.link_seconds);
    blame_processor(&estimate, busiest, model.walkers[busiest].worked);
    return estimate;
}
