/* Holds as tables. */
#pragma once

#include "daemon/cli/columns.h"
#include "daemon/engine/holds/hold.h"
#include "drivers/table/writer.h"

/* "17, 18" or "17 to 31" from an array of texts. Free it. */
char *labels_text(const json_t *labels);

/* `holds` is an array from hold_to_json(). */
Columns *hold_table(const json_t *holds);

/* With a header. */
void write_holds(CsvWriter *writer, const Holds *holds);

/* Only the board that was on hold by the time that it could ship. */
void write_timely_holds(CsvWriter *writer, const Holds *holds, Time start);
