#include "daemon/store/quality.h"

#include <math.h>

#include "daemon/engine/lab/characteristic.h"
#include "daemon/engine/lab/sample_product.h"
#include "daemon/store/lab.h"
#include "daemon/store/samples.h"
#include "models/statistics.h"

/* The accepted results of one monitor and product, in the order of cutting. */
typedef struct {
    const MonitorConfig *monitor;
    const LabResult *items;
    size_t count;
    Range limits;
} Boards;

static double board_deviation(const LabResult *board) {
    return board->specimen_count > 1 ? deviation_of(board->specimens, board->specimen_count) : NAN;
}

static double pooled_deviation(const Boards *boards) {
    double squares = 0, freedom = 0;
    for (const LabResult *board = boards->items; board < boards->items + boards->count; board++)
        if (board->specimen_count > 1) {
            squares += (double)(board->specimen_count - 1) * pow(board_deviation(board), 2);
            freedom += (double)(board->specimen_count - 1);
        }
    return freedom > 0 ? sqrt(squares / freedom) : NAN;
}

static json_t *control_chart(const Boards *boards, const double *means, double centre, double within) {
    const Range control = control_limits_of(means, boards->count);
    json_t *points = json_array();
    for (size_t i = 0; i < boards->count; i++) {
        const LabResult *board = &boards->items[i];
        const double deviation = board_deviation(board), widest = deviation_limit(within, board->specimen_count);
        json_t *signals = json_array();
        if (boards->count > 1 && !lab_passes(board->value, control))
            json_array_append_new(signals, json_string("outside"));
        if (ends_a_run(means, i, centre))
            json_array_append_new(signals, json_string("run"));
        if (deviation > widest)
            json_array_append_new(signals, json_string("scatter"));
        json_array_append_new(
            points, json_pack("{sI so so so sI so so sb so}", "id", (json_int_t)board->id, "sample_id",
                              json_from_filled_text(board->sample_id), "sampled", json_from_time(board->sampled),
                              "mean", json_from_number(board->value), "specimens", (json_int_t)board->specimen_count,
                              "deviation", json_from_number(deviation), "deviation_limit", json_from_number(widest),
                              "failed", !lab_passes(board->value, boards->limits), "signals", signals));
    }
    return json_pack("{so so so so}", "centre", json_from_number(centre), "low", json_from_number(control.low), "high",
                     json_from_number(control.high), "points", points);
}

static json_t *summary_of(const Boards *boards, const char *product, size_t held) {
    AUTO_FREE double *means = NEW(double, boards->count);
    size_t failed = 0;
    for (size_t i = 0; i < boards->count; i++) {
        means[i] = boards->items[i].value;
        failed += !lab_passes(means[i], boards->limits);
    }
    const Characteristic found = characteristic_of(means, boards->count);
    const double within = pooled_deviation(boards);
    const bool judged = boards->count > 1 && range_is_bounded(boards->limits);
    const bool conforms =
        lab_passes(found.five_percent.low, boards->limits) && lab_passes(found.five_percent.high, boards->limits);
    json_t *row =
        json_pack("{so so sI so so so so so so}", "monitor", json_from_text(boards->monitor->name), "product",
                  json_from_filled_text(product), "boards", (json_int_t)boards->count, "mean",
                  json_from_number(found.mean), "between", json_from_number(found.between), "within",
                  json_from_number(within), "lower", json_from_number(found.five_percent.low), "upper",
                  json_from_number(found.five_percent.high), "conforms", judged ? json_boolean(conforms) : json_null());
    json_object_update_new(
        row, json_pack("{so so so so so sI sI so so so}", "property", json_from_text(boards->monitor->short_name),
                       "units", json_from_text(boards->monitor->units), "t", json_from_number(found.t), "low_limit",
                       json_from_number(boards->limits.low), "high_limit", json_from_number(boards->limits.high),
                       "failed", (json_int_t)failed, "held", (json_int_t)held, "from",
                       json_from_time(boards->count ? boards->items[0].sampled : NO_TIME), "to",
                       json_from_time(boards->count ? boards->items[boards->count - 1].sampled : NO_TIME), "chart",
                       control_chart(boards, means, found.mean, within)));
    return row;
}

static int compare_boards(const void *left, const void *right) {
    const LabResult *a = left, *b = right;
    const int by_product = strcmp(a->product, b->product);
    if (by_product || a->standing != b->standing)
        return by_product ? by_product : (int)a->standing - (int)b->standing;
    return a->sampled != b->sampled ? (a->sampled > b->sampled) - (a->sampled < b->sampled)
                                    : (a->id > b->id) - (a->id < b->id);
}

/* `results` are one product's: the accepted ones, and then the held. */
static json_t *product_row(const MonitorConfig *monitor, const LabResult *results, size_t count, size_t most) {
    size_t accepted = 0, held = 0;
    while (accepted < count && results[accepted].standing == LAB_ACCEPTED)
        accepted++;
    const size_t first = accepted - MIN(accepted, most);
    for (size_t i = accepted; i < count; i++)
        held += !first || results[i].sampled >= results[first].sampled;
    const Boards boards = {monitor, results + first, accepted - first, config_limits(monitor, results->product)};
    return summary_of(&boards, results->product, held);
}

static Status add_rows(Store *store, const Config *config, size_t index, QualityQuery query, json_t *rows,
                       Error *error) {
    const MonitorConfig *monitor = &config->monitors.items[index];
    const size_t most = query.boards ? query.boards : query.from > 0 ? SIZE_MAX : USUAL_BOARDS;
    const char *listed = query.product ? product_listed(config, index, query.product) : NULL;
    AUTO(StoreArchive) stored = store_archive_create(store, config);
    const Archive archive = store_archive(stored);
    AUTO_RESULTS results = {0};
    TRY(store_lab_list(store, config,
                       (LabQuery){.monitor = monitor->name, .from = query.from, .to = query.to, .current = true},
                       &results, error));
    TRY(lab_fill_products(config, &archive, results.items, results.count, error));
    if (results.count)
        qsort(results.items, results.count, sizeof(LabResult), compare_boards);
    for (size_t first = 0, end = 0; first < results.count; first = end) {
        const char *product = results.items[first].product;
        while (end < results.count && text_equal(results.items[end].product, product))
            end++;
        if (!query.product || text_equal(product, listed ? listed : query.product))
            json_array_append_new(rows, product_row(monitor, &results.items[first], end - first, most));
    }
    return OK;
}

static bool is_asked_for(const Config *config, const MonitorConfig *monitor, const char *subject) {
    if (subject && config_find_monitor(config, subject) != NONE)
        return monitor->kind == MONITOR_LAB && text_equal(subject, monitor->name);
    return monitor->kind == MONITOR_LAB &&
           (!subject || text_equal(subject, monitor->short_name) ||
            (monitor->line != NONE && text_equal(subject, config->lines.items[monitor->line].name)));
}

Status store_quality(Store *store, const Config *config, QualityQuery query, json_t **rows, Error *error) {
    AUTO(json_t) made = json_array();
    size_t found = 0;
    for (size_t i = 0; i < config->monitors.count; i++)
        if (is_asked_for(config, &config->monitors.items[i], query.subject)) {
            found++;
            TRY(store ? add_rows(store, config, i, query, made, error) : OK);
        }
    if (!found && query.subject)
        return refuse(error, "'%.80s' is no lab monitor, property or line that has one", query.subject);
    *rows = TAKE(made);
    return OK;
}
