/* Each rank walks through the moves of its plan until a fence holds it. Transfers start in the order of time, and their
 * ends are known at once, from sim/predict/links.h; the last end that a fence waits for sets its rank's alarm. */
#include "sim/predict/estimate.h"

#include "sim/agenda.h"
#include "sim/costs.h"
#include "sim/predict/links.h"
#include "wire/envelope.h"

enum { MOST_MOVES = 1 << 21, MOST_MOVES_A_RANK = 12 };

/* A send, a receive or a fence of one rank. */
typedef struct move {
    mv_move_kind kind;
    int rank, peer;
    int partner; /* the other end; until that is known, the next of its kind between the same ranks, or -1 */
    MPI_Count bytes;
    bool is_posted, has_landed;
    mv_alarm start; /* of a send's transfer; its time is that of posting until the alarm is set, and later of the end */
} move;

typedef struct walker {
    int next, end; /* moves */
    int open;      /* transfers whose end is not known */
    double clock;  /* what its processor is busy until */
    double until;  /* the latest end that is known */
    double owed;   /* for receives, once they have landed */
    bool is_blocked;
    mv_alarm wake;
} walker;

static struct {
    MV_ARRAY(move) moves;
    MV_ARRAY(mv_crossing) batch;
    walker *walkers;
    mv_agenda wakes, starts;
    double finish;
} model;

static void add_move(void *rank, mv_move_kind kind, int member, MPI_Count bytes) {
    MV_PUSH(model.moves, (move){kind, ((const mv_rank *)rank)->id, member, -1, .bytes = bytes});
}

/* Returns how many there are. A member's number is its rank, on an intercommunicator too. */
static int add_moves_of(const mv_trial *trial, int rank) {
    int before = model.moves.count;
    mv_call call;
    mv_self = &mv_world.ranks[rank];
    mv_trial_prepare_call(trial, &call);
    mv_plan_give_moves(mv_trial_plan(trial, &call), add_move, mv_self);
    add_move(mv_self, MV_MOVE_FENCE, 0, 0);
    mv_self = NULL;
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

static void post(walker *rank, move *next) {
    move *other = &model.moves.items[next->partner], *send = next->kind == MV_MOVE_SEND ? next : other;
    bool is_eager = mv_is_eager(send->bytes);
    if (next == send)
        rank->clock += mv_cost_of_send(send->bytes);
    else
        rank->owed += mv_cost_of_receive(send->bytes);
    rank->open += next != send || !is_eager;
    next->is_posted = true;
    next->start.time = rank->clock;
    if (send->has_landed)
        close_transfer(rank, send->start.time);
    else if (is_eager ? next == send : other->is_posted)
        mv_agenda_set(&model.starts, &send->start, is_eager ? rank->clock : MV_MAX(rank->clock, other->start.time));
}

/* Receives are paid for as they land, so that only the last one adds to a wait that is long enough. */
static void pass_fence(walker *rank, const move *fence) {
    double last =
        fence->rank == fence[-1].rank && fence[-1].kind != MV_MOVE_FENCE ? mv_cost_of_receive(fence[-1].bytes) : 0;
    rank->clock = MV_MAX(rank->clock + rank->owed, rank->until + MV_MIN(rank->owed, last));
    rank->owed = 0;
}

static void walk(walker *rank) {
    for (rank->is_blocked = false; rank->next < rank->end; rank->next++) {
        move *next = &model.moves.items[rank->next];
        rank->is_blocked = next->kind == MV_MOVE_FENCE && rank->open > 0;
        if (rank->is_blocked)
            return;
        if (next->kind != MV_MOVE_FENCE)
            post(rank, next);
        else if (rank->next > 0)
            pass_fence(rank, next);
    }
    model.finish = MV_MAX(model.finish, rank->clock);
}

static void add_to_batch(move *transfer) {
    const int *host_of = mv_world.setup.host_of;
    bool sends = transfer->kind == MV_MOVE_SEND;
    MV_PUSH(model.batch, (mv_crossing){host_of[sends ? transfer->rank : transfer->peer],
                                       host_of[sends ? transfer->peer : transfer->rank],
                                       (double)transfer->bytes + MV_ENVELOPE_BYTES, .owner = transfer});
}

static void start_transfers(double now) {
    model.batch.count = 0;
    for (mv_alarm *due; (due = mv_agenda_first(&model.starts)) && due->time <= now * (1 + 1e-12);) {
        mv_agenda_cancel(&model.starts, due);
        add_to_batch(MV_CONTAINER(due, move, start));
    }
    mv_links_cross(model.batch.items, model.batch.count, now);
    for (const mv_crossing *each = model.batch.items; each < model.batch.items + model.batch.count; each++) {
        move *send = each->owner;
        send->has_landed = true;
        send->start.time = each->end;
        if (!mv_is_eager(send->bytes))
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
    double clock = 0;
    model.moves.count = model.batch.count = 0;
    add_moves_of(trial, rank);
    mv_links_begin();
    for (move *next = model.moves.items; next < model.moves.items + model.moves.count; next++) {
        if (next->kind != MV_MOVE_FENCE) {
            clock += next->kind == MV_MOVE_SEND ? mv_cost_of_send(next->bytes) : mv_cost_of_receive(next->bytes);
            add_to_batch(next);
            continue;
        }
        mv_links_cross(model.batch.items, model.batch.count, clock);
        for (; model.batch.count > 0; model.batch.count--) {
            const mv_crossing *crossing = &model.batch.items[model.batch.count - 1];
            const move *transfer = crossing->owner;
            model.finish = MV_MAX(model.finish, crossing->end);
            if (transfer->kind == MV_MOVE_RECEIVE || !mv_is_eager(transfer->bytes))
                clock = MV_MAX(clock, crossing->end);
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
    for (int rank = 0; rank < size && model.moves.count <= most; rank++) {
        int first = model.moves.count;
        model.walkers[rank] = (walker){.next = first, .end = first + add_moves_of(trial, rank)};
    }
    return model.moves.count <= most;
}

mv_estimate mv_estimate_trial(const mv_trial *trial) {
    if (!model.walkers)
        model.walkers = MV_NEW_ARRAY(walker, mv_world.setup.size);
    mv_estimate estimate = {.is_lower_bound = !add_all_moves(trial)};
    model.finish = 0;
    mv_links_begin();
    if (estimate.is_lower_bound)
        follow_alone(trial, 0);
    else
        follow_all();
    estimate.seconds = model.finish;
    for (int rank = 0; rank < mv_world.setup.size; rank++)
        estimate.mean_seconds +=
            (estimate.is_lower_bound ? model.finish : model.walkers[rank].clock) / mv_world.setup.size;
    estimate.link = mv_links_busiest(&estimate.link_seconds);
    return estimate;
}
