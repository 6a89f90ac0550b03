/* Model sets of format 1, which millwatch 0.1 wrote. */
#pragma once

#include "daemon/engine/model_set.h"

/* From the member "set" of such a document to that of the present format. */
Status model_set_upgrade(const json_t *old, json_t **content, Error *error);
