/* Format 1 has "members" (models), "rows" (a Dataset whose outputs hold each row's other fields) and "notes", which are
 * null for model files, and otherwise a lab monitor's or a baseline's. */
#include "daemon/engine/model_set_upgrade.h"

#include <inttypes.h>
#include <xxhash.h>

#include "models/json_arrays.h"
#include "models/statistics.h"

/* The outputs of a lab monitor's rows, whose times are in seconds, and of a baseline's. */
enum { VALUE, KEY, TIME, REPORTED, PRODUCT, FRESH, NOISE, ESTIMATE, DEVIATION, DRIFT, FIRST_MEMBER, LAB_OUTPUTS = 15 };
enum { BASELINE_VALUE, BASELINE_TIME, BASELINE_PRODUCT, BASELINE_OUTPUTS };

static Status damaged(Error *error) {
    return refuse(error, "its rows do not match its notes");
}

static Time time_of(double microseconds) {
    return fabs(microseconds) < (double)NEVER ? llround(microseconds) : NO_TIME;
}

static RowKey key_of(double key) {
    return fabs(key) <= 0x1p53 ? (RowKey)key : 0;
}

static void add_member(json_t *members, MemberKind kind, bool blended, double weight, json_t *fit) {
    json_array_append_new(members, json_pack("{ss sb so so}", "kind", member_kind_name(kind), "blended", blended,
                                             "weight", json_from_number(weight), "fit", fit));
}

static Status add_model(json_t *members, json_t *json, double weight, MemberKind *kind, Error *error) {
    static const MemberKind kinds[] = {
        [METHOD_SVR] = MEMBER_SVR, [METHOD_NN] = MEMBER_NN, [METHOD_RIDGE] = MEMBER_RIDGE, [METHOD_AUTO] = MEMBER_FILE};
    AUTO(Model) model = NULL;
    TRY(model_from_json(json, &model, error));
    *kind = kinds[model_method(model)];
    add_member(members, *kind, true, weight, json_pack("{sO}", "model", json));
    return OK;
}

static json_t *keys_to_json(const double *numbers, size_t count) {
    AUTO_FREE RowKey *keys = NEW(RowKey, count);
    for (size_t i = 0; i < count; i++)
        keys[i] = key_of(numbers[i]);
    return row_keys_to_json(&(RowKeys){keys, count, count});
}

static Status lab_training(const json_t *notes, json_t **lab, Error *error) {
    const json_t *recipe = json_object_get(notes, "recipe"), *set_aside = json_object_get(recipe, "set_aside");
    const size_t count = (size_t)json_get_integer(notes, "passed_over_count", 0);
    if (count > DATASET_MAX_ROWS)
        return damaged(error);
    AUTO_FREE double *left_out = NEW(double, count), *rejected = NEW(double, json_array_size(set_aside));
    if (!doubles_from_json(json_object_get(notes, "passed_over"), left_out, count) ||
        !json_to_numbers(set_aside, rejected, json_array_size(set_aside)))
        return damaged(error);
    AUTO_FREE char *keys =
        json_exact_text(json_object_get(notes, "keys") ? json_object_get(notes, "keys") : json_null());
    AUTO_FREE char *settings = text_format("%016" PRIx64, (uint64_t)XXH3_64bits(keys, strlen(keys)));
    *lab = json_pack("{sI sI so ss so}", "tuned_rows", (json_int_t)json_get_integer(recipe, "tuned_rows", 0),
                     "rows_since_tuning", (json_int_t)json_get_integer(recipe, "rows_since_tuning", 0), "rejected",
                     keys_to_json(rejected, json_array_size(set_aside)), "settings", settings, "left_out",
                     keys_to_json(left_out, count));
    return OK;
}

/* `kinds` are those of the blended members, in the order of their columns. */
static Observation lab_observation(const double *fields, const MemberKind *kinds, size_t count) {
    Observation observation = observation_of(key_of(fields[KEY]), fields[VALUE], time_of(1e6 * fields[TIME]),
                                             time_of(1e6 * fields[REPORTED]), product_id(fields[PRODUCT]));
    observation.extra_noise = fields[NOISE];
    observation.admission = fields[FRESH] > 0 ? ROW_ON_PROBATION : ROW_ADMITTED;
    observation.hindcast.value = fields[ESTIMATE];
    observation.hindcast.deviation = fields[DEVIATION];
    observation.hindcast.drift = fields[DRIFT];
    for (size_t i = 0; i < count; i++)
        observation.hindcast.members[kinds[i]] = fields[FIRST_MEMBER + i];
    return observation;
}

static TrainingRows *rows_like(const Dataset *table, const Lags *lags) {
    const FeatureLayout layout = lags_layout(lags, table->inputs / (1 + lags->count));
    return training_rows_create(&layout, (const char *const *)table->input_names, table->rows);
}

