/* The field "input" names something of the user's that the verdict rests on: one of these letters, and then a path. */
#ifndef MV_WIRE_INPUTS_H
#define MV_WIRE_INPUTS_H

typedef enum mv_dependence {
    MV_ON_EXISTENCE = 'e',
    MV_ON_CONTENTS = 'c',  /* of a file, or the entries of a folder */
    MV_ON_LIBRARIES = 'l', /* a hash of their paths follows instead */
} mv_dependence;

#endif
