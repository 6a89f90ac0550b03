#include "base/file.h"
#include "models/model_parts.h"
#include "tests/support/regression.h"

#include "tests/support/testing.h"

/* Format 1, with a part of each method. It must keep loading, and keep its predictions. */
static const char fixture[] = SOURCE_DIR "/tests/fuzz/seeds/model_file/format-1.json";

static Model *loaded(const char *path) {
    Model *model = NULL;
    assert_ok(model_load(path, &model, &error));
    return model;
}

TEST(a_saved_model_predicts_exactly_as_it_did) {
    AUTO(Dataset) rows = friedman_rows(60, 6, 1, 1);
    for (Method method = METHOD_SVR; method <= METHOD_AUTO; method++) {
        TrainSettings settings = plain_settings(method);
        settings.epochs = 20;
        settings.search = SEARCH_FAST;
        AUTO(Model) model = NULL;
        assert_ok(train_model(rows, &settings, &model, &error));
        assert_ok(model_save(model, scratch_path("model.json"), &error));
        AUTO(Model) read = loaded(scratch_path("model.json"));
        double before[60], after[60];
        model_predict_rows(model, rows->x, rows->rows, before);
        model_predict_rows(read, rows->x, rows->rows, after);
        assert_memory_equal(before, after, sizeof before);
        assert_memory_equal(model_rows(read)->x, rows->x, rows->rows * rows->inputs * sizeof(double));
        AUTO(json_t) described = model_describe(model);
        AUTO(json_t) described_again = model_describe(read);
        assert_true(json_equal(described, described_again));
    }
}

TEST(without_its_rows_it_is_the_same_model) {
    AUTO(Model) model = loaded(fixture);
    AUTO(json_t) json = model_to_json(model, WITHOUT_ROWS);
    AUTO(Model) bare = NULL;
    assert_ok(model_from_json(json, &bare, &error));
    assert_null(model_rows(bare));
    assert_true(model_checksum(bare) == model_checksum(model));
    AUTO(Model) shared = model_share(bare);
    model_destroy(TAKE(bare));
    assert_string_equal(model_input_name(shared, 1), "age");
}

TEST(the_first_format_keeps_its_predictions) {
    AUTO(Model) model = loaded(fixture);
    double outputs[2];
    model_predict(model, (double[]){8.5, 20, 7}, outputs);
    assert_near(outputs[0], 0.539657, 1e-5);
    assert_near(outputs[1], 14.41945, 1e-3);
}

static char *fixture_text(void) {
    char *text = NULL;
    size_t size = 0;
    assert_ok(file_read(fixture, 1 << 20, &text, &size, &error));
    return text;
}

static void assert_refused(const char *text, const char *words) {
    const char *path = scratch_file("broken.json", text);
    Model *model = NULL;
    Error error;
    assert_int_equal(model_load(path, &model, &error), REFUSED);
    assert_contains(error.message, "broken.json");
    assert_contains(error.message, words);
}

TEST(a_truncated_file_is_refused_by_name) {
    AUTO_FREE char *text = fixture_text();
    for (size_t size = strlen(text) - 2; size > 97; size -= 97) {
        text[size] = '\0';
        assert_refused(text, "truncated");
    }
    assert_refused("", "truncated");
    assert_refused("glue,bond\n1,2\n", "not a millwatch model");
    assert_refused("[1, 2]", "not a millwatch model");
}

TEST(an_edit_anywhere_is_refused) {
    AUTO_FREE char *text = fixture_text();
    for (char *colon = strstr(text, "\"seed\""); (colon = strstr(colon + 1, "\": "));) {
        char *letter = colon + 3 + (colon[3] == '"' || colon[3] == '-');
        const char original = *letter;
        if (!strchr("\"[{ftn", original)) {
            *letter = original == '1' ? '2' : '1';
            assert_refused(text, "edited");
        }
        *letter = original;
    }
}

TEST(a_newer_format_is_refused_and_another_spelling_is_not) {
    AUTO(json_t) json = json_load_file(fixture, 0, NULL);
    AUTO_FREE char *sorted = json_dumps(json, JSON_SORT_KEYS | JSON_ENSURE_ASCII);
    AUTO_FREE char *from_windows = text_format("\xEF\xBB\xBF%s\r\n", sorted);
    model_destroy(loaded(scratch_file("respelt.json", from_windows)));
    json_object_set_new(json, "version", json_integer(2));
    AUTO_FREE char *newer = json_exact_text(json);
    assert_refused(newer, "format 2, newer");
}

TEST(unsound_parts_are_refused_even_with_a_right_checksum) {
    static const char *const edits[] = {
        "{\"units\": 900}",        "{\"units\": -1}",
        "{\"share\": 0.123}",      "{\"method\": \"auto\"}",
        "{\"weights\": \"\"}",     "{\"gamma\": -1}",
        "{\"input_scaling\": []}", "{\"target_scaling\": [{\"column\": 2, \"shift\": 0, \"factor\": 1}]}"};
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        AUTO(json_t) json = json_load_file(fixture, 0, NULL);
        json_object_update_new(json_array_get(json_object_get(json, "parts"), 0), json_loads(edits[i], 0, NULL));
        model_json_seal(json);
        Model *model = NULL;
        assert_error(model_from_json(json, &model, &error), REFUSED, "parts do not fit");
    }
}

RUN_TESTS(CASE(a_saved_model_predicts_exactly_as_it_did), CASE(without_its_rows_it_is_the_same_model),
          CASE(the_first_format_keeps_its_predictions), CASE(a_truncated_file_is_refused_by_name),
          CASE(an_edit_anywhere_is_refused), CASE(a_newer_format_is_refused_and_another_spelling_is_not),
          CASE(unsound_parts_are_refused_even_with_a_right_checksum))