static Status upgrade_lab(const json_t *notes, const json_t *models, const Dataset *table, json_t *trained,
                          Error *error) {
    const json_t *recipe = json_object_get(notes, "recipe");
    const Lags lags = lags_from_json(json_object_get(notes, "lags"));
    const bool blended = json_get_flag(recipe, "processes_vote");
    MemberKind kinds[LAB_OUTPUTS - FIRST_MEMBER] = {MEMBER_GP_SHARP, MEMBER_GP_SMOOTH};
    size_t count = blended ? 2 : 0;
    if (table->outputs != LAB_OUTPUTS || table->inputs % (1 + lags.count) ||
        count + json_array_size(models) > COUNT_OF(kinds))
        return damaged(error);
    AUTO(json_t) members = json_array();
    add_member(members, MEMBER_GP_SHARP, blended, 3, json_incref(json_object_get(recipe, "sharp")));
    add_member(members, MEMBER_GP_SMOOTH, blended, 3, json_incref(json_object_get(recipe, "smooth")));
    for (size_t i = 0; i < json_array_size(models); i++)
        TRY(add_model(members, json_array_get(models, i), 1, &kinds[count++], error));
    AUTO(TrainingRows) rows = rows_like(table, &lags);
    for (size_t row = 0; row < table->rows; row++) {
        const Observation observation = lab_observation(table->y + row * LAB_OUTPUTS, kinds, count);
        training_rows_add(rows, table->x + row * table->inputs, table->inputs, &observation);
    }
    json_t *lab = NULL;
    TRY(lab_training(notes, &lab, error));
    json_object_update_new(trained, json_pack("{so so s{sO si s[iiii] sb} so}", "lags", lags_to_json(&lags), "rows",
                                              training_rows_to_json(rows), "ensemble", "members", members, "level", 0,
                                              "scatter", 0, 0, 1, 0, "bounded", true, "lab", lab));
    return OK;
}

/* Its level held the share of the mean that the members' weights left over. */
static Status upgrade_baseline(json_t *notes, const json_t *models, const Dataset *table, json_t *trained,
                               Error *error) {
    if (table->outputs != BASELINE_OUTPUTS || !table->rows)
        return damaged(error);
    AUTO(TrainingRows) rows = rows_like(table, &(Lags){0});
    for (size_t row = 0; row < table->rows; row++) {
        const double *fields = table->y + row * BASELINE_OUTPUTS;
        const Observation observation = observation_of(0, fields[BASELINE_VALUE], time_of(fields[BASELINE_TIME]),
                                                       NO_TIME, product_id(fields[BASELINE_PRODUCT]));
        training_rows_add(rows, table->x + row * table->inputs, table->inputs, &observation);
    }
    AUTO(json_t) members = json_array(), *products = json_array();
    double rest = 1;
    for (size_t i = 0; i < json_array_size(models); i++) {
        const double weight = json_number_value(json_array_get(json_object_get(notes, "weights"), i));
        MemberKind kind;
        TRY(add_model(members, json_array_get(models, i), weight, &kind, error));
        rest = fmax(rest - weight, 0);
    }
    AUTO_FREE double *values = training_rows_values(rows);
    const double mean = mean_of(values, rows->count);
    add_member(members, MEMBER_MEAN, true, rest, json_from_number(mean));
    const json_t *codes = json_object_get(notes, "products");
    for (size_t i = 0; i < json_array_size(codes); i++)
        json_array_append_new(products, json_integer(product_id(json_number_value(json_array_get(codes, i)))));
    json_t *ensemble = json_pack("{sO sO so sO? sO? sO?}", "members", members, "products", products, "level",
                                 json_from_number(json_get_number(notes, "level") - rest * mean), "scatter",
                                 json_object_get(notes, "scatter"), "low", json_object_get(notes, "low"), "high",
                                 json_object_get(notes, "high"));
    json_t *period = json_copy(notes);
    json_object_set(period, "rows", json_object_get(notes, "core_rows"));
    json_object_update_new(
        trained, json_pack("{so so so}", "rows", training_rows_to_json(rows), "ensemble", ensemble, "period", period));
    return OK;
}

Status model_set_upgrade(const json_t *old, json_t **content, Error *error) {
    json_t *notes = json_object_get(old, "notes"), *models = json_object_get(old, "members");
    AUTO(json_t) upgraded = json_pack("{sO? sO?}", "definition", json_object_get(old, "definition"), "files",
                                      json_object_get(old, "files"));
    if (json_is_object(notes)) {
        AUTO(Dataset) table = NULL;
        TRY(dataset_from_json(json_object_get(old, "rows"), &table, error));
        json_t *trained = json_object();
        json_object_set_new(upgraded, "trained", trained);
        TRY(json_object_get(notes, "recipe") ? upgrade_lab(notes, models, table, trained, error)
                                             : upgrade_baseline(notes, models, table, trained, error));
    } else {
        json_object_set(upgraded, "plain", models);
    }
    *content = TAKE(upgraded);
    return OK;
}
