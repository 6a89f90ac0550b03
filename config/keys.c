#include "config/keys.h"

#include "config/config.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define KEY(key, kind, field, ...)                                                                                     \
    { .name = key, .type = KEY_##kind, .offset = offsetof(STRUCT, field), __VA_ARGS__ }
#define PLAIN(key, kind, field) KEY(key, kind, field, .fallback = NULL)
#define RANGED(key, kind, field, usual, least, most)                                                                   \
    KEY(key, kind, field, .fallback = usual, .low = least, .high = most)
#define SECTION(key, field, table) KEY(key, SECTION, field, .keys = table)
#define GROUP(key, table)                                                                                              \
    { .name = key, .type = KEY_SECTION, .keys = table } /* its fields are in the same struct */
#define OTHER(key, table)                                                                                              \
    { .name = key, .type = KEY_OTHER, .keys = table }
#define END                                                                                                            \
    { .name = NULL }

#define ORDERS WORDS("ABCD", "CDAB", "BADC", "DCBA")
#define HOURS(count) ((count)*3600.0)
#define DAYS(count) ((count)*86400.0)
#define YEARS(count) DAYS((count)*365)
#define BIG 1e300

// clang-format off
#define STRUCT SerialConfig
static const Key serial_keys[] = {
    PLAIN("device", PATH, device),
    KEY("baud", INTEGER, baud, .fallback = "19200", .low = 1, .high = 1e9,
        .choices = WORDS("300", "600", "1200", "2400", "4800", "9600", "19200", "38400", "57600", "115200", "230400",
                         "460800", "921600")),
    KEY("parity", CHOICE, parity, .fallback = "even", .choices = WORDS("none", "even", "odd")),
    RANGED("stop_bits", INTEGER, stop_bits, "1", 1, 2),
    KEY("rs485", FLAG, rs485, .fallback = "false"),
    KEY("echo", FLAG, echo, .fallback = "false"),
    END};
#undef STRUCT

#define STRUCT LinkConfig
const Key link_keys[] = {
    KEY("tcp", ENDPOINT, endpoint, .low = 502),
    KEY("rtu_over_tcp", ENDPOINT, endpoint, .low = 0),
    SECTION("serial", serial, serial_keys),
    RANGED("period", DURATION, period, "1s", 0.01, DAYS(1)),
    RANGED("timeout", DURATION, timeout, "1s", 0.001, 60),
    RANGED("unit_id", INTEGER, unit_id, NULL, 0, 255),
    KEY("order", CHOICE, order, .fallback = "ABCD", .choices = ORDERS),
    RANGED("max_registers", INTEGER, max_registers, "125", 1, 125),
    RANGED("max_gap", INTEGER, max_gap, NULL, 0, 123),
    KEY("quirks", SET, quirks,
        .choices = WORDS("leading_zero", "any_unit_id", "wrong_length", "padded_bits", "bits_from_zero")),
    RANGED("pause_after_connect", DURATION, pause_after_connect, "0", 0, 60),
    RANGED("pause_between_requests", DURATION, pause_between_requests, "0", 0, 10),
    RANGED("max_backoff", DURATION, max_backoff, "10s", 0.01, HOURS(1)),
    KEY("close_after_poll", FLAG, close_after_poll, .fallback = "false"),
    OTHER("heartbeat", NULL),
    RANGED("heartbeat_timeout", DURATION, heartbeat_timeout, NULL, 0.01, DAYS(7)),
    END};
#undef STRUCT

#define STRUCT RateConfig
const Key rate_keys[] = {
    OTHER("of", NULL),
    RANGED("per", DURATION, per, NULL, 0.001, DAYS(7)),
    RANGED("over", DURATION, over, "1min", 0.01, DAYS(1)),
    RANGED("wraps_at", NUMBER, wraps_at, NULL, 1e-9, BIG),
    END};
#undef STRUCT

#define STRUCT TagConfig
const Key tag_keys[] = {
    OTHER("link", NULL),
    RANGED("unit_id", INTEGER, unit_id, NULL, 0, 255),
    RANGED("holding", INTEGER, address, NULL, 0, 65535),
    RANGED("input", INTEGER, address, NULL, 0, 65535),
    RANGED("coil", INTEGER, address, NULL, 0, 65535),
    RANGED("discrete", INTEGER, address, NULL, 0, 65535),
    OTHER("modicon", NULL),
    KEY("type", CHOICE, type, .fallback = "uint16",
        .choices = WORDS("uint16", "int16", "uint32", "int32", "uint64", "int64", "float32", "float64", "text")),
    KEY("order", CHOICE, order, .choices = ORDERS),
    RANGED("registers", INTEGER, width, NULL, 1, 31),
    RANGED("bit", INTEGER, bit, NULL, 0, 63),
    RANGED("byte", INTEGER, byte, NULL, 0, 7),
    RANGED("scale", NUMBER, scale, "1", -BIG, BIG),
    RANGED("offset", NUMBER, offset, "0", -BIG, BIG),
    OTHER("invalid", NULL),
    PLAIN("valid", RANGE, valid),
    RANGED("period", DURATION, period, NULL, 0.01, YEARS(1)),
    PLAIN("units", TEXT, units),
    PLAIN("history", TEXT, history_name),
    KEY("steady", FLAG, steady, .fallback = "false"),
    OTHER("expr", NULL),
    OTHER("when", NULL),
    OTHER("rate", rate_keys),
    END};
#undef STRUCT

const Key tag_list_keys[] = {
    OTHER("file", NULL),
    OTHER("encoding", NULL),
    OTHER("ignore", NULL),
    OTHER("defaults", tag_keys),
    END};

#define STRUCT AlertsConfig
static const Key alerts_keys[] = {
    RANGED("on_delay", DURATION, on_delay, "30s", 0, DAYS(7)),
    RANGED("off_delay", DURATION, off_delay, "2min", 0, DAYS(7)),
    RANGED("false_per_month", NUMBER, false_per_month, "0.5", 0.001, 1000),
    KEY("priority", CHOICE, priority, .fallback = "by_kind",
        .choices = WORDS("by_kind", "low", "medium", "high", "critical")),
    PLAIN("action", TEXT, action),
    END};
#undef STRUCT

#define STRUCT AdjustConfig
static const Key adjust_keys[] = {
    PLAIN("range", RANGE, range),
    KEY("effect", CHOICE, effect, .fallback = "unknown", .choices = WORDS("unknown", "up", "down")),
    RANGED("cost", NUMBER, cost, "1", -BIG, BIG),
    END};
#undef STRUCT

#define STRUCT InputConfig
const Key input_keys[] = {
    OTHER("tag", NULL),
    OTHER("time_in", NULL),
    OTHER("name", NULL),
    OTHER("at", NULL),
    RANGED("delay", DURATION, delay, "0", 0, DAYS(30)),
    RANGED("average", DURATION, average, "0", 0, DAYS(30)),
    KEY("pinned", FLAG, pinned, .fallback = "false"),
    SECTION("adjust", adjust, adjust_keys),
    END};
#undef STRUCT

#define STRUCT Range
const Key product_limit_keys[] = {
    RANGED("low", LOW, low, NULL, -BIG, BIG),
    RANGED("high", HIGH, high, NULL, -BIG, BIG),
    END};
#undef STRUCT

#define STRUCT LimitsConfig
static const Key limits_keys[] = {
    RANGED("low", LOW, all.low, NULL, -BIG, BIG),
    RANGED("high", HIGH, all.high, NULL, -BIG, BIG),
    OTHER("products", product_limit_keys),
    RANGED("risk", NUMBER, risk, "0.5", 0.001, 0.999),
    RANGED("deadband", NUMBER, deadband, NULL, 0, BIG),
    KEY("while", CHOICE, applies, .fallback = "by_side", .choices = WORDS("by_side", "always", "running")),
    RANGED("inrush", DURATION, inrush, "20s", 0, DAYS(1)),
    END};
#undef STRUCT

#define STRUCT LabConfig
static const Key lab_column_keys[] = {
    PLAIN("time", TEXTS, time_columns),
    PLAIN("reported", TEXTS, reported_columns),
    PLAIN("value", TEXTS, value_columns),
    PLAIN("product", TEXT, product_column),
    PLAIN("id", TEXT, id_column),
    END};

static const Key lab_keys[] = {
    GROUP("columns", lab_column_keys),
    OTHER("only", NULL),
    RANGED("reported_after", DURATION, reported_after, NULL, 0, YEARS(1)),
    RANGED("overdue_after", DURATION, overdue_after, "0", 0, YEARS(1)),
    PLAIN("valid", RANGE, valid),
    PLAIN("watch", PATH, watch),
    PLAIN("sheet", TEXT, sheet),
    PLAIN("encoding", TEXT, encoding),
    KEY("decimal", WORD, decimal, .choices = WORDS("point", "comma")),
    KEY("dates", WORD, dates, .choices = WORDS("dmy", "mdy", "ymd")),
    OTHER("day_start", NULL),
    PLAIN("missing", TEXTS, missing),
    END};
#undef STRUCT

#define STRUCT RetrainConfig
static const Key retrain_keys[] = {
    RANGED("every", DURATION, every, NULL, 0, YEARS(1)),
    RANGED("accuracy_goal", NUMBER, accuracy_goal, NULL, 0, BIG),
    KEY("needs_approval", FLAG, needs_approval, .fallback = "false"),
    RANGED("max_rows", INTEGER, max_rows, "1000", 50, 5000),
    RANGED("seed", INTEGER, seed, "1", 0, 2147483647),
    RANGED("folds", INTEGER, folds, "5", 2, 100),
    KEY("method", WORD, method, .choices = WORDS("auto", "svr", "nn", "ridge")),
    KEY("search", WORD, search, .choices = WORDS("grid", "fast", "fish")),
    KEY("screen", WORD, screen, .choices = WORDS("gra", "gra-mean", "off")),
    KEY("evolve", WORD, evolve, .choices = WORDS("off", "weights", "split", "both")),
    RANGED("c", NUMBERS, c, NULL, 1e-6, 1e6),
    RANGED("gamma", NUMBERS, gamma, NULL, 1e-12, 1e12),
    RANGED("epsilon", NUMBERS, epsilon, NULL, 0, 100),
    RANGED("hidden", NUMBERS, hidden, NULL, 1, 64),
    END};
#undef STRUCT

#define STRUCT BaselineConfig
static const Key baseline_keys[] = {
    RANGED("learn", DURATION, learn, "14d", 0.1, YEARS(2)),
    PLAIN("from", TIME, from),
    PLAIN("to", TIME, to),
    END};
#undef STRUCT

#define STRUCT DriftConfig
static const Key drift_keys[] = {
    KEY("direction", CHOICE, direction, .fallback = "either", .choices = WORDS("either", "up", "down")),
    OTHER("least_shift", NULL),
    END};
#undef STRUCT

const Key target_keys[] = {OTHER("tag", NULL), END};

#define STRUCT MonitorConfig
const Key monitor_keys[] = {
    OTHER("target", target_keys),
    PLAIN("units", TEXT, units),
    OTHER("line", NULL),
    OTHER("sampled_at", NULL),
    OTHER("inputs", input_keys),
    RANGED("period", DURATION, period, NULL, 0.01, YEARS(1)),
    PLAIN("models", PATHS, model_files),
    SECTION("limits", limits, limits_keys),
    SECTION("alerts", alerts, alerts_keys),
    SECTION("lab", lab, lab_keys),
    SECTION("retrain", retrain, retrain_keys),
    SECTION("baseline", baseline, baseline_keys),
    SECTION("drift", drift, drift_keys),
    RANGED("hmi_slot", INTEGER, hmi_slot, NULL, 0, 999),
    END};
#undef STRUCT

#define STRUCT StationConfig
const Key station_keys[] = {
    RANGED("at_m", NUMBER, from_m, NULL, -1e5, 1e5),
    RANGED("from_m", NUMBER, from_m, NULL, -1e5, 1e5),
    RANGED("to_m", NUMBER, to_m, NULL, -1e5, 1e5),
    RANGED("plus", DURATION, plus, "0", 0, DAYS(7)),
    END};
#undef STRUCT

const Key product_keys[] = {OTHER("codes", NULL), END};

#define STRUCT LineConfig
static const Key speed_keys[] = {
    OTHER("tag", NULL),
    RANGED("to_m_per_s", NUMBER, to_m_per_s, NULL, 1e-9, 1e9),
    END};

static const Key settle_keys[] = {
    RANGED("start", DURATION, settle_start, "5min", 0, DAYS(1)),
    RANGED("change", DURATION, settle_change, "2min", 0, DAYS(1)),
    END};

static const Key product_tag_keys[] = {OTHER("tag", NULL), OTHER("at", NULL), END};
static const Key volume_keys[] = {OTHER("tag", NULL), END};

static const Key resin_keys[] = {
    OTHER("tag", NULL),
    OTHER("dose", NULL),
    OTHER("dosed_flow", NULL),
    RANGED("price", NUMBER, resin.price, NULL, 0, 1e9),
    END};

static const Key holds_keys[] = {
    RANGED("risk", NUMBER, holds.risk, "0.1", 0.001, 1),
    RANGED("next_to_a_test", DURATION, holds.next_to_a_test, "30min", 10, HOURS(12)),
    RANGED("ships_after", DURATION, holds.ships_after, "8h", 0, DAYS(5)),
    END};

static const Key sampling_keys[] = {RANGED("per_day", INTEGER, samples_per_day, "6", 0, 24), END};

const Key line_keys[] = {
    OTHER("template", NULL),
    OTHER("link", NULL),
    RANGED("unit_id", INTEGER, unit_id, NULL, 0, 255),
    RANGED("address_offset", INTEGER, address_offset, "0", 0, 65535),
    GROUP("speed", speed_keys),
    OTHER("running", NULL),
    GROUP("settle", settle_keys),
    OTHER("stations", station_keys),
    GROUP("product", product_tag_keys),
    OTHER("products", product_keys),
    GROUP("order", product_tag_keys),
    GROUP("stack", product_tag_keys),
    GROUP("volume", volume_keys),
    GROUP("resin", resin_keys),
    GROUP("holds", holds_keys),
    GROUP("sampling", sampling_keys),
    OTHER("tags", tag_keys),
    OTHER("monitors", monitor_keys),
    OTHER("properties", NULL),
    OTHER("inputs", NULL),
    OTHER("sampled_at", NULL),
    OTHER("period", NULL),
    OTHER("lab", NULL),
    OTHER("retrain", NULL),
    OTHER("specification", NULL),
    END};
#undef STRUCT

#define STRUCT StoreConfig
static const Key store_keys[] = {
    RANGED("keep_raw", DURATION, keep_raw, "30d", 60, YEARS(100)),
    RANGED("max_raw_size", SIZE, max_raw_bytes, "2GB", 1e5, 1e15),
    RANGED("keep_means", DURATION, keep_means, "5y", 60, YEARS(100)),
    END};
#undef STRUCT

#define STRUCT TrainerConfig
static const Key trainer_keys[] = {
    RANGED("timeout", DURATION, timeout, "30min", 0.001, DAYS(1)),
    RANGED("max_memory", SIZE, max_memory_bytes, "1GB", 1e6, 1e15),
    END};
#undef STRUCT

#define STRUCT WebConfig
static const Key web_keys[] = {
    KEY("listen", ENDPOINT, listen, .fallback = "127.0.0.1:8620", .low = 8620),
    PLAIN("host_names", TEXTS, host_names),
    PLAIN("users_file", PATH, users_file),
    PLAIN("certificate_file", PATH, certificate_file),
    PLAIN("key_file", PATH, key_file),
    END};
#undef STRUCT

#define STRUCT MqttConfig
static const Key mqtt_keys[] = {
    KEY("broker", ENDPOINT, broker, .low = 1883),
    PLAIN("topic", TEXT, topic),
    PLAIN("client_id", TEXT, client_id),
    PLAIN("user", TEXT, user),
    PLAIN("password_file", PATH, password_file),
    KEY("allow_clear_password", FLAG, allow_clear_password, .fallback = "false"),
    KEY("retain", FLAG, retain, .fallback = "true"),
    PLAIN("ca_file", PATH, ca_file),
    PLAIN("certificate_file", PATH, certificate_file),
    PLAIN("key_file", PATH, key_file),
    END};
#undef STRUCT

#define STRUCT HmiConfig
static const Key hmi_keys[] = {
    KEY("listen", ENDPOINT, listen, .low = 0),
    KEY("order", CHOICE, order, .fallback = "ABCD", .choices = ORDERS),
    END};
#undef STRUCT

#define STRUCT Config
const Key config_keys[] = {
    KEY("state_dir", PATH, state_dir, .fallback = "/var/lib/millwatch"),
    PLAIN("timezone", TEXT, timezone),
    OTHER("anchors", NULL),
    OTHER("links", link_keys),
    OTHER("tags", tag_keys),
    OTHER("tag_lists", tag_list_keys),
    OTHER("lines", line_keys),
    OTHER("templates", line_keys),
    OTHER("monitors", monitor_keys),
    SECTION("alerts", alerts, alerts_keys),
    SECTION("store", store, store_keys),
    SECTION("trainer", trainer, trainer_keys),
    SECTION("web", web, web_keys),
    SECTION("mqtt", mqtt, mqtt_keys),
    SECTION("hmi", hmi, hmi_keys),
    END};
// clang-format on

const Key *keys_find(const Key *keys, const char *name) {
    for (const Key *key = keys; key->name; key++)
        if (strcmp(key->name, name) == 0)
            return key;
    return NULL;
}
