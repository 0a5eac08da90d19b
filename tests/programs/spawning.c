/* Processes that are spawned, and that meet at ports. A child runs its parent's scenario. A number after the scenario's
 * name, if it is not 0, brings in a fault. */
#include "scenario.h"

#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

#define SELF MPI_COMM_SELF
#define NONE MPI_COMM_NULL

static char **words;
static int fault;

static MPI_Comm parents(void) {
    MPI_Comm parent;
    MPI_Comm_get_parent(&parent);
    return parent;
}

static MPI_Comm spawn_with(int count, MPI_Info info, MPI_Comm comm) {
    MPI_Comm children;
    MPI_Comm_spawn(words[0], words + 1, count, info, 0, comm, &children, MPI_ERRCODES_IGNORE); /* spawn */
    return children;
}

static MPI_Comm others(int count) {
    return parents() != NONE ? parents() : spawn_with(count, MPI_INFO_NULL, WORLD);
}

static void send_number(int number, int to, MPI_Comm comm) {
    MPI_Send(&number, 1, MPI_INT, to, 0, comm);
}

static int number_from(int from, MPI_Comm comm) {
    int number;
    MPI_Recv(&number, 1, MPI_INT, from, 0, comm, MPI_STATUS_IGNORE);
    return number;
}

static int attribute(int key) {
    int *value, is_set;
    MPI_Comm_get_attr(WORLD, key, &value, &is_set);
    return is_set ? *value : -1;
}

static void farm(void) {
    MPI_Comm other = others(3);
    if (parents() != NONE) {
        assert(size == 3);
        send_number(1 << rank, 0, other);
    } else if (rank == 0) {
        int first = number_from(MPI_ANY_SOURCE, other);
        assert(first + number_from(MPI_ANY_SOURCE, other) + number_from(MPI_ANY_SOURCE, other) == 7);
        assert(!fault || first != 4); /* farm */
    }
    MPI_Comm_disconnect(&other);
    assert(parents() == NONE);
}

static void both_receive(void) {
    MPI_Comm other = others(1);
    number_from(0, other);
}

static void merge(void) {
    MPI_Comm other = others(2), all;
    int sum = 1, count;
    MPI_Intercomm_merge(other, parents() != NONE, &all);
    MPI_Comm_size(all, &count);
    if (fault == 1 && parents() != NONE)
        MPI_Barrier(all);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, all);
    assert(sum == count);
    if (fault != 2)
        MPI_Comm_free(&all);
    MPI_Comm_disconnect(&other);
}

static void nested(void) {
    MPI_Comm up = parents();
    int depth = up == NONE ? 0 : number_from(0, up), count = 1;
    assert(!fault || depth < 2 || rank == 0); /* nested */
    if (depth < 2) {
        MPI_Comm down = spawn_with(2, MPI_INFO_NULL, SELF);
        for (int child = 0; child < 2; child++)
            send_number(depth + 1, child, down);
        count += number_from(MPI_ANY_SOURCE, down);
        count += number_from(MPI_ANY_SOURCE, down);
        MPI_Comm_disconnect(&down);
    }
    assert(count == (8 >> depth) - 1);
    if (up != NONE) {
        send_number(count, 0, up);
        MPI_Comm_disconnect(&up);
    }
}

/* Who spawns first, and how many, depends on a race. */
static void in_turn(void) {
    MPI_Comm other = parents();
    int first = 0;
    if (other == NONE && rank == 0) {
        first = number_from(MPI_ANY_SOURCE, WORLD);
        send_number(1, first, WORLD);
        send_number(2, number_from(MPI_ANY_SOURCE, WORLD), WORLD);
        return;
    }
    if (other == NONE) {
        send_number(rank, 0, WORLD);
        other = spawn_with(number_from(0, WORLD), MPI_INFO_NULL, SELF);
        send_number(rank, 0, other);
    } else if (rank == 0) {
        first = number_from(0, other);
        assert(!fault || first == size); /* in_turn */
    }
    MPI_Comm_disconnect(&other);
}

