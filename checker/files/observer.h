/* The checker's use of the private layer over files. */
#ifndef MV_CHECKER_FILE_OBSERVER_H
#define MV_CHECKER_FILE_OBSERVER_H

#include <stdbool.h>

/* Before mv_host_prepare. */
void mv_file_observer_prepare(void);
/* Around an execution. The files of the `first` one of a search are kept, if it comes to a good end. */
void mv_file_observer_begin(bool is_first);
/* For an execution that starts from a snapshot. */
void mv_file_observer_resume(bool is_first);
void mv_file_observer_end(bool has_run_out);

#endif
