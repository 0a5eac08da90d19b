/* State that the C library keeps out of sight. Each rank sets it, lets the others do so, and looks again. */
#include "tests/programs/race.h"

#include <arpa/inet.h>
#include <errno.h>
#include <locale.h>
#include <math.h>
#include <netdb.h>
#include <pwd.h>
#include <search.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

static void let_others_run(void) {
    race();
    MPI_Barrier(WORLD);
}

static void hash_table(void) {
    assert(hcreate(4) && hsearch((ENTRY){"key", (void *)(intptr_t)rank}, ENTER));
    let_others_run();
    assert(hsearch((ENTRY){"key", NULL}, FIND)->data == (void *)(intptr_t)rank);
}

static void buffers(void) {
    int point, sign;
    const char *date = ctime(&(time_t){86400L * (180 + 365 * rank)}), *digits = ecvt(rank + 1, 1, &point, &sign);
    const char *address = inet_ntoa((struct in_addr){htonl(rank)}), *error = strerror(7000 + rank);
    const struct passwd *user = getpwuid(rank % 2);
    const struct hostent *host = gethostbyname(rank ? "127.0.0.2" : "127.0.0.1");
    let_others_run();
    assert(strtol(date + 20, NULL, 10) == 1970 + rank && digits[0] == '1' + rank && address[6] == '0' + rank);
    assert(strtol(strrchr(error, ' '), NULL, 10) == 7000 + rank && (!user || user->pw_uid == rank % 2U));
    assert(host->h_addr_list[0][3] == (rank ? 2 : 1));
}

static int number_in(const char *variable) {
    const char *text = getenv(variable);
    return text ? (int)strtol(text, NULL, 10) : -1;
}

static void launcher(void) {
    MPI_Comm node;
    int place, neighbours;
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &place);
    MPI_Comm_size(node, &neighbours);
    MPI_Comm_free(&node);
    assert(number_in("PMI_RANK") == rank);
    let_others_run();
    assert(number_in("PMI_RANK") == rank && number_in("PMI_SIZE") == size && !getenv("OMPI_COMM_WORLD_RANK"));
    assert(number_in("MPI_LOCALRANKID") == place && number_in("MPI_LOCALNRANKS") == neighbours);
}

static void hosts(void) {
    char own[MPI_MAX_PROCESSOR_NAME] = "", first[sizeof own], again[sizeof own];
    struct addrinfo *found;
    gethostname(own, sizeof own);
    memcpy(first, own, sizeof own);
    MPI_Bcast(first, sizeof first, MPI_CHAR, 0, WORLD);
    let_others_run();
    assert(getaddrinfo(first, "80", &(struct addrinfo){.ai_flags = AI_CANONNAME}, &found) == 0);
    assert(getnameinfo(found->ai_addr, found->ai_addrlen, again, sizeof again, NULL, 0, NI_NAMEREQD) == 0);
    assert(strcmp(found->ai_canonname, first) == 0 && strcmp(again, first) == 0);
    const char *address = gethostbyname(own)->h_addr_list[0];
    assert(!memcmp(address, &((struct sockaddr_in *)found->ai_addr)->sin_addr, 4) == !strcmp(own, first));
    assert(strcmp(gethostbyaddr(address, 4, AF_INET)->h_name, own) == 0);
    freeaddrinfo(found);
}

static void settings(void) {
    wchar_t wide = 0;
    unsigned short seed[3] = {0};
    mode_t first = umask(0700 + rank);
    assert(first < 0700 && MB_CUR_MAX == 1);
    const char *name = rank == 1 ? setlocale(LC_CTYPE, "C.UTF-8") : setlocale(LC_CTYPE, NULL);
    if (rank == 2)
        uselocale(newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL));
    if (rank > 0)
        assert(mbrtowc(&wide, rank == 1 ? "\xc3" : "\xc4", 1, NULL) == (size_t)-2);
    lcong48((unsigned short[]){0, 0, 0, 1, 0, 0, rank + 1});
    let_others_run();
    assert(umask(0777) == 0700U + rank && (MB_CUR_MAX > 1) == (rank > 0));
    assert(strcmp(name, rank == 1 ? "C.UTF-8" : "C") == 0 && strcmp(name, setlocale(LC_CTYPE, NULL)) == 0);
    if (rank > 0)
        assert(mbrtowc(&wide, "\x80", 1, NULL) == 1 && wide == (rank == 1 ? 0xc0 : 0x100));
    assert(nrand48(seed) == 0 && seed[0] == rank + 1);
}

static void zones(void) {
    struct tm local;
    setenv("TZ", rank ? "EAST-3" : "WEST5", 1);
    tzset();
    let_others_run();
    assert(timezone == (rank ? -3 : 5) * 3600L && strcmp(tzname[0], rank ? "EAST" : "WEST") == 0);
    assert(localtime_r(&(time_t){43200}, &local)->tm_hour == (rank ? 15 : 7));
}

static void variables(void) {
    volatile double argument = rank ? -0.5 : 0.5;
    argument = lgamma(argument);
    h_errno = rank;
    program_invocation_name = rank ? "other" : "first";
    let_others_run();
    assert(signgam == (rank ? -1 : 1) && h_errno == rank && program_invocation_name[0] == (rank ? 'o' : 'f'));
    assert(gettid() == getpid() && syscall(SYS_gettid) == getpid());
}

static void say_goodbye(void) {
    SAY("%s", "goodbye");
}

static void exits_quickly(void) {
    if (rank == 1)
        at_quick_exit(say_goodbye);
    MPI_Finalize();
    quick_exit(0);
}

uint32_t arc4random(void);
uint32_t arc4random_uniform(uint32_t bound);
void arc4random_buf(void *buffer, size_t bytes);

static void entropy(void) {
    unsigned words[6] = {arc4random(), arc4random_uniform(2000000000), *(unsigned *)getauxval(AT_RANDOM), gettid()};
    arc4random_buf(&words[4], sizeof *words);
    assert(syscall(SYS_getrandom, &words[5], sizeof *words, 0) == sizeof *words && words[1] < 2000000000);
    for (int i = 0; i < 6; i++)
        SAY("%u", words[i]);
}

int main(int argc, char **argv) {
    return run_scenario(argc, argv,
                        (scenario[]){SCENARIO(hash_table),
                                     SCENARIO(buffers),
                                     SCENARIO(launcher),
                                     SCENARIO(hosts),
                                     SCENARIO(settings),
                                     SCENARIO(zones),
                                     SCENARIO(variables),
                                     SCENARIO(exits_quickly),
                                     SCENARIO(entropy),
                                     {0}});
}
