#include "daemon/store/migrate_1.h"

#include "daemon/store/definitions/definitions.h"
#include "daemon/store/log.h"
#include "daemon/store/retime.h"
#include "daemon/store/sql.h"

/* Offsets this close are one clock, before and after an error. */
#define SAME_CLOCK (5 * MINUTE)

/* A clock that ends up further back than this was dead, not corrected. */
#define LONGEST_CORRECTION (7 * DAY)

/* The offset that was true for stretch `i`. Time ran on evenly through every step, so where a later step took an error
 * back, that step's offset applies. */
static Duration true_offset(const TimeShifts *steps, size_t i, Duration before) {
    const Duration own = steps->items[i].by;
    for (size_t later = i + 1; later < steps->count && llabs(own - before) > SAME_CLOCK; later++) {
        const Duration next = steps->items[later].by;
        if (next >= before - SAME_CLOCK && (own < before || next < own - SAME_CLOCK))
            return next;
    }
    return own < before - LONGEST_CORRECTION ? before : own;
}

/* Format 1 kept times on a clock of its own, and from each step on added an offset when it showed them. */
static Status apply_clock_steps(Store *store, TimeShifts *steps, Error *error) {
    AUTO(Query) query = QUERY(store, "SELECT since, wall_offset FROM clock_steps ORDER BY since");
    while (query_next(query))
        PUSH(*steps, (TimeShift){query_integer(query, 0), query_integer(query, 1)});
    TRY(query_status(query, error));
    for (size_t i = 0; i < steps->count; i++)
        steps->items[i].by = true_offset(steps, i, i ? steps->items[i - 1].by : 0);
    return steps->count ? store_retime(store, steps, RETIME_ALL, NULL, error) : OK;
}

typedef struct {
    Config *config;
    Time time;
} LastConfig;

/* Without it, as when a tag list is gone, the next config is taken to be the one that the record was made under. */
static void parse_config(void *context, const Start *start) {
    LastConfig *last = context;
    AUTO_FREE char *mistakes = NULL;
    last->time = start->time;
    config_parse(start->config_path, start->config_text, strlen(start->config_text), &last->config, &mistakes);
}

Status migrate_from_format_1(Store *store, Error *error) {
    TimeShifts steps = {0};
    const Status status = apply_clock_steps(store, &steps, error);
    free(steps.items);
    TRY(status);
    TRY(sql_script(store, "DROP TABLE clock_steps", error));
    LastConfig last = {0};
    TRY(store_starts(store, 1, parse_config, &last, error));
    AUTO(Config) config = last.config;
    AUTO_EFFECTS effects = {0};
    return config ? store_follow_config(store, config, FOLLOW_WHOLE, last.time, &effects, error) : OK;
}
