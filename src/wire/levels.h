/* How far apart two ranks are, and the sizes at which a library sends in another way. The launcher's fits and the
 * simulator must agree on them. */
#ifndef MV_LEVELS_H
#define MV_LEVELS_H

typedef enum mv_level { MV_SAME_CACHE, MV_SAME_SOCKET, MV_OTHER_SOCKET, MV_OTHER_NODE, MV_LEVELS } mv_level;

enum {
    /* What fits one of the library's own buffers: UCX_MM_SEG_SIZE and UCX_RC_MLX5_SEG_SIZE, less their headers. */
    MV_FRAGMENT_BYTES = 8 << 10,
    /* Open MPI passes a blocking send through such buffers below this size: UCX_RNDV_SEND_NBR_THRESH. */
    MV_NEVER_COPIED_BYTES = 256 << 10,
};

static inline const char *mv_level_name(mv_level level) {
    static const char *const names[MV_LEVELS] = {"same_cache", "same_socket", "other_socket", "other_node"};
    return names[level];
}

#endif
