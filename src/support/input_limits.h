/* The largest input that is taken. docs/inputs.md lists these. */
#ifndef MV_INPUT_LIMITS_H
#define MV_INPUT_LIMITS_H

enum {
    MV_MOST_RANKS = 2000000,
    MV_MOST_HOSTS = 2000000,
    MV_LARGEST_FILE_MIB = 512,
    MV_LARGEST_WITH_INPUT_MIB = 1280, /* of a schedule or a checkpoint, which holds stdin in Base64 */
    MV_LARGEST_CALIBRATION_MIB = 16,
    MV_MOST_LINES = 10000000, /* of a file other than XML */
    MV_LONGEST_LINE_MIB = 16,
    MV_LONGEST_NAME = 255,        /* in a platform or a hostfile */
    MV_MOST_LINKS = 20000000,     /* that a topology makes */
    MV_LARGEST_FULL_ZONE = 20000, /* SimGrid's table has the square of it */
    MV_LARGEST_FLOYD_ZONE = 2000, /* SimGrid takes the cube of it in steps */
    MV_SECONDS_FOR_WRITER = 3,    /* to open a named pipe */
};

#endif
