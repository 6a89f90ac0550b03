#include "daemon/publish/hmi_map.h"

#include <math.h>

#include "daemon/engine/alerts/event.h"
#include "daemon/engine/estimate.h"
#include "drivers/modbus/point.h"

/* Its four bytes differ, so an HMI that shows it has the right byte order. */
#define TEST_PATTERN 1234.567

typedef struct {
    const char *name;
    int offset;
    TagType type;
    int width;
} Field;

typedef enum {
    HEARTBEAT,
    SERVICE,
    ALERT_COUNT,
    UNACKNOWLEDGED_COUNT,
    ALL_ALERT_BITS,
    TOP_PRIORITY,
    PATTERN,
    ALL_HOLDS
} SiteField;

static const Field site_fields[] = {
    [HEARTBEAT] = {"heartbeat", 0, TYPE_UINT16, 1},
    [SERVICE] = {"service", 1, TYPE_UINT16, 1},
    [ALERT_COUNT] = {"alerts", 2, TYPE_UINT16, 1},
    [UNACKNOWLEDGED_COUNT] = {"unacknowledged", 3, TYPE_UINT16, 1},
    [ALL_ALERT_BITS] = {"alert_bits", 4, TYPE_UINT16, 1},
    [TOP_PRIORITY] = {"priority", 5, TYPE_UINT16, 1},
    [PATTERN] = {"test_pattern", 6, TYPE_FLOAT32, 2},
    [ALL_HOLDS] = {"holds", 8, TYPE_UINT16, 1},
};

typedef enum {
    ESTIMATE,
    LOW,
    HIGH,
    MEASURED,
    LOW_LIMIT,
    HIGH_LIMIT,
    VALID,
    STATE,
    ALERT_BITS,
    UNACKNOWLEDGED_BITS,
    AGE,
    MODEL,
    PRODUCT,
    NAME,
    HOLDS,
    HOLDING,
    CUT_SAMPLE,
} MonitorField;

static const Field monitor_fields[] = {
    [ESTIMATE] = {"estimate", 0, TYPE_FLOAT32, 2},
    [LOW] = {"low", 2, TYPE_FLOAT32, 2},
    [HIGH] = {"high", 4, TYPE_FLOAT32, 2},
    [MEASURED] = {"measured", 6, TYPE_FLOAT32, 2},
    [LOW_LIMIT] = {"low_limit", 8, TYPE_FLOAT32, 2},
    [HIGH_LIMIT] = {"high_limit", 10, TYPE_FLOAT32, 2},
    [VALID] = {"valid", 12, TYPE_UINT16, 1},
    [STATE] = {"state", 13, TYPE_UINT16, 1},
    [ALERT_BITS] = {"alert_bits", 14, TYPE_UINT16, 1},
    [UNACKNOWLEDGED_BITS] = {"unacknowledged_bits", 15, TYPE_UINT16, 1},
    [AGE] = {"age", 16, TYPE_UINT16, 1},
    [MODEL] = {"model", 17, TYPE_UINT16, 1},
    [PRODUCT] = {"product", 18, TYPE_TEXT, 12},
    [NAME] = {"name", 30, TYPE_TEXT, 16},
    [HOLDS] = {"holds", 46, TYPE_UINT16, 1},
    [HOLDING] = {"holding", 47, TYPE_UINT16, 1},
    [CUT_SAMPLE] = {"cut_sample", 48, TYPE_UINT16, 1},
};

typedef struct {
    const Field *fields;
    uint16_t *registers;
    ByteOrder order; /* of floats */
} Page;

static void put(Page page, int which, double number, const char *text) {
    const Field *field = &page.fields[which];
    const Point point = {.scale = 1,
                         .type = (uint8_t)field->type,
                         .width = (uint8_t)field->width,
                         .bit = -1,
                         .byte = -1,
                         .order = (uint8_t)(field->type == TYPE_FLOAT32 ? page.order : ORDER_ABCD)};
    point_encode(&point, number, text, page.registers + field->offset);
}

typedef struct {
    unsigned count, unacknowledged, bits, unacknowledged_bits;
    Priority priority;
} AlertSummary;

static bool is_about(const json_t *alert, SubjectType type, const char *subject) {
    return subject && text_equal(json_get_text(alert, "subject_type"), subject_type_name(type)) &&
           text_equal(json_get_text(alert, "subject"), subject);
}

/* Of a monitor and its line, or with no name of everything. Shelved alerts are not to call anybody. */
static AlertSummary summarise_alerts(const json_t *view, const char *monitor, const char *line) {
    AlertSummary summary = {0};
    size_t index;
    json_t *alert;
    json_array_foreach (json_object_get(view, "alerts"), index, alert) {
        if (json_get_flag(alert, "shelved") ||
            (monitor && !is_about(alert, SUBJECT_MONITOR, monitor) && !is_about(alert, SUBJECT_LINE, line)))
            continue;
        const unsigned bit = 1U << alert_kind_named(json_get_text(alert, "kind"));
        const bool fresh = !json_get_flag(alert, "acknowledged");
        summary.count++;
        summary.bits |= bit;
        summary.unacknowledged += fresh;
        summary.unacknowledged_bits |= fresh ? bit : 0;
        for (Priority priority = PRIORITY_CRITICAL; priority > summary.priority; priority--)
            if (text_equal(json_get_text(alert, "priority"), priority_name(priority)))
                summary.priority = priority;
    }
    if (!json_get_flag(view, "service"))
        summary.bits |= 1U << ALERT_SYSTEM;
    return summary;
}

