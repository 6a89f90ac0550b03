/* The markup behind report.h. */
#pragma once

#include "daemon/cli/report.h"

void html_write_text(FILE *stream, const char *text);

void chart_write(FILE *stream, const Chart *chart);
