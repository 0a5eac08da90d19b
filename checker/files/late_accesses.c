#include "checker/files/late_accesses.h"

mv_late_access_list mv_late_accesses;
