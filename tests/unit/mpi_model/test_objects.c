/* Handles, groups, datatypes, ops, statuses and error codes, with no driver. */
#include "base/alloc.h"
#include "mpi_model/elements.h"
#include "mpi_model/errors.h"
#include "mpi_model/group.h"
#include "mpi_model/op.h"
#include "mpi_model/operation.h"
#include "mpi_model/status.h"
#include "tests/unit/unit.h"

static void stale_and_foreign_handles_are_caught(void) {
    mv_handles handles = {0};
    mv_object kept = {0}, passing = {0};
    int kept_handle = mv_handles_add(&handles, MV_KIND_COMM, &kept);
    int stale = mv_handles_add(&handles, MV_KIND_REQUEST, &passing);
    for (int i = 0; i < 1000; i++) {
        mv_handles_remove(&handles, &passing);
        mv_handles_add(&handles, MV_KIND_REQUEST, &passing);
        CU_ASSERT_PTR_NULL(mv_handles_find(&handles, MV_KIND_REQUEST, stale));
    }
    CU_ASSERT_PTR_EQUAL(mv_handles_find(&handles, MV_KIND_COMM, kept_handle), &kept);
    CU_ASSERT_PTR_NULL(mv_handles_find(&handles, MV_KIND_GROUP, kept_handle));
    CU_ASSERT_EQUAL(handles.capacity, 8);
}

static void a_restored_handle_lives_beside_the_one_in_its_slot(void) {
    mv_handles handles = {0};
    mv_object old = {0}, passing = {0};
    int handle = mv_handles_add(&handles, MV_KIND_ERRHANDLER, &old);
    for (int i = 0; i < 20; i++) { /* `passing` comes to each of the 8 slots */
        mv_handles_remove(&handles, &old);
        CU_ASSERT_PTR_NULL(mv_handles_find(&handles, MV_KIND_ERRHANDLER, handle));
        int other = mv_handles_add(&handles, MV_KIND_REQUEST, &passing);
        mv_handles_restore(&handles, &old);
        CU_ASSERT_PTR_EQUAL(mv_handles_find(&handles, MV_KIND_REQUEST, other), &passing);
        mv_handles_remove(&handles, &passing);
        CU_ASSERT_PTR_EQUAL(mv_handles_find(&handles, MV_KIND_ERRHANDLER, handle), &old);
    }
    CU_ASSERT(handles.count == 1 && handles.capacity == 8);
}

static mv_group *group_of(int size, const int *processes) {
    return mv_group_new(mv_copy(processes, (size_t)size * sizeof(int)), size);
}

static void groups_keep_order_and_store_ranges_compactly(void) {
    mv_group *down = group_of(3, (int[]){7, 5, 3}), *mixed = group_of(3, (int[]){3, 7, 4});
    CU_ASSERT(!down->listed && mixed->listed);
    CU_ASSERT(mv_group_rank(down, 3) == 2 && mv_group_rank(down, 4) == MPI_UNDEFINED &&
              mv_group_rank(down, 9) == MPI_UNDEFINED);
    CU_ASSERT_EQUAL(mv_group_compare(mv_group_union(down, mixed), group_of(4, (int[]){7, 5, 3, 4})), MPI_IDENT);
    CU_ASSERT_EQUAL(mv_group_compare(mv_group_intersection(down, mixed), group_of(2, (int[]){3, 7})), MPI_SIMILAR);
    CU_ASSERT_EQUAL(mv_group_compare(mv_group_difference(mixed, down), group_of(1, (int[]){4})), MPI_IDENT);
    CU_ASSERT_EQUAL(mv_group_compare(down, mixed), MPI_UNEQUAL);
}

static mv_datatype *int_and_doubles(MPI_Count doubles) {
    return mv_datatype_new_struct(
        (mv_block[]){{1, 0, mv_datatype_builtin(MPI_INT)}, {doubles, 8, mv_datatype_builtin(MPI_DOUBLE)}}, 2);
}

/* With 2^40 records, anything that walked them would not finish. */
static void elements_are_counted_without_walking(void) {
    const MPI_Count records = (MPI_Count)1 << 40;
    mv_datatype *huge = mv_datatype_new(records, 48, &(mv_block){1, 0, int_and_doubles(2)}, 1);
    mv_signature prefix;
    CU_ASSERT(mv_signature_of_prefix(huge, (records - 1) * 20 + 12, &prefix));
    CU_ASSERT_EQUAL(prefix.elements, (records - 1) * 3 + 2);
    CU_ASSERT_FALSE(mv_signature_of_prefix(huge, records * 20 + 6, &prefix));
    CU_ASSERT_EQUAL(mv_bytes_of_elements(huge, 3 * records + 1), 20 * records + 4);
    CU_ASSERT_PTR_NULL(mv_datatype_new(records, 0, &(mv_block){1, 0, huge}, 1));
}

