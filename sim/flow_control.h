/* As a real library does once its buffers are full, makes a rank wait that has sent far more than has been received.
 * That starts only near the bound on memory, and ends if the receivers cannot catch up. */
#ifndef MV_FLOW_CONTROL_H
#define MV_FLOW_CONTROL_H

#include <stdbool.h>

void mv_flow_control_start(void);
/* The running rank enters a call. */
void mv_flow_control_at_call(void);
/* Before time passes: lets a rank go on, if it is time for that. `is_still` says that nothing else is ever due. */
bool mv_flow_control_release(bool is_still);

#endif
