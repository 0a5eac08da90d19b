/* The temporary folder in which the processes of a check keep their private layers over the user's files. */
#ifndef MV_LAUNCH_LAYERS_H
#define MV_LAUNCH_LAYERS_H

/* Its path. The first process that needs the folder makes it, and it goes when the launcher does. */
const char *mv_layers_folder(void);
void mv_layers_remove(void);
/* From now on it stays. */
void mv_layers_leave(void);

#endif
