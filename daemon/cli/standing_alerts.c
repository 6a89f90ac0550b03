#include "daemon/cli/standing_alerts.h"

#include "daemon/cli/ask.h"
#include "daemon/cli/columns.h"

static void add_alerts(Columns *table, const json_t *alerts, bool suspended) {
    for (size_t i = 0; i < json_array_size(alerts); i++) {
        const json_t *alert = json_array_get(alerts, i);
        columns_text(table, json_get_text(alert, "kind"));
        columns_text(table, json_get_text(alert, "subject"));
        columns_text(table, json_get_text(alert, "priority"));
        columns_text(table, reply_time_local(alert, "since").text);
        columns_text(table, suspended                              ? "suspended"
                            : json_get_flag(alert, "shelved")      ? "shelved"
                            : json_get_flag(alert, "acknowledged") ? "acknowledged"
                                                                   : "new");
        columns_text(table, json_get_text(alert, "message"));
    }
}

static void print_shelves(const json_t *shelves) {
    AUTO(Columns) table = columns_create("SHELVED|KIND|UNTIL|BY|REASON");
    for (size_t i = 0; i < json_array_size(shelves); i++) {
        const json_t *shelf = json_array_get(shelves, i);
        columns_text(table, json_get_text(shelf, "subject"));
        columns_text(table, json_get_text(shelf, "kind") ? json_get_text(shelf, "kind") : "all");
        columns_text(table, reply_time_local(shelf, "until").text);
        columns_text(table, json_get_text(shelf, "author"));
        columns_text(table, json_get_text(shelf, "reason"));
    }
    putchar('\n');
    columns_print(table, stdout);
}

void print_standing_alerts(const json_t *status) {
    const json_t *standing = json_object_get(status, "alerts"), *suspended = json_object_get(status, "suspended");
    AUTO(Columns) table = columns_create("ALERT|SUBJECT|PRIORITY|SINCE|STATE|MESSAGE");
    add_alerts(table, standing, false);
    add_alerts(table, suspended, true);
    if (json_array_size(standing) + json_array_size(suspended))
        columns_print(table, stdout);
    else
        puts("No alerts.");
    if (json_array_size(json_object_get(status, "shelves")))
        print_shelves(json_object_get(status, "shelves"));
}
