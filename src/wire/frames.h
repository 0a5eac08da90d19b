/* What a launcher and its relay write to the socket between them. The relay begins with a greeting; after that each
 * side writes frames, each followed by its bytes. */
#ifndef MV_FRAMES_H
#define MV_FRAMES_H

typedef struct mv_greeting {
    int rank, size;
    int absent; /* for rank 0: a rank that is no relay, or 0 */
} mv_greeting;

typedef struct mv_frame {
    int peer; /* the rank that it goes to, or comes from */
    int length;
} mv_frame;

#endif
