#include "host/stand_ins.h"

struct mv_stand_ins mv_stand_ins;
