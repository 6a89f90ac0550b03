/* Training rows as JSON: one named column for each field of an Observation. A column of defaults is left out. */
#include <math.h>

#include "models/dataset.h"
#include "models/json_arrays.h"
#include "models/training_rows.h"

typedef enum { FIELD_DOUBLE, FIELD_INTEGER, FIELD_ADMISSION } FieldType;

typedef struct {
    const char *name;
    FieldType type;
    size_t offset;
} Field;

#define MEMBER_FIELD(upper, lower)                                                                                     \
    {"hindcast_" #lower, FIELD_DOUBLE, offsetof(Observation, hindcast.members[MEMBER_##upper])},
static const Field fields[] = {{"key", FIELD_INTEGER, offsetof(Observation, key)},
                               {"time", FIELD_INTEGER, offsetof(Observation, time)},
                               {"reported", FIELD_INTEGER, offsetof(Observation, reported)},
                               {"product", FIELD_INTEGER, offsetof(Observation, product)},
                               {"value", FIELD_DOUBLE, offsetof(Observation, value)},
                               {"extra_noise", FIELD_DOUBLE, offsetof(Observation, extra_noise)},
                               {"limit", FIELD_DOUBLE, offsetof(Observation, limit)},
                               {"specimens", FIELD_DOUBLE, offsetof(Observation, specimens)},
                               {"admission", FIELD_ADMISSION, offsetof(Observation, admission)},
                               {"hindcast", FIELD_DOUBLE, offsetof(Observation, hindcast.value)},
                               {"hindcast_deviation", FIELD_DOUBLE, offsetof(Observation, hindcast.deviation)},
                               {"hindcast_drift", FIELD_DOUBLE, offsetof(Observation, hindcast.drift)},
                               EACH_MEMBER_KIND(MEMBER_FIELD)};

static Observation default_observation(void) {
    return observation_of(0, NAN, NO_TIME, NO_TIME, NO_PRODUCT);
}

/* A double is given as its IEEE 754 bits. */
static int64_t field_bits(const Field *field, const Observation *observation) {
    int64_t bits = observation->admission;
    if (field->type != FIELD_ADMISSION)
        memcpy(&bits, (const char *)observation + field->offset, sizeof bits);
    return bits;
}

static void set_field(const Field *field, int64_t bits, Observation *observation) {
    if (field->type == FIELD_ADMISSION)
        observation->admission = (Admission)CLAMP(bits, ROW_ADMITTED, ROW_NEW);
    else
        memcpy((char *)observation + field->offset, &bits, sizeof bits);
}

json_t *training_rows_to_json(const TrainingRows *rows) {
    const size_t width = layout_width(&rows->layout);
    json_t *names = json_array(), *columns = json_object();
    for (size_t i = 0; i < width; i++)
        json_array_append_new(names, json_from_text(rows->names[i]));
    const Observation usual = default_observation();
    AUTO_FREE int64_t *column = NEW(int64_t, rows->count);
    for (const Field *field = fields; field < fields + COUNT_OF(fields); field++) {
        bool differs = false;
        for (size_t row = 0; row < rows->count; row++) {
            column[row] = field_bits(field, &rows->observations[row]);
            differs |= column[row] != field_bits(field, &usual);
        }
        if (differs)
            json_object_set_new(columns, field->name, integers_to_json(column, rows->count));
    }
    return json_pack("{so so sI so so so}", "names", names, "windows",
                     json_from_numbers(rows->layout.widths, rows->layout.windows), "count", (json_int_t)rows->count,
                     "features", doubles_to_json(rows->features, rows->count * width), "columns", columns, "changes",
                     changes_to_json(&rows->changes));
}

static bool read_layout(const json_t *json, FeatureLayout *layout) {
    const json_t *widths = json_object_get(json, "windows");
    const size_t width = json_array_size(json_object_get(json, "names"));
    layout->windows = json_array_size(widths);
    if (!layout->windows || layout->windows > MAX_WINDOWS || width % layout->windows || width > DATASET_MAX_INPUTS)
        return false;
    layout->inputs = width / layout->windows;
    bool sound = json_to_numbers(widths, layout->widths, layout->windows);
    for (size_t i = 0; i < layout->windows; i++)
        sound &= layout->widths[i] > 0;
    return sound;
}

static bool read_observations(const json_t *columns, TrainingRows *rows) {
    AUTO_FREE int64_t *column = NEW(int64_t, rows->count);
    for (size_t row = 0; row < rows->count; row++)
        rows->observations[row] = default_observation();
    for (const Field *field = fields; field < fields + COUNT_OF(fields); field++) {
        const json_t *stored = json_object_get(columns, field->name);
        if (stored && !integers_from_json(stored, column, rows->count))
            return false;
        for (size_t row = 0; stored && row < rows->count; row++)
            set_field(field, column[row], &rows->observations[row]);
    }
    bool sound = true;
    for (const Observation *read = rows->observations; read < rows->observations + rows->count; read++)
        sound &=
            isfinite(read->value + read->extra_noise + read->limit) && read->time >= NO_TIME && read->time <= NEVER;
    return sound;
}

Status training_rows_from_json(const json_t *json, TrainingRows **rows, Error *error) {
    const json_t *features = json_object_get(json, "features");
    const size_t count = (size_t)json_get_integer(json, "count", -1);
    FeatureLayout layout;
    if (!read_layout(json, &layout) || count > DATASET_MAX_ROWS ||
        !json_holds_bytes(features, count * layout_width(&layout) * sizeof(double)))
        return refuse(error, "the training rows do not match their count");
    AUTO_FREE const char **names = NEW(const char *, layout_width(&layout));
    for (size_t i = 0; i < layout_width(&layout); i++)
        if (!(names[i] = json_string_value(json_array_get(json_object_get(json, "names"), i))))
            return refuse(error, "a feature of the training rows has no name");
    AUTO(TrainingRows) read = training_rows_create(&layout, names, count);
    read->count = count;
    read->changes = changes_from_json(json_object_get(json, "changes"));
    if (!doubles_from_json(features, read->features, count * layout_width(&layout)) ||
        !read_observations(json_object_get(json, "columns"), read))
        return refuse(error, "the training rows are damaged");
    *rows = TAKE(read);
    return OK;
}

json_t *row_keys_to_json(const RowKeys *keys) {
    return json_pack("{sI so}", "count", (json_int_t)keys->count, "keys", integers_to_json(keys->items, keys->count));
}

bool row_keys_from_json(const json_t *json, RowKeys *keys) {
    const json_t *packed = json_object_get(json, "keys");
    const size_t count = (size_t)json_get_integer(json, "count", -1);
    if (count > DATASET_MAX_ROWS || !json_holds_bytes(packed, count * sizeof(RowKey)))
        return false;
    keys->count = keys->capacity = count;
    RESIZE(keys->items, MAX(count, 1));
    return integers_from_json(packed, keys->items, count);
}
