/* The rule for when the line runs, from the series that fall to nothing together while no boards are cut. */
#pragma once

#include "daemon/cli/init/survey.h"

void draft_find_running(Draft *draft, const Survey *survey);
