/* The service's status in Prometheus's text format. */
#pragma once

#include "base/json.h"

/* `status` is NULL while the service does not answer. Free the result. */
char *metrics_text(json_t *status);