static void signatures_differ_at_the_first_odd_element(void) {
    mv_datatype *two = int_and_doubles(2), *three = int_and_doubles(3);
    CU_ASSERT_EQUAL(mv_first_mismatch(two, three, 20), -1);
    CU_ASSERT_EQUAL(mv_first_mismatch(two, three, 40), 3);
    CU_ASSERT_EQUAL(mv_first_mismatch(mv_datatype_builtin(MPI_2INT), mv_datatype_builtin(MPI_INT), 80), -1);
    CU_ASSERT_EQUAL(mv_first_mismatch(mv_datatype_builtin(MPI_INT), mv_datatype_builtin(MPI_UNSIGNED), 4), 0);
    CU_ASSERT_EQUAL(mv_first_mismatch(mv_datatype_builtin(MPI_PACKED), two, 20), -1);
}

static void reductions_wrap_and_break_ties_low(void) {
    int8_t sum[] = {100};
    mv_op_apply_builtin(MPI_SUM, MV_I8, (int8_t[]){100}, sum, 1);
    CU_ASSERT_EQUAL(sum[0], -56);
    int best[] = {5, 3, 5, 1, 9, 9};
    mv_op_apply_builtin(MPI_MAXLOC, MV_I32_I32, (int[]){5, 2, 5, 2, 1, 0}, best, 3);
    CU_ASSERT(best[1] == 2 && best[3] == 1 && best[4] == 9 && best[5] == 9);
}

static void a_status_holds_63_bits_and_a_flag(void) {
    MPI_Status status;
    mv_status_set_hidden(&status, INT64_MAX - 5, true);
    CU_ASSERT(mv_status_bytes(&status) == INT64_MAX - 5 && mv_status_cancelled(&status));
    mv_status_set_hidden(&status, 3L << 30, false);
    CU_ASSERT(mv_status_bytes(&status) == 3L << 30 && !mv_status_cancelled(&status));
}

static void error_codes_keep_their_class_and_reason(void) {
    mv_rank rank = {0};
    int code = mv_error_code_new(&rank, MPI_ERR_TAG, mv_copy("why", 4));
    CU_ASSERT_EQUAL(mv_error_class_of(code), MPI_ERR_TAG);
    CU_ASSERT_STRING_EQUAL(mv_error_reason(&rank, code), "why");
    CU_ASSERT_PTR_NULL(mv_error_reason(&rank, MPI_ERR_TAG));
    CU_ASSERT(mv_error_class_of(-1) == -1 && mv_error_class_of(99) == -1);
}

static void only_a_failure_lets_waitall_end_early(void) {
    CU_ASSERT(mv_rule_allows(MV_ALL_OR_FAILURE, 3, 3, 0) && mv_rule_allows(MV_ALL_OR_FAILURE, 3, 1, 1));
    CU_ASSERT(!mv_rule_allows(MV_ALL_OR_FAILURE, 3, 2, 0) && !mv_rule_allows(MV_ALL, 3, 2, 0));
    CU_ASSERT(mv_rule_can_end(MV_ONE, 3, 2, 0) && !mv_rule_allows(MV_ONE, 3, 2, 0) &&
              !mv_rule_can_end(MV_SOME, 3, 0, 0));
}

CU_TestInfo mv_object_tests[] = {
    {"stale and foreign handles are caught", stale_and_foreign_handles_are_caught},
    {"a restored handle lives beside the one in its slot", a_restored_handle_lives_beside_the_one_in_its_slot},
    {"groups keep order, and store ranges compactly", groups_keep_order_and_store_ranges_compactly},
    {"elements are counted without walking", elements_are_counted_without_walking},
    {"signatures differ at the first odd element", signatures_differ_at_the_first_odd_element},
    {"reductions wrap, and break ties low", reductions_wrap_and_break_ties_low},
    {"a status holds 63 bits and a flag", a_status_holds_63_bits_and_a_flag},
    {"error codes keep their class and reason", error_codes_keep_their_class_and_reason},
    {"only a failure lets Waitall end early", only_a_failure_lets_waitall_end_early},
    CU_TEST_INFO_NULL,
};
