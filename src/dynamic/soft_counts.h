/* The key "soft" of a spawn: the numbers of processes that will do, as a list of A, A:B and A:B:STEP. */
#ifndef MV_SOFT_COUNTS_H
#define MV_SOFT_COUNTS_H

/* How many are started, from 0 to `most`; or -1 if the list has no such number. That is the largest, unless the machine
 * has a trait that makes it one of the smallest; and it is 0 only if nothing else will do. */
int mv_soft_count(const char *list, int most);

#endif
