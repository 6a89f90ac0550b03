#pragma once

#include "daemon/engine/holds/evidence.h"

/* Fills in why those slices are held, and where to test again. */
void hold_explain(Hold *hold, const Production *production, const Evidence *evidence, const Slice *slices,
                  size_t count);
