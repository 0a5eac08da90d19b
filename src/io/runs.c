#include "io/runs.h"

void mv_runs_add(mv_runs *runs, int64_t start, int64_t length) {
    bool is_first = runs->combs.count == 0;
    mv_comb *last = is_first ? NULL : &runs->combs.items[runs->combs.count - 1];
    runs->goes_back |= start < runs->high;
    runs->low = is_first ? start : MV_MIN(runs->low, start);
    runs->high = MV_MAX(runs->high, start + length);
    int64_t gap = is_first ? -1 : start - mv_comb_end(last);
    if (gap > 0 && length == last->length && (last->count == 1 || gap + length == last->stride)) {
        last->stride = gap + length;
        last->count++;
    } else {
        MV_PUSH(runs->combs, (mv_comb){start, length, 0, 1});
    }
}

/* The first of its runs that ends after that byte; it may lack that one. */
static int64_t run_reaching(const mv_comb *comb, int64_t byte) {
    int64_t past = byte - (comb->start + comb->length);
    return past < 0 ? 0 : comb->count == 1 ? 1 : past / comb->stride + 1;
}

static int64_t first_between(const mv_comb *comb, int64_t from, int64_t to) {
    int64_t run = run_reaching(comb, from);
    int64_t first = run < comb->count ? MV_MAX(from, comb->start + run * comb->stride) : to;
    return first < to ? first : MV_NO_BYTE;
}

/* With one stride, all runs but those at the ends lie alike to the other comb. */
int64_t mv_combs_meet(const mv_comb *a, const mv_comb *b) {
    enum { RUNS_OF_ANY_KIND = 3 };
    if (a->count > 1 && (b->count == 1 || b->stride > a->stride))
        return mv_combs_meet(b, a);
    int64_t first = run_reaching(a, b->start), end = mv_comb_end(b);
    int64_t last = a->stride == b->stride ? MV_MIN(a->count, first + RUNS_OF_ANY_KIND) : a->count;
    for (int64_t run = first; run < last && a->start + run * a->stride < end; run++) {
        int64_t from = a->start + run * a->stride, found = first_between(b, from, from + a->length);
        if (found != MV_NO_BYTE)
            return found;
    }
    return MV_NO_BYTE;
}

bool mv_runs_meet(const mv_runs *a, const mv_runs *b) {
    if (a->goes_back || b->goes_back)
        return a->low < b->high && b->low < a->high;
    for (int i = 0, k = 0; i < a->combs.count && k < b->combs.count;) {
        if (mv_combs_meet(&a->combs.items[i], &b->combs.items[k]) != MV_NO_BYTE)
            return true;
        ++*(mv_comb_end(&a->combs.items[i]) < mv_comb_end(&b->combs.items[k]) ? &i : &k);
    }
    return false;
}
