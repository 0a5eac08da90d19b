#include "cli/ledger.h"

#include "cli/diagnostics.h"
#include "wire/wire.h"

mv_ledger *mv_ledger_new(guint ranks, long failed_ranks) {
    mv_position root = {.ranks = (int)ranks, .most_victims = mv_most_victims(failed_ranks, (int)ranks)};
    mv_ledger *ledger = g_new0(mv_ledger, 1);
    ledger->next = g_malloc0(mv_position_bytes(&root));
    *ledger->next = root;
    ledger->journal = g_string_new(NULL);
    ledger->outcomes = g_ptr_array_new();
    ledger->outcomes_in_order = g_ptr_array_new();
    ledger->outcome_of_digest = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    ledger->said = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    return ledger;
}

void mv_ledger_count_outcome(mv_ledger *ledger, GPtrArray *printed, long executions, bool sampled) {
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA1);
    for (guint rank = 0; rank < printed->len; rank++) {
        gsize length;
        const guchar *bytes = g_bytes_get_data(printed->pdata[rank], &length);
        g_checksum_update(sum, (const guchar *)&length, sizeof length);
        g_checksum_update(sum, bytes, (gssize)length);
    }
    mv_outcome *outcome = g_hash_table_lookup(ledger->outcome_of_digest, g_checksum_get_string(sum));
    if (!outcome) {
        outcome = g_new0(mv_outcome, 1);
        outcome->printed = g_ptr_array_ref(printed);
        g_hash_table_insert(ledger->outcome_of_digest, g_strdup(g_checksum_get_string(sum)), outcome);
        g_ptr_array_add(ledger->outcomes, outcome);
    }
    if (!sampled && outcome->executions == outcome->sampled)
        g_ptr_array_add(ledger->outcomes_in_order, outcome);
    outcome->executions += executions;
    outcome->sampled += sampled ? executions : 0;
}

void mv_ledger_forget_outcomes(mv_ledger *ledger) {
    g_hash_table_remove_all(ledger->outcome_of_digest);
    g_ptr_array_set_size(ledger->outcomes, 0);
    g_ptr_array_set_size(ledger->outcomes_in_order, 0);
}

static bool is_news(mv_ledger *ledger, const char *start, const char *end) {
    return g_hash_table_add(ledger->said, g_bytes_new(start, (gsize)(end - start)));
}

void mv_ledger_hear(mv_ledger *ledger, GBytes *replies, bool sampled) {
    gsize length, coverage_start = 0;
    const char *cursor = g_bytes_get_data(replies, &length), *end = cursor + length;
    g_autoptr(GPtrArray) printed = NULL;
    GString *journal = ledger->journal;
    for (mv_field field; mv_wire_next(&cursor, end, &field) && !mv_field_is(&field, "position");) {
        if (mv_field_is(&field, "printed")) {
            printed = printed ? printed : g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
            g_ptr_array_add(printed, g_bytes_new(field.value, field.length));
        } else if (mv_field_is(&field, "outcome") && printed) {
            mv_ledger_count_outcome(ledger, printed, 1, sampled);
            g_ptr_array_unref(g_steal_pointer(&printed));
        } else if (mv_field_is(&field, "warning")) {
            if (is_news(ledger, field.key, cursor))
                mv_warn("%s", field.value);
        } else if (!mv_field_is(&field, "started")) {
            if (mv_field_is(&field, "covered-result") || mv_field_is(&field, "covered-status"))
                coverage_start = journal->len;
            g_string_append_len(journal, field.key, cursor - field.key);
            if (mv_field_is(&field, "covered-at") &&
                !is_news(ledger, journal->str + coverage_start, journal->str + journal->len))
                g_string_truncate(journal, coverage_start);
        }
    }
}

void mv_ledger_add_yield(mv_ledger *ledger, const mv_yield *yield, bool sampled) {
    mv_totals *totals = &ledger->totals;
    *(sampled ? &ledger->sampled : &totals->executions) += yield->totals.executions;
    totals->bounds |= yield->totals.bounds;
    totals->injected |= yield->totals.injected;
    totals->most_sends = MAX(totals->most_sends, yield->totals.most_sends);
    if (yield->totals.fraction > 0)
        totals->fraction = yield->totals.fraction;
    if (yield->seen.count > ledger->seen.count)
        ledger->seen = yield->seen;
}