static void multiple(void) {
    MPI_Comm other = parents();
    char host[MPI_MAX_PROCESSOR_NAME], folder[4096];
    if (other == NONE) {
        MPI_Info infos[2] = {MPI_INFO_NULL};
        int codes[6];
        mkdir("inner", 0777);
        MPI_Info_create(&infos[1]);
        MPI_Info_set(infos[1], "wdir", "inner");
        MPI_Info_set(infos[1], "soft", "1:2,7");
        MPI_Info_set(infos[1], "host", "n0");
        char **lists[] = {(char *[]){"multiple", "0", NULL}, (char *[]){"multiple", "00", NULL}};
        MPI_Comm_spawn_multiple(2, (char *[]){words[0], words[0]}, lists, (int[]){2, 3}, infos, 0, WORLD, &other,
                                codes);
        assert(codes[0] == MPI_SUCCESS && codes[2] == MPI_SUCCESS && class_of(codes[4]) == MPI_ERR_SPAWN);
        assert(!fault || codes[3] == MPI_SUCCESS);
        MPI_Info_free(&infos[1]);
    } else {
        MPI_Get_processor_name(host, &(int){0});
        SAY("%d %s %s %d %d", attribute(MPI_APPNUM), arguments[0], host,
            strstr(getcwd(folder, sizeof folder), "/inner") != NULL, attribute(MPI_UNIVERSE_SIZE));
    }
    MPI_Comm_disconnect(&other);
}

static void missing(void) {
    MPI_Comm other;
    int codes[2];
    if (!fault)
        MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    int code = MPI_Comm_spawn("./nothing", MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, WORLD, &other, codes);
    assert(class_of(code) == MPI_ERR_SPAWN && class_of(codes[1]) == MPI_ERR_SPAWN && other == NONE);
}

/* Starts the command after the number, which is to run `farm`. */
static void command(void) {
    MPI_Comm other;
    MPI_Comm_spawn(arguments[1], arguments + 2, 3, MPI_INFO_NULL, 0, WORLD, &other, MPI_ERRCODES_IGNORE);
    int sum = 0;
    for (int i = 0; i < 3; i++)
        sum += number_from(MPI_ANY_SOURCE, other);
    assert(sum == 7);
    MPI_Comm_disconnect(&other);
}

static void serve(const char *port, int clients) {
    for (int i = 1; i <= clients; i++) {
        MPI_Comm client;
        MPI_Comm_accept(port, MPI_INFO_NULL, 0, SELF, &client);
        int number = number_from(0, client);
        assert(fault != 1 || number == i); /* serve */
        MPI_Comm_disconnect(&client);
    }
}

static void visit(const char *port) {
    MPI_Comm server;
    MPI_Comm_connect(port, MPI_INFO_NULL, 0, SELF, &server);
    send_number(rank, 0, server);
    MPI_Comm_disconnect(&server);
}

static void clients(void) {
    char port[MPI_MAX_PORT_NAME] = "";
    if (rank == 0)
        MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Bcast(port, sizeof port, MPI_CHAR, 0, WORLD);
    if (rank > 0) {
        visit(port);
        return;
    }
    serve(port, size - 1 + (fault == 2) - (fault == 3));
    if (fault != 4)
        MPI_Close_port(port);
}

/* With fault 2 a failure to find the name is fatal; with 3 it is never published. */
static void named(void) {
    char port[MPI_MAX_PORT_NAME];
    if (rank == 0) {
        MPI_Open_port(MPI_INFO_NULL, port);
        if (fault != 3)
            MPI_Publish_name("ocean", MPI_INFO_NULL, port);
        serve(port, size - 1);
        MPI_Unpublish_name("ocean", MPI_INFO_NULL, port);
        MPI_Close_port(port);
        return;
    }
    for (int i = 0; i < 2 && fault != 2; i++)
        MPI_Comm_set_errhandler(i ? SELF : WORLD, MPI_ERRORS_RETURN);
    while (MPI_Lookup_name("ocean", MPI_INFO_NULL, port) != MPI_SUCCESS)
        continue;
    visit(port);
}

static void say_end(void) {
    SAY("%s", "ends");
}

/* With the fault the two stay connected, so the child waits in MPI_Finalize. */
static void outlives(void) {
    bool is_child = parents() != NONE;
    MPI_Comm other = others(1);
    (fault ? MPI_Comm_free : MPI_Comm_disconnect)(&other);
    if (is_child) {
        atexit(say_end);
    } else {
        sleep(1);
        SAY("%s", "wakes");
    }
}

int main(int argc, char **argv) {
    static const scenario list[] = {SCENARIO(farm),    SCENARIO(both_receive), SCENARIO(merge),    SCENARIO(nested),
                                    SCENARIO(in_turn), SCENARIO(multiple),     SCENARIO(missing),  SCENARIO(command),
                                    SCENARIO(clients), SCENARIO(named),        SCENARIO(outlives), {0}};
    words = argv;
    fault = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    return run_scenario(argc, argv, list);
}
