/* Does to the user's files what one execution has done to its private layer; see wire/journal.h. */
#ifndef MV_APPLY_LAYER_H
#define MV_APPLY_LAYER_H

/* A process of its own does the work, so that a kill of the launcher cannot leave it half done. A failure is refused,
 * and the layer then stays. */
void mv_apply_layer(const char *layer);

#endif
