/* The checked, read-only configuration. Templates are expanded, defaults filled in, paths made absolute, and names
 * resolved to indexes, where NONE means "not set". A number that is not set is NaN; a text, NULL. */
#pragma once

#include <math.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/timestamp.h"

#define DEFAULT_CONFIG_PATH "/etc/millwatch/millwatch.yaml"

typedef ARRAY(char *) TextList;
typedef ARRAY(double) NumberList;
typedef ARRAY(size_t) IndexList;

/* For a list that owns its texts; a config's own lists do not. */
void text_list_free(TextList *list);

typedef struct {
    double low, high;
} Range;

/* Whether it has a limit on either side. */
static inline bool range_is_bounded(Range range) {
    return isfinite(range.low) || isfinite(range.high);
}

typedef enum { TRANSPORT_TCP, TRANSPORT_RTU_OVER_TCP, TRANSPORT_SERIAL } Transport;
typedef enum { PARITY_NONE, PARITY_EVEN, PARITY_ODD } Parity;
typedef enum { ORDER_ABCD, ORDER_CDAB, ORDER_BADC, ORDER_DCBA } ByteOrder;

typedef struct {
    char *host;
    int port;
} Endpoint;

typedef struct {
    char *device;
    int baud, stop_bits;
    Parity parity;
    bool rs485; /* the kernel drives the transceiver */
    bool echo;  /* the adapter repeats each request */
} SerialConfig;

/* A device's known departures from the protocol, in the order of the key's choices. */
typedef enum {
    QUIRK_LEADING_ZERO = 1 << 0,
    QUIRK_ANY_UNIT_ID = 1 << 1,
    QUIRK_WRONG_LENGTH = 1 << 2,
    QUIRK_PADDED_BITS = 1 << 3,
    QUIRK_BITS_FROM_ZERO = 1 << 4,
} Quirk;

typedef struct {
    char *name;
    int source_line;
    Transport transport;
    Endpoint endpoint;
    SerialConfig serial;
    Duration period, timeout;
    Duration pause_after_connect, pause_between_requests, max_backoff;
    int max_registers; /* in one request */
    int max_gap;       /* unused registers that a request may span, or -1 */
    unsigned quirks;
    Duration alert_delay; /* how long it must be down to raise an alert */
    bool close_after_poll;
    size_t heartbeat; /* a tag that must keep changing */
    Duration heartbeat_timeout;
    int unit_id; /* this and the order are already copied into its tags */
    ByteOrder order;
} LinkConfig;

typedef enum {
    SOURCE_HOLDING,
    SOURCE_INPUT,
    SOURCE_COIL,
    SOURCE_DISCRETE,
    SOURCE_EXPRESSION, /* derived */
    SOURCE_RATE,       /* derived */
    SOURCE_FILE,       /* has no address: known only from history files */
} TagSource;

typedef enum {
    TYPE_UINT16,
    TYPE_INT16,
    TYPE_UINT32,
    TYPE_INT32,
    TYPE_UINT64,
    TYPE_INT64,
    TYPE_FLOAT32,
    TYPE_FLOAT64,
    TYPE_TEXT,
} TagType;

/* Arithmetic and logic on tags; see config/expression.h. `text` is NULL where there is none. */
typedef struct {
    char *text;
    TextList names; /* as written in the text */
    IndexList tags; /* the tag behind each name */
} Formula;

typedef struct {
    size_t counter;  /* a tag */
    Duration per;    /* the rate is the counter's rise in this time */
    Duration over;   /* measured across this window */
    double wraps_at; /* the counter's span, in its scaled units */
} RateConfig;

typedef struct {
    Formula expression, when;
    RateConfig rate;
} Derivation;

/* There may be a quarter of a million, so what few of them have is held apart. */
typedef struct {
    char *name;
    char *units;
    char *history_name;
    const Derivation *derivation; /* for a tag that is not derived, a shared one with no formula and no counter */
    size_t link;
    size_t line; /* the line that defines it or whose monitors use it */
    TagSource source;
    int unit_id, address;
    int width; /* registers, or 1 for a coil or a discrete input */
    TagType type;
    ByteOrder order;
    int bit, byte; /* -1, or counted from the least significant */
    double scale, offset;
    Range valid;       /* infinite where not set */
    Duration period;   /* of polling, of the slowest source, or of a file's rows (0 if unknown) */
    uint64_t *invalid; /* raw bits, after the byte order is undone, zero-extended */
    uint16_t invalid_count;
    bool steady; /* normally stands still, so it is never called frozen */
} TagConfig;

