/* Runs the programs of tests/unreduced.py. Argument r + 1 is rank r's: steps such as "send 0 1 0", joined by commas.
 * Each rank prints what it has learnt, and a full stop if it gets to its end. */
#undef NDEBUG
#include <assert.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
enum { SLOTS = 16, MOST_OPERANDS = 8 };

static MPI_Request requests[SLOTS];
static int buffers[SLOTS][2], receives[SLOTS], rank, last, has_taken_error;

typedef struct step {
    const char *name;
    int count, operands[MOST_OPERANDS];
} step;

static int is(const step *next, const char *name) {
    return strcmp(next->name, name) == 0;
}

static int class_of(int code) {
    MPI_Error_class(code, &code);
    return code;
}

static const char *word_for(int code) {
    return class_of(code) == MPIX_ERR_PROC_FAILED ? "dead" : class_of(code) == MPIX_ERR_REVOKED ? "revoked" : "failed";
}

static void learn(int slot, const MPI_Status *status, int code) {
    int cancelled;
    MPI_Test_cancelled(status, &cancelled);
    requests[slot] = MPI_REQUEST_NULL;
    if (cancelled || code != MPI_SUCCESS)
        printf("%d:%s ", slot, code == MPI_SUCCESS ? "cancelled" : word_for(code));
    else if (receives[slot])
        printf("%d:%d ", slot, last = buffers[slot][0]);
    else
        printf("%d ", slot);
}

/* Every form of completion ends here: the requests that have become null are the ones that it has completed. */
static void complete(const step *next) {
    MPI_Request set[MOST_OPERANDS];
    MPI_Status statuses[MOST_OPERANDS];
    int flag = 0, index = 0, count = 0, indices[MOST_OPERANDS] = {0}, n = next->count, code = MPI_SUCCESS;
    int one = strstr(next->name, "any") != NULL, some = strstr(next->name, "some") != NULL;
    int spins = strncmp(next->name, "spin", 4) == 0;
    for (int i = 0; i < n; i++)
        set[i] = requests[next->operands[i]];
    if (strncmp(next->name, "wait", 4) == 0) {
        code = one    ? MPI_Waitany(n, set, &index, statuses)
               : some ? MPI_Waitsome(n, set, &count, indices, statuses)
                      : MPI_Waitall(n, set, statuses);
    } else {
        do
            code = one    ? MPI_Testany(n, set, &index, &flag, statuses)
                   : some ? MPI_Testsome(n, set, &count, indices, statuses)
                          : MPI_Testall(n, set, &flag, statuses);
        while (spins && !flag && count == 0 && code == MPI_SUCCESS);
    }
    for (int i = 0, position = 0; i < n; i++) {
        if (set[i] == requests[next->operands[i]])
            continue;
        while (some && indices[position] != i) /* an interrupted receive has a status too */
            position++;
        const MPI_Status *status = &statuses[one ? 0 : some ? position : i];
        learn(next->operands[i], status, class_of(code) == MPI_ERR_IN_STATUS ? status->MPI_ERROR : code);
    }
    printf("%s", code == MPI_SUCCESS ? "" : "error ");
}

/* One loop that tests each of several requests in turn, until one is complete. */
static void spin_over_each(const step *next) {
    static MPI_Status status;
    static int flag, code, at, active;
    active = flag = code = 0;
    for (int i = 0; i < next->count; i++)
        active += requests[next->operands[i]] != MPI_REQUEST_NULL;
    for (at = 0; active; at = (at + 1) % next->count) {
        if (requests[next->operands[at]] != MPI_REQUEST_NULL)
            code = MPI_Test(&requests[next->operands[at]], &flag, &status);
        if (flag)
            learn(next->operands[at], &status, code);
        if (flag || code != MPI_SUCCESS)
            break;
    }
    printf("%s", code == MPI_SUCCESS ? "" : "error ");
}

