/* Whether the running copy's interpreter holds an object whose destruction would do more than free memory. */
#ifndef MV_PYTHON_FINALIZERS_H
#define MV_PYTHON_FINALIZERS_H

#include <stdbool.h>

/* For an interpreter of a known layout, whose standard streams have been flushed. The deallocators of extensions are
 * not looked at. */
bool mv_python_has_finalizers(void);

#endif
