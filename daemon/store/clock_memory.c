#include "daemon/store/clock_memory.h"

#include "daemon/store/sql.h"

Status store_clock_memory(Store *store, ClockMemory *memory, Error *error) {
    AUTO(Query) row = QUERY(store, "SELECT guessed_from, boot, boot_offset, undone_from, undone_by FROM clock");
    *memory = (ClockMemory){.guessed_from = NO_TIME};
    if (query_next(row)) {
        memory->guessed_from = query_integer(row, 0);
        QUERY_COPY_TEXT(row, 1, memory->boot.text);
        memory->offset = query_integer(row, 2);
        memory->undone = (TimeShift){.from = query_integer(row, 3), .by = query_integer(row, 4)};
    }
    return query_status(row, error);
}

Status store_clock_memory_keep(Store *store, const ClockMemory *memory, Error *error) {
    return EXECUTE(store, error, "REPLACE INTO clock VALUES(1, ?, ?, ?, ?, ?)", INTEGER(memory->guessed_from),
                   TEXT(memory->boot.text), INTEGER(memory->offset), INTEGER(memory->undone.from),
                   INTEGER(memory->undone.by));
}
