/* The program's memory is only ever copied, so that a bad buffer crashes its rank, as it would in a send. */
#include "io/sieve.h"

#include <string.h>

enum { WINDOW = 256 << 10, WIDEST_GAP = 4096 };

typedef struct cursor {
    const mv_comb *comb, *end;
    int64_t run, within;
} cursor;

/* The range of the file that one system call covers, and how much of the access lies in it. */
typedef struct window {
    int64_t from, to, payload;
    bool has_gaps;
} window;

static cursor start_of(const mv_runs *runs) {
    return (cursor){runs->combs.items, .end = runs->combs.items + runs->combs.count};
}

static int64_t byte_at(const cursor *at) {
    return at->comb->start + at->run * at->comb->stride + at->within;
}

/* Within one run. Says how far it has moved. */
static int64_t advance(cursor *at, int64_t most) {
    int64_t step = MV_MIN(most, at->comb->length - at->within);
    at->within += step;
    if (at->within == at->comb->length) {
        at->within = 0;
        at->run++;
    }
    if (at->run == at->comb->count) {
        at->run = 0;
        at->comb++;
    }
    return step;
}

static window window_from(cursor at, int64_t widest_gap) {
    window next = {.from = byte_at(&at), .to = byte_at(&at)};
    while (at.comb < at.end) {
        int64_t start = byte_at(&at);
        if (start < next.from || start - next.to > widest_gap || start - next.from >= WINDOW)
            break;
        int64_t length = advance(&at, WINDOW - (start - next.from));
        next.has_gaps |= start > next.to;
        next.to = MV_MAX(next.to, start + length);
        next.payload += length;
    }
    return next;
}

static char *buffer_for(const mv_runs *runs) {
    return mv_alloc((size_t)MV_MIN(runs->high - runs->low, (int64_t)WINDOW));
}

static long read_window(mv_open_file *file, cursor *at, window part, char *buffer, char *bytes) {
    long got = mv_common_file_read(file, buffer, part.to - part.from, part.from), copied = 0;
    for (bool is_short = got < 0; !is_short && copied < part.payload;) {
        int64_t start = byte_at(at) - part.from, length = advance(at, part.payload - copied);
        is_short = start + length > got;
        length = is_short ? MV_MAX(got - start, 0) : length;
        memcpy(bytes + copied, buffer + start, (size_t)length);
        copied += length;
    }
    return got < 0 ? got : copied;
}

long mv_read_runs(mv_open_file *file, const mv_runs *runs, char *bytes) {
    if (runs->combs.count == 0)
        return 0;
    char *buffer = buffer_for(runs);
    long total = 0;
    for (cursor at = start_of(runs); at.comb < at.end;) {
        window part = window_from(at, WIDEST_GAP);
        long copied = read_window(file, &at, part, buffer, bytes + total);
        total = copied < 0 ? copied : total + copied;
        if (copied < part.payload)
            break;
    }
    mv_free(buffer);
    return total;
}

/* No other rank runs between the read and the write. */
static long write_window(mv_open_file *file, cursor *at, window part, char *buffer, const char *bytes) {
    long size = part.to - part.from, got = part.has_gaps ? mv_common_file_read(file, buffer, size, part.from) : size;
    if (got < 0)
        return got;
    memset(buffer + got, 0, (size_t)(size - got));
    for (int64_t copied = 0, length; copied < part.payload; copied += length) {
        int64_t start = byte_at(at) - part.from;
        length = advance(at, part.payload - copied);
        memcpy(buffer + start, bytes + copied, (size_t)length);
    }
    return mv_common_file_write(file, buffer, size, part.from);
}

long mv_write_runs(mv_open_file *file, const mv_runs *runs, const char *bytes) {
    if (runs->combs.count == 0)
        return 0;
    char *buffer = buffer_for(runs);
    long total = 0;
    int64_t widest_gap = mv_common_file_is_readable(file) ? WIDEST_GAP : 0;
    for (cursor at = start_of(runs); at.comb < at.end && total >= 0;) {
        window part = window_from(at, widest_gap);
        long result = write_window(file, &at, part, buffer, bytes + total);
        total = result < 0 ? result : total + part.payload;
    }
    mv_free(buffer);
    return total;
}
