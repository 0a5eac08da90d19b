/* Reads the output of the OSU Micro-Benchmarks and of the Intel MPI Benchmarks (IMB), also from a job's log. */
#ifndef MV_PUBLISHED_H
#define MV_PUBLISHED_H

#include <glib.h>

/* What the seconds of a table are. */
typedef enum mv_benchmark_kind {
    MV_LATENCY_BENCHMARK,    /* half a round trip between two ranks: osu_latency, PingPong */
    MV_STREAM_BENCHMARK,     /* the time for each message of a stream between two ranks: osu_bw, Uniband */
    MV_TWO_WAY_BENCHMARK,    /* likewise, with the messages of both directions counted: osu_bibw, Biband */
    MV_COLLECTIVE_BENCHMARK, /* the time in a blocking collective */
    MV_OTHER_BENCHMARK       /* its rows are not read */
} mv_benchmark_kind;

typedef struct mv_published_point {
    long bytes;
    double mean, max; /* seconds, over the ranks; `max` is 0 if the table has none */
} mv_published_point;

typedef struct mv_published {
    mv_benchmark_kind kind;
    const char *path;
    const char *name;    /* in lower case; of a collective, that of mv_collective_name */
    long ranks;          /* 0 if the file does not say */
    GArray *points;      /* of mv_published_point, in order of size */
    const char *library; /* like "Open MPI 4.1.4", if the file names a version of that anywhere; else NULL */
} mv_published;

/* The file's tables, of mv_published, in its order. Runs of one benchmark on as many ranks are one table, of their
 * medians. A file with no table is refused. */
GPtrArray *mv_published_read(const char *path);
/* "latency, allreduce": what a file holds, for a message. */
char *mv_published_names(const GPtrArray *tables);

#endif