/* Material at a station is at from_m to to_m (equal for a point), and reaches that place `plus` after the station. */
typedef struct {
    char *name;
    double from_m, to_m;
    Duration plus;
} StationConfig;

typedef struct {
    char *name;
    NumberList codes; /* each a text_code() */
} ProductConfig;

/* A tag whose number or text names the board that is at a station. */
typedef struct {
    size_t tag, at;
} LabelConfig;

typedef struct {
    size_t flow;       /* a tag, in kg/h */
    size_t dose;       /* the tag of the input that says how much a board gets */
    size_t dosed_flow; /* the part of the flow that the dose sets; by default all */
    double price;      /* of a kg */
} ResinConfig;

typedef struct {
    double risk;             /* board is held if its chance of being past a limit is higher */
    Duration ships_after;    /* until then, lab results may still clear it */
    Duration next_to_a_test; /* a failure always holds its product for this long either way */
} HoldsConfig;

typedef struct {
    char *name;
    int source_line;
    size_t speed; /* a tag */
    double to_m_per_s;
    Formula running; /* without one the line always runs */
    Duration settle_start, settle_change;
    ARRAY(StationConfig) stations;
    size_t product;    /* a tag */
    size_t product_at; /* a station */
    ARRAY(ProductConfig) products;
    char *specification_file;
    LabelConfig order, stack;
    size_t volume; /* a tag, in m3/h */
    ResinConfig resin;
    HoldsConfig holds;
    int samples_per_day; /* that the lab may be asked for */
    size_t link;         /* these three are already applied to its tags */
    int unit_id, address_offset;
} LineConfig;

typedef enum { EFFECT_UNKNOWN, EFFECT_UP, EFFECT_DOWN } Effect;

typedef struct {
    bool allowed;
    Range range;
    Effect effect; /* of raising the input, on the target */
    double cost;   /* of one unit of the input */
} AdjustConfig;

typedef struct {
    char *name;
    size_t tag;     /* NONE for the time spent in `station` */
    size_t station; /* of the monitor's line */
    Duration delay, average;
    bool pinned; /* screening keeps it */
    AdjustConfig adjust;
} InputConfig;

typedef struct {
    char *product;
    Range limits;
} ProductLimits;

/* When a measured target's limits hold. By side: the high one always, and the low one while the line runs. */
typedef enum { WHILE_BY_SIDE, WHILE_ALWAYS, WHILE_RUNNING } LimitsWhile;

typedef struct {
    Range all; /* infinite where not set */
    ARRAY(ProductLimits) products;
    double risk;
    double deadband; /* in the target's units; NaN to derive it from the noise */
    LimitsWhile applies;
    Duration inrush;
} LimitsConfig;

typedef enum { PRIORITY_BY_KIND, PRIORITY_LOW, PRIORITY_MEDIUM, PRIORITY_HIGH, PRIORITY_CRITICAL } Priority;

typedef struct {
    Duration on_delay, off_delay;
    bool delays_given; /* either was written, here or at the top level */
    double false_per_month;
    Priority priority;
    char *action; /* the site's own advice to the operator */
} AlertsConfig;

typedef struct {
    char *column, *value;
} LabFilter;

typedef struct {
    TextList time_columns, reported_columns, value_columns; /* empty for the default names */
    char *product_column, *id_column;
    ARRAY(LabFilter) only;
    Duration reported_after; /* -1 where not set */
    Duration overdue_after;  /* 0 to derive it from the usual gap */
    Range valid;             /* results outside it are held; infinite where not set */
    char *watch;             /* a folder, or a pattern of files */

    /* As the options of `import`, which beat them. */
    char *sheet, *encoding, *decimal, *dates;
    bool has_day_start;
    Duration day_start;
    TextList missing;
} LabConfig;

/* The texts are spelt as `millwatch train` takes them; NULL or empty means the default. */
typedef struct {
    Duration every;       /* 0 to go by the number of new results alone */
    double accuracy_goal; /* RMSE in the target's units */
    bool needs_approval;
    int max_rows;
    int seed, folds;
    char *method, *search, *screen, *evolve;
    NumberList c, gamma, epsilon, hidden;
} RetrainConfig;

typedef struct {
    Duration learn;
    Time from, to; /* a period declared healthy, or NO_TIME */
} BaselineConfig;

typedef enum { DIRECTION_EITHER, DIRECTION_UP, DIRECTION_DOWN } DriftDirection;

