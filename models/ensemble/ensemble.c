#include "models/ensemble/ensemble.h"

double scatter_at(const Scatter *scatter, double predicted) {
    if (!(scatter->to > scatter->from))
        return scatter->at_from;
    const double place = (predicted - scatter->from) / (scatter->to - scatter->from);
    return scatter->at_from + CLAMP(place, 0, 1) * (scatter->at_to - scatter->at_from);
}

Ensemble *ensemble_create(void) {
    return COPY(&((Ensemble){.scatter.at_from = 1, .low = NAN, .high = NAN}), 1);
}

void ensemble_destroy(Ensemble *ensemble) {
    if (!ensemble)
        return;
    for (size_t i = 0; i < ensemble->members.count; i++)
        member_type(ensemble->members.items[i].kind)->destroy(ensemble->members.items[i].fit);
    free(ensemble->members.items);
    free(ensemble->products.items);
    free(ensemble->faulty_inputs.items);
    norms_destroy(ensemble->norms);
    free(ensemble);
}

static Dataset *empty_table(const Ensemble *ensemble, const TrainingRows *rows) {
    const TrainingRows none = training_rows_slice(rows, 0, 0);
    return ensemble_table(ensemble, &none);
}

Ensemble *ensemble_of_files(Model *const *models, size_t count, const TrainingRows *rows) {
    Ensemble *ensemble = ensemble_create();
    AUTO(Dataset) table = empty_table(ensemble, rows);
    double error = NAN;
    for (size_t i = 0; i < count; i++) {
        PUSH(ensemble->members, (Member){MEMBER_FILE, model_member_of(models[i], table), true, 1});
        error = model_scores(models[i], 0) ? fmax(error, model_scores(models[i], 0)->rmse) : error;
    }
    ensemble->scatter.at_from = error > 0 ? error : (double)NAN;
    return ensemble;
}

static bool has_key(const TrainingRows *rows, size_t count, RowKey key) {
    for (size_t row = 0; row < count; row++)
        if (rows->observations[row].key == key)
            return true;
    return false;
}

static void add_table(const Dataset *table, TrainingRows *rows) {
    const size_t width = layout_width(&rows->layout), earlier = rows->count;
    AUTO_FREE size_t *columns = NEW(size_t, width);
    AUTO_FREE double *features = NEW(double, width);
    for (size_t i = 0; i < width; i++)
        columns[i] = text_find(rows->names[i], (const char *const *)table->input_names, table->inputs);
    for (size_t row = 0; row < table->rows; row++) {
        for (size_t i = 0; i < width; i++)
            features[i] = columns[i] == NONE ? (double)NAN : table->x[row * table->inputs + columns[i]];
        const double value = table->y[row * table->outputs], facts[] = {(double)row_key(features, width), value};
        const Observation observation = observation_of(row_key(facts, 2), value, NO_TIME, NO_TIME, NO_PRODUCT);
        if (!has_key(rows, earlier, observation.key))
            training_rows_add(rows, features, width, &observation);
    }
}

void add_rows_of_files(Model *const *models, size_t count, TrainingRows *rows) {
    for (size_t i = 0; i < count; i++)
        if (model_rows(models[i]))
            add_table(model_rows(models[i]), rows);
}

const Member *ensemble_member(const Ensemble *ensemble, MemberKind kind) {
    for (size_t i = 0; ensemble && i < ensemble->members.count; i++)
        if (ensemble->members.items[i].kind == kind)
            return &ensemble->members.items[i];
    return NULL;
}

const char *member_name(const Member *member) {
    return member->kind == MEMBER_FILE ? method_name(model_method(file_member.model(member->fit)))
                                       : member_kind_name(member->kind);
}

Status ensemble_fit_member(Ensemble *ensemble, MemberKind kind, MemberData data, const Ensemble *earlier,
                           Error *error) {
    const MemberType *type = member_type(kind);
    const Member *before = ensemble_member(earlier, kind);
    Member member = {kind, .blended = true, .weight = type->prior_weight};
    data.earlier = before ? before->fit : NULL;
    TRY(type->fit(type, &data, &member.fit, error));
    PUSH(ensemble->members, member);
    return OK;
}

static void fill_row(const Ensemble *ensemble, const ModelQuery *query, size_t features, double *row) {
    for (size_t i = 0; row != query->features && i < features; i++)
        row[i] = query->features[i];
    for (size_t i = 0; i < ensemble->products.count; i++)
        row[features + i] = query->product == NO_PRODUCT ? (double)NAN : query->product == ensemble->products.items[i];
}

void ensemble_table_row(const Ensemble *ensemble, const FeatureLayout *layout, const ModelQuery *query, double *row) {
    fill_row(ensemble, query, layout_width(layout), row);
}

Dataset *ensemble_table(const Ensemble *ensemble, const TrainingRows *rows) {
    const size_t features = layout_width(&rows->layout), width = features + ensemble->products.count;
    ShortText products[MOST_PRODUCT_COLUMNS];
    AUTO_FREE const char **names = NEW(const char *, width);
    for (size_t i = 0; i < features; i++)
        names[i] = rows->names[i];
    for (size_t i = 0; i < ensemble->products.count; i++) {
        snprintf(products[i].text, sizeof products[i].text, "product #%zu", i + 1);
        names[features + i] = products[i].text;
    }
    Dataset *table = dataset_create(rows->count, width, names, 1, (const char *const[]){"target"});
    for (size_t row = 0; row < rows->count; row++) {
        const ModelQuery query = row_query(rows, row);
        fill_row(ensemble, &query, features, table->x + row * width);
        table->y[row] = rows->observations[row].value;
    }
    return table;
}

