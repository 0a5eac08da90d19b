/* Thread-specific data. Each copy has its own keys, and each of its threads its own values. */
#ifndef MV_THREADS_KEYS_H
#define MV_THREADS_KEYS_H

/* The running thread ends. */
void mv_keys_destroy_values(void);

#endif
