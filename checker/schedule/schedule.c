#include "checker/schedule/schedule.h"

#include "runtime/job.h"

#include <stdlib.h>
#include <string.h>

static struct {
    mv_map lines[MV_LINE_KINDS]; /* by rank and number; for those of which a rank has one, by rank */
    mv_list left;                /* the lines that a standstill has yet to carry out */
    mv_list turns;
    int processes;
    bool followed, steers, given_up;
} schedule;

void mv_schedule_add(mv_line *line) {
    bool by_rank = line->kind == MV_LINE_POLLS || line->kind == MV_LINE_WHOLE || line->kind == MV_LINE_DIE;
    mv_map_put(&schedule.lines[line->kind], mv_pair_key(line->rank, by_rank ? 0 : line->number), line);
    if (line->kind == MV_LINE_SPAWN)
        schedule.processes = MV_MAX(schedule.processes, line->values.items[0] + line->values.items[1]);
    if (line->kind < MV_LINE_WHOLE || line->kind == MV_LINE_TURN)
        mv_list_append(line->kind == MV_LINE_TURN ? &schedule.turns : &schedule.left, &line->in_order);
}

static int read_number(char **rest) {
    int number = (int)strtol(*rest, rest, 10);
    return **rest == '.' ? mv_thread_name(number, (int)strtol(*rest + 1, rest, 10)) : number;
}

/* The launcher has checked the form of each line. */
static void load_line(const char *text) {
    mv_line *loaded = MV_NEW(mv_line);
    char *rest = (char *)text + strcspn(text, " ");
    loaded->kind = mv_line_kind_of(text);
    loaded->rank = read_number(&rest);
    loaded->number = read_number(&rest);
    while (*rest)
        MV_PUSH(loaded->values, read_number(&rest));
    mv_schedule_add(loaded);
}

void mv_schedule_load(void) {
    for (mv_field field = {0}; mv_job_next("choice", &field);)
        load_line(field.value);
    schedule.followed = true;
}

void mv_schedule_begin_steering(void) {
    schedule.followed = schedule.steers = true;
}

bool mv_schedule_steers(void) {
    return schedule.steers && mv_schedule_is_followed();
}

void mv_schedule_drop(void) {
    schedule = (typeof(schedule)){0};
}

const mv_line *mv_schedule_line(mv_line_kind kind, int rank, int number) {
    return mv_map_get(&schedule.lines[kind], mv_pair_key(rank, number));
}

int mv_schedule_processes(void) {
    return schedule.processes;
}

mv_list *mv_schedule_lines_left(void) {
    return &schedule.left;
}

const mv_list *mv_schedule_turns(void) {
    return &schedule.turns;
}

bool mv_schedule_is_followed(void) {
    return schedule.followed && schedule.left.first;
}

bool mv_schedule_was_given_up(void) {
    return schedule.given_up;
}

bool mv_schedule_says_unbuffered(const mv_op_record *op) {
    return mv_schedule_line(MV_LINE_UNBUFFERED, MV_NAME_IN(op), op->number) != NULL;
}

/* A loop that polls comes to the same call again and again, under ever higher numbers. */
bool mv_schedule_says_whole(int rank, int number) {
    const mv_line *first = mv_schedule_line(MV_LINE_WHOLE, rank, 0);
    return first && number >= first->number && !schedule.given_up;
}

bool mv_schedule_decides_call(int rank, int number) {
    return mv_schedule_is_followed() &&
           (mv_schedule_line(MV_LINE_WAIT, rank, number) || mv_schedule_line(MV_LINE_PROBE, rank, number) ||
            mv_schedule_line(MV_LINE_NOTICE, rank, number));
}

bool mv_schedule_says_miss(int rank, int number) {
    const mv_line *limit = mv_schedule_line(MV_LINE_POLLS, rank, 0);
    return limit && number < limit->number && !schedule.given_up && !mv_schedule_decides_call(rank, number);
}

bool mv_schedule_says_abandoned(const mv_op_record *op) {
    return !schedule.given_up && mv_schedule_line(MV_LINE_ABANDON, MV_NAME_IN(op), op->number);
}

bool mv_schedule_says_transfer_fails(const mv_op_record *send, bool *with_send) {
    const mv_line *failure = mv_schedule_line(MV_LINE_TRANSFER, MV_NAME_IN(send), send->number);
    *with_send = failure && failure->values.items[0];
    return failure != NULL;
}

bool mv_schedule_says_lost(const mv_op_record *send) {
    return mv_schedule_line(MV_LINE_LOSE, MV_NAME_IN(send), send->number) != NULL;
}

bool mv_schedule_has_victim(int rank) {
    return schedule.lines[MV_LINE_DIE].count <= MV_MOST_VICTIMS && mv_schedule_line(MV_LINE_DIE, rank, 0);
}

bool mv_schedule_says_die(int rank) {
    const mv_line *death = mv_schedule_line(MV_LINE_DIE, rank, 0);
    const mv_thread *thread = &mv_run.threads[rank];
    return thread->calls >= death->number && thread->ops >= death->values.items[0] &&
           thread->deeds >= death->values.items[1];
}

bool mv_schedule_says_other(int rank) {
    return mv_schedule_line(MV_LINE_OTHER, rank, mv_run.threads[rank].calls) != NULL;
}

bool mv_schedule_says_delay(int rank) {
    return mv_schedule_line(MV_LINE_DELAY, rank, mv_run.threads[rank].ops) != NULL;
}

static bool is_to_be_cancelled(const mv_op_record *op) {
    const mv_line *cancel = mv_schedule_line(MV_LINE_CANCEL, MV_NAME_IN(op), op->number);
    return cancel && cancel->values.items[0];
}

bool mv_schedule_decides_match(const mv_op_record *receive, const mv_op_record *send) {
    return mv_schedule_is_followed() && (is_to_be_cancelled(receive) || is_to_be_cancelled(send));
}

void mv_schedule_give_up(void) {
    schedule.given_up |= schedule.left.first != NULL;
    schedule.left = (mv_list){0};
}