static void probe(const step *next) {
    MPI_Status status;
    MPI_Message message;
    int flag = 0, slot = next->operands[0], source = next->operands[1], tag = next->operands[2];
    int code = MPI_SUCCESS;
    if (is(next, "claim")) {
        code = MPI_Mprobe(source, tag, WORLD, &message, &status);
        receives[slot] = 1;
        requests[slot] = MPI_REQUEST_NULL;
        if (code == MPI_SUCCESS)
            MPI_Imrecv(buffers[slot], 1, MPI_INT, &message, &requests[slot]);
    } else {
        do
            code = MPI_Iprobe(source, tag, WORLD, &flag, &status);
        while (!flag && code == MPI_SUCCESS && is(next, "spinprobe"));
    }
    if (code != MPI_SUCCESS)
        printf("saw %s ", word_for(code));
    else if (flag)
        printf("saw %d/%d ", status.MPI_SOURCE, status.MPI_TAG);
}

static void take(int slot, int source, int tag) {
    MPI_Status status;
    int code = MPI_Recv(buffers[slot], 1, MPI_INT, source, tag, WORLD, &status);
    receives[slot] = 1;
    has_taken_error |= code != MPI_SUCCESS;
    learn(slot, &status, code);
    printf("%s", code == MPI_SUCCESS ? "" : "error ");
}

static void allow_overtaking(int allows) {
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_assert_allow_overtaking", allows ? "true" : "false");
    MPI_Comm_set_info(WORLD, info);
    MPI_Info_free(&info);
}

static void recover(const step *next) {
    int value = ~(1 << rank);
    MPI_Group acknowledged;
    if (is(next, "revoke")) {
        MPIX_Comm_revoke(WORLD);
    } else if (is(next, "agree")) {
        int code = MPIX_Comm_agree(WORLD, &value);
        printf("agreed %d %d ", ~value, code != MPI_SUCCESS);
    } else {
        MPIX_Comm_failure_ack(WORLD);
        MPIX_Comm_failure_get_acked(WORLD, &acknowledged);
        MPI_Group_size(acknowledged, &value);
        MPI_Group_free(&acknowledged);
        printf("acked %d ", value);
    }
}

static void run(const step *next) {
    const int *operand = next->operands;
    int slot = operand[0], value = 0;
    if (is(next, "send") || is(next, "ssend")) {
        buffers[slot][0] = 10 * rank + slot;
        (is(next, "send") ? MPI_Isend : MPI_Issend)(buffers[slot], operand[3], MPI_INT, operand[1], operand[2], WORLD,
                                                    &requests[slot]);
    } else if (is(next, "recv")) {
        receives[slot] = 1;
        MPI_Irecv(buffers[slot], 1, MPI_INT, operand[1], operand[2], WORLD, &requests[slot]);
    } else if (is(next, "cancel")) {
        if (requests[slot] != MPI_REQUEST_NULL)
            MPI_Cancel(&requests[slot]);
    } else if (is(next, "bcast")) {
        int code = MPI_Bcast(&value, 1, MPI_INT, operand[0], WORLD);
        if (code != MPI_SUCCESS)
            printf("%s ", word_for(code));
    } else if (is(next, "hint")) {
        allow_overtaking(operand[0]);
    } else if (is(next, "take")) {
        take(slot, operand[1], operand[2]);
    } else if (is(next, "revoke") || is(next, "agree") || is(next, "ack")) {
        recover(next);
    } else if (is(next, "claim") || strstr(next->name, "probe")) {
        probe(next);
    } else {
        (is(next, "spineach") ? spin_over_each : complete)(next);
    }
    printf("; ");
}

static step parse(char *text) {
    assert(text);
    step parsed = {.name = strsep(&text, " ")};
    while (text && parsed.count < MOST_OPERANDS)
        parsed.operands[parsed.count++] = (int)strtol(strsep(&text, " "), NULL, 10);
    return parsed;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_rank(WORLD, &rank);
    assert(rank + 1 < argc);
    for (char *rest = argv[rank + 1]; rest && *rest;) {
        step next = parse(strsep(&rest, ","));
        if (is(&next, "quit")) { /* if a blocking receive has failed */
            rest = has_taken_error ? NULL : rest;
            continue;
        }
        if (!is(&next, "swap")) {
            run(&next);
            continue;
        }
        /* What has been received decides the order of the next two steps. */
        step former = parse(strsep(&rest, ",")), latter = parse(strsep(&rest, ","));
        int swaps = last / 10 % 2;
        run(swaps ? &latter : &former);
        run(swaps ? &former : &latter);
    }
    printf(".");
    MPI_Finalize();
    return 0;
}
