/* The history's product tag, and which of its codes is which of the lab's products. */
#pragma once

#include "daemon/cli/init/survey.h"

void draft_find_products(Draft *draft, const Survey *survey);
