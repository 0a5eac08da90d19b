#include "checker/threads/turns.h"

#include "checker/explore/choices.h"
#include "checker/report/suspicion.h"
#include "checker/schedule/schedule.h"
#include "checker/settings.h"
#include "checker/state.h"
#include "checker/strategy/strategies.h"

enum { ODDS_OF_LATE_THREADS = 4, FACTOR_BETWEEN_REPLAYS = 16 };

static const mv_line *line_at(const mv_link *link) {
    return MV_CONTAINER(link, mv_line, in_order);
}

static const mv_link *next_line_of(int rank, const mv_link *link) {
    while (link && (line_at(link)->rank < 0 ? ~line_at(link)->rank / MV_MOST_THREADS : line_at(link)->rank) != rank)
        link = link->next;
    return link;
}

mv_thread_team *mv_thread_team_new(void) {
    mv_thread_team *team = MV_NEW(mv_thread_team);
    mv_decision made = mv_choose((mv_choice){MV_CHOICE_INJECTION, 1, ODDS_OF_LATE_THREADS, .signature = mv_run.shape});
    team->node = made.node;
    team->are_late = made.branch || mv_schedule_line(MV_LINE_LATE, 0, 0);
    team->line = team->are_late || mv_schedule_line(MV_LINE_ALTERNATE, 0, 0)
                     ? NULL
                     : next_line_of(mv_self->id, mv_schedule_turns()->first);
    team->is_running = true;
    return team;
}

void mv_begin_turn(mv_thread *thread) {
    mv_interleaver *self = thread->interleaver;
    mv_first_of_team(thread)->current = thread;
    mv_rank_thread_select(self->thread);
    self->resumptions++;
    self->team->resumptions++;
    self->team->is_running = true;
}

void mv_end_turn(mv_thread *thread) {
    mv_interleaver *self = thread->interleaver;
    mv_thread_team *team = self->team;
    int until = thread->own_points + mv_first_of_team(thread)->ended;
    int last = team->turns.count - 1;
    team->is_running = false;
    if (last >= 0 && team->turns.items[last].thread == thread)
        team->turns.items[last].until = until;
    else if (until > self->points_on_record)
        MV_PUSH(team->turns, (mv_turn){thread, self->points_on_record, until});
    self->points_on_record = until;
}

void mv_pause_thread(mv_pause_kind kind) {
    mv_interleaver *self = mv_own_thread()->interleaver;
    for (self->pause = kind; self->pause != MV_NOT_PAUSED;)
        mv_host_yield();
}

void mv_unpause_thread(mv_thread *thread) {
    thread->interleaver->pause = MV_NOT_PAUSED;
    mv_make_thread_runnable(thread);
}

static bool has_turn(const mv_thread *thread) {
    const mv_link *line = thread->interleaver->team->line;
    return !line || line_at(line)->rank == mv_name_of_thread(thread);
}

static void hand_turn_on(mv_thread *first) {
    for (mv_thread *each = first; each; each = each->sibling)
        if (each->interleaver->pause == MV_OUT_OF_TURN && has_turn(each))
            mv_unpause_thread(each);
}

void mv_await_turn(void) {
    while (!has_turn(mv_own_thread()))
        mv_pause_thread(MV_OUT_OF_TURN);
}

void mv_pass_point(void) {
    mv_thread *self = mv_own_thread();
    mv_thread_team *team = self->interleaver->team;
    self->own_points++;
    if (!team->line)
        return;
    while (team->line && has_turn(self) && line_at(team->line)->number <= self->own_points)
        team->line = next_line_of(mv_self->id, team->line->next);
    hand_turn_on(mv_first_of_team(self));
    if (!mv_thread_self()->has_ended)
        mv_await_turn();
}

bool mv_follows_turns(void) {
    return mv_own_thread()->interleaver->team->line != NULL;
}

void mv_let_team_run(void) {
    mv_thread *self = mv_own_thread(), *other = mv_first_of_team(self);
    while (other && !other->runnable)
        other = other->sibling;
    if (!other || mv_follows_turns())
        return;
    mv_make_thread_runnable(self);
    mv_host_yield();
}

void mv_hold_if_late(void) {
    if (mv_own_thread()->name && mv_own_thread()->interleaver->team->are_late)
        mv_pause_thread(MV_HELD_LATE);
}

static bool release_those_at_locks(void) {
    bool has_any = false;
    MV_EACH_THREAD (thread) {
        if (thread->interleaver && thread->interleaver->pause == MV_AT_LOCK) {
            mv_unpause_thread(thread);
            has_any = true;
        }
    }
    return has_any;
}

bool mv_release_late_thread(void) {
    for (int i = mv_run.further_threads.count - 1; i >= 0; i--) {
        if (mv_run.further_threads.items[i]->interleaver->pause == MV_HELD_LATE) {
            mv_unpause_thread(mv_run.further_threads.items[i]);
            return true;
        }
    }
    return mv_settings.replays && release_those_at_locks();
}

bool mv_give_up_turns(void) {
    for (int rank = 0; mv_settings.replays && rank < mv_world.setup.size; rank++) {
        mv_thread *first = &mv_run.threads[rank];
        if (first->interleaver && first->interleaver->team->line) {
            first->interleaver->team->line = NULL;
            hand_turn_on(first);
            return true;
        }
    }
    return false;
}

void mv_suspect_late_threads(void) {
    if (mv_run.further_threads.count > 0 && !mv_choices_starved() &&
        mv_is_power_of(++mv_search->with_threads, FACTOR_BETWEEN_REPLAYS))
        mv_suspect(MV_ASSERTION, MV_LINE_LATE, 0);
}
