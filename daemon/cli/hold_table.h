/* Holds as tables. */
#pragma once

#include "daemon/cli/columns.h"
#include "daemon/cli/command.h"
#include "daemon/engine/holds/hold.h"
#include "daemon/store/store.h"
#include "drivers/table/writer.h"

/* `holds` is an array from hold_to_json(). */
Columns *hold_table(const json_t *holds);

/* With a header. */
void write_holds(CsvWriter *writer, const Holds *holds);

/* Only the board that was on hold by the time that it could ship. */
void write_timely_holds(CsvWriter *writer, const Holds *holds, Time start);

/* Refuses a line that is neither in the config nor has holds, which would read as having none. `store` and `line` may
 * be NULL. */
Status check_line_of_holds(const Invocation *invocation, Store *store, const char *line, Error *error);