/* 0 is "unknown", which is also what an HMI shows before its first read. */
static int state_code(const char *name) {
    for (MonitorState state = STATE_OK; state < STATE_COUNT; state++)
        if (text_equal(name, monitor_state_name(state)))
            return (int)state + 1;
    return 0;
}

static void fill_monitor(Page page, const char *name, const json_t *monitor, AlertSummary alerts) {
    for (int field = ESTIMATE; field <= MEASURED; field++)
        put(page, field, json_get_number(monitor, monitor_fields[field].name), NULL);
    put(page, LOW_LIMIT, json_get_number(json_object_get(monitor, "limits"), "low"), NULL);
    put(page, HIGH_LIMIT, json_get_number(json_object_get(monitor, "limits"), "high"), NULL);
    put(page, VALID, isfinite(json_get_number(monitor, "estimate")) ? 1 : 0, NULL);
    put(page, STATE, state_code(json_get_text(monitor, "state")), NULL);
    put(page, ALERT_BITS, alerts.bits, NULL);
    put(page, UNACKNOWLEDGED_BITS, alerts.unacknowledged_bits, NULL);
    put(page, AGE, fmin(json_get_number(monitor, "age_s"), UINT16_MAX), NULL);
    put(page, MODEL, json_get_number(monitor, "model"), NULL);
    put(page, PRODUCT, 0, json_get_text(monitor, "product"));
    put(page, NAME, 0, name);
}

/* A monitor without a line stands for one itself. */
static void fill_line(Page page, const json_t *view, const char *name, const json_t *monitor) {
    const char *line_name = json_get_text(monitor, "line");
    const json_t *line = json_object_get(json_object_get(view, "lines"), line_name ? line_name : name);
    put(page, HOLDS, fmin((double)json_get_integer(line, "holds", 0), UINT16_MAX), NULL);
    put(page, HOLDING, json_get_flag(line, "holding"), NULL);
    put(page, CUT_SAMPLE, json_get_flag(json_object_get(line, "sample"), "wanted"), NULL);
}

static double count_holds(const json_t *view) {
    int64_t count = 0;
    const char *name;
    json_t *line;
    json_object_foreach (json_object_get(view, "lines"), name, line) {
        count += json_get_integer(line, "holds", 0);
    }
    return fmin((double)count, UINT16_MAX);
}

static void fill_site(Page page, const json_t *view, uint16_t heartbeat) {
    const AlertSummary alerts = summarise_alerts(view, NULL, NULL);
    put(page, HEARTBEAT, heartbeat, NULL);
    put(page, SERVICE, json_get_flag(view, "service"), NULL);
    put(page, ALERT_COUNT, alerts.count, NULL);
    put(page, UNACKNOWLEDGED_COUNT, alerts.unacknowledged, NULL);
    put(page, ALL_ALERT_BITS, alerts.bits, NULL);
    put(page, TOP_PRIORITY, alerts.priority, NULL);
    put(page, PATTERN, TEST_PATTERN, NULL);
    put(page, ALL_HOLDS, count_holds(view), NULL);
}

static int slot_address(json_int_t slot) {
    return HMI_FIRST_SLOT + HMI_SLOT_REGISTERS * (int)slot;
}

void hmi_map_fill(const json_t *view, const json_t *slots, ByteOrder order, uint16_t heartbeat, uint16_t *registers) {
    uint16_t vacant[HMI_SLOT_REGISTERS] = {0};
    fill_site((Page){site_fields, registers, order}, view, heartbeat);
    fill_monitor((Page){monitor_fields, vacant, order}, NULL, NULL, (AlertSummary){0});
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        memcpy(registers + slot_address(slot), vacant, sizeof vacant);
    const char *name;
    json_t *slot;
    json_object_foreach ((json_t *)slots, name, slot) {
        const json_t *monitor = json_object_get(json_object_get(view, "monitors"), name);
        const Page page = {monitor_fields, registers + slot_address(json_integer_value(slot)), order};
        fill_monitor(page, name, monitor, summarise_alerts(view, name, json_get_text(monitor, "line")));
        fill_line(page, view, name, monitor);
    }
}

static void list_fields(json_t *list, const Field *fields, size_t count, int base, const char *monitor) {
    for (const Field *field = fields; field < fields + count; field++) {
        const char *type = field->type == TYPE_TEXT ? "text" : field->type == TYPE_FLOAT32 ? "float32" : "uint16";
        json_array_append_new(list,
                              json_pack("{si ss si so ss}", "address", base + field->offset, "type", type, "registers",
                                        field->width, "monitor", json_from_text(monitor), "name", field->name));
    }
}

json_t *hmi_map_list(const Config *config, const json_t *slots) {
    json_t *list = json_array(), *slot;
    const char *name;
    list_fields(list, site_fields, COUNT_OF(site_fields), 0, NULL);
    json_object_foreach ((json_t *)slots, name, slot) {
        if (config_find_monitor(config, name) != NONE)
            list_fields(list, monitor_fields, COUNT_OF(monitor_fields), slot_address(json_integer_value(slot)), name);
    }
    return list;
}