/* Which departures from the baseline matter. */
typedef struct {
    DriftDirection direction;
    double least_amount, least_share; /* in the target's units, and of the expected value; at most one is above 0 */
} DriftConfig;

/* Who measures a monitor's target: the lab, now and then, or a sensor, all the time. */
typedef enum { MONITOR_LAB, MONITOR_MEASURED } MonitorKind;

static inline const char *monitor_kind_name(MonitorKind kind) {
    return kind == MONITOR_LAB ? "lab" : "measured";
}

typedef struct {
    char *name;
    const char *short_name; /* without its line's, where it is written inside that */
    int source_line;
    char *units;
    MonitorKind kind;
    size_t target; /* the tag of a measured one; else NONE */
    size_t line;
    size_t sampled_at; /* a station */
    Duration period;
    ARRAY(InputConfig) inputs;
    TextList model_files;
    LimitsConfig limits;
    AlertsConfig alerts;
    LabConfig lab;
    RetrainConfig retrain;
    BaselineConfig baseline;
    DriftConfig drift;
    int hmi_slot; /* its place among the HMI's registers, or -1 */
} MonitorConfig;

typedef struct {
    Duration keep_raw, keep_means;
    int64_t max_raw_bytes;
} StoreConfig;

typedef struct {
    Duration timeout;
    int64_t max_memory_bytes;
} TrainerConfig;

typedef struct {
    Endpoint listen;
    char *users_file, *certificate_file, *key_file;
    TextList host_names; /* that browsers may use for it */
} WebConfig;

typedef struct {
    Endpoint broker; /* no host: MQTT is off */
    char *topic, *client_id, *user, *password_file, *ca_file, *certificate_file, *key_file;
    bool allow_clear_password, retain;
    int source_line;
} MqttConfig;

typedef struct {
    Endpoint listen; /* no host: the HMI server is off */
    ByteOrder order;
} HmiConfig;

typedef struct {
    char *path;
    char *state_dir;
    char *timezone;
    TextList tag_list_files;
    ARRAY(LinkConfig) links;
    ARRAY(TagConfig) tags; /* a derived tag comes after all that it is derived from */
    ARRAY(LineConfig) lines;
    LineConfig bare_line; /* the defaults, for a monitor that has no line */
    ARRAY(MonitorConfig) monitors;
    AlertsConfig alerts;
    StoreConfig store;
    TrainerConfig trainer;
    WebConfig web;
    MqttConfig mqtt;
    HmiConfig hmi;
    struct Arena *memory; /* holds everything above */
    struct NameIndex *tag_index, *line_index, *monitor_index;
} Config;

/* On failure `*mistakes` is a text to free, with a line "FILE:LINE: what is wrong" for each. */
Status config_load(const char *path, Config **config, char **mistakes);

/* The same for YAML in memory; `path` names it in messages and anchors relative paths. */
Status config_parse(const char *path, const char *yaml, size_t size, Config **config, char **mistakes);

/* Only `state_dir` and `timezone`, so that the service can be reached while the rest has mistakes. The zone is
 * not checked. */
Status config_load_essentials(const char *path, Config **config, Error *error);

void config_destroy(Config *config);
DEFINE_AUTO(Config, config_destroy)

/* An index, or NONE. */
size_t config_find_tag(const Config *config, const char *name);
size_t config_find_line(const Config *config, const char *name);
size_t config_find_monitor(const Config *config, const char *name);

/* The limits that apply to a product, which is NULL or empty for none. */
Range config_limits(const MonitorConfig *monitor, const char *product);

/* Why a product lacks the limits that a monitor's others have, or NULL. */
const char *config_unguarded(const Config *config, const MonitorConfig *monitor, const char *product);

/* "HOST:PORT" or "[IPV6]:PORT". The port may be left out unless `usual_port` is 0. Free the host. */
Status endpoint_parse(const char *text, int usual_port, Endpoint *endpoint, Error *error);

/* Whether the host is this machine, judged without a look-up. */
bool endpoint_is_loopback(const Endpoint *endpoint);

/* The number that stands for a category's text: the number itself if it is one, else a hash. */
double text_code(const char *text);

static inline bool tag_is_polled(const TagConfig *tag) {
    return tag->source <= SOURCE_DISCRETE;
}

static inline bool tag_is_derived(const TagConfig *tag) {
    return tag->source == SOURCE_EXPRESSION || tag->source == SOURCE_RATE;
}