size_t ensemble_condition_count(const Ensemble *ensemble, const FeatureLayout *layout) {
    return layout->inputs + ensemble->products.count;
}

void ensemble_conditions(const Ensemble *ensemble, const FeatureLayout *layout, const ModelQuery *query,
                         double *conditions) {
    fill_row(ensemble, query, layout->inputs, conditions);
}

Experience *ensemble_experience(const Ensemble *ensemble, const TrainingRows *rows, size_t reference) {
    const size_t width = ensemble_condition_count(ensemble, &rows->layout);
    AUTO_FREE double *conditions = NEW(double, (rows->count * width));
    for (size_t row = 0; row < rows->count; row++) {
        const ModelQuery query = row_query(rows, row);
        ensemble_conditions(ensemble, &rows->layout, &query, conditions + row * width);
    }
    return experience_create(conditions, rows->count, width, width, reference);
}

json_t *ensemble_to_json(const Ensemble *ensemble) {
    json_t *members = json_array(), *products = json_array(), *faulty_inputs = json_array();
    for (size_t i = 0; i < ensemble->faulty_inputs.count; i++)
        json_array_append_new(faulty_inputs, json_integer((json_int_t)ensemble->faulty_inputs.items[i]));
    for (size_t i = 0; i < ensemble->members.count; i++) {
        const Member *member = &ensemble->members.items[i];
        json_array_append_new(members, json_pack("{ss sb sf so}", "kind", member_kind_name(member->kind), "blended",
                                                 member->blended, "weight", member->weight, "fit",
                                                 member_type(member->kind)->save(member->fit)));
    }
    for (size_t i = 0; i < ensemble->products.count; i++)
        json_array_append_new(products, json_integer(ensemble->products.items[i]));
    const Scatter *scatter = &ensemble->scatter;
    const double ends[] = {scatter->from, scatter->to, scatter->at_from, scatter->at_to};
    return json_pack("{so so so so so so sb so so}", "members", members, "products", products, "level",
                     json_from_number(ensemble->level), "scatter", json_from_numbers(ends, COUNT_OF(ends)), "low",
                     json_from_number(ensemble->low), "high", json_from_number(ensemble->high), "bounded",
                     ensemble->bounded, "norms", norms_to_json(ensemble->norms), "faulty_inputs", faulty_inputs);
}

static Status read_member(const json_t *json, const FeatureLayout *layout, const Dataset *table, Ensemble *ensemble,
                          Error *error) {
    const char *name = json_get_text(json, "kind");
    Member member = {.blended = json_get_flag(json, "blended"), .weight = json_get_number(json, "weight")};
    while (member.kind < MEMBER_KIND_COUNT && !text_equal(member_kind_name(member.kind), name))
        member.kind++;
    if (member.kind == MEMBER_KIND_COUNT)
        return refuse(error, "it has a member of a kind that this millwatch lacks: '%s'", name ? name : "");
    if (!(member.weight >= 0) ||
        !(member.fit = member_type(member.kind)->load(json_object_get(json, "fit"), layout, table)))
        return refuse(error, "its member %s is damaged", name);
    PUSH(ensemble->members, member);
    return OK;
}

Status ensemble_from_json(const json_t *json, const TrainingRows *rows, Ensemble **ensemble, Error *error) {
    const json_t *members = json_object_get(json, "members"), *products = json_object_get(json, "products");
    double ends[4], weight = 0;
    if (json_array_size(products) > MOST_PRODUCT_COLUMNS ||
        !json_to_numbers(json_object_get(json, "scatter"), ends, COUNT_OF(ends)))
        return refuse(error, "its ensemble is damaged");
    AUTO(Ensemble) read = NEW(Ensemble, 1);
    *read = (Ensemble){.level = json_get_number(json, "level"),
                       .scatter = {ends[0], ends[1], ends[2], ends[3]},
                       .low = json_get_number(json, "low"),
                       .high = json_get_number(json, "high"),
                       .bounded = json_get_flag(json, "bounded")};
    for (size_t i = 0; i < json_array_size(products); i++)
        PUSH(read->products, json_integer_value(json_array_get(products, i)));
    for (size_t i = 0; i < json_array_size(json_object_get(json, "faulty_inputs")); i++) {
        const size_t input = (size_t)json_integer_value(json_array_get(json_object_get(json, "faulty_inputs"), i));
        if (input >= rows->layout.inputs)
            return refuse(error, "its ensemble is damaged");
        PUSH(read->faulty_inputs, input);
    }
    if (!norms_from_json(json_object_get(json, "norms"), &rows->layout, &read->norms))
        return refuse(error, "the norms of its products are damaged");
    AUTO(Dataset) table = empty_table(read, rows);
    for (size_t i = 0; i < json_array_size(members); i++) {
        TRY(read_member(json_array_get(members, i), &rows->layout, table, read, error));
        weight += read->members.items[i].blended * read->members.items[i].weight;
    }
    if (!(weight > 0))
        return refuse(error, "its ensemble has no member with any weight");
    *ensemble = TAKE(read);
    return OK;
}

Ensemble *ensemble_copy(const Ensemble *ensemble, const TrainingRows *rows) {
    AUTO(json_t) json = ensemble_to_json(ensemble);
    Ensemble *copy = NULL;
    Error impossible;
    ensemble_from_json(json, rows, &copy, &impossible);
    return memory_check(copy);
}
