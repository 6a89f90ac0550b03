#include "models/soft_sensor/recipe.h"

static const char *const view_names[VIEW_COUNT] = {"sharp", "smooth"};

Recipe *recipe_create(const Layout *layout) {
    Recipe *recipe = NEW(Recipe, 1);
    recipe->layout = *layout;
    for (View view = 0; view < VIEW_COUNT; view++)
        recipe->kernels[view] = (KernelTuning){NEW(double, kernel_coordinate_count(layout)), .gap = 1, .spread = 1};
    return recipe;
}

void recipe_destroy(Recipe *recipe) {
    if (!recipe)
        return;
    for (View view = 0; view < VIEW_COUNT; view++)
        free(recipe->kernels[view].coordinates);
    free(recipe->set_aside.items);
    free(recipe);
}

json_t *recipe_to_json(const Recipe *recipe) {
    json_t *json = json_pack("{sb si sI sI so}", "processes_vote", recipe->processes_vote, "methods",
                             (int)recipe->methods, "tuned_rows", (json_int_t)recipe->tuned_rows, "rows_since_tuning",
                             (json_int_t)recipe->rows_since_tuning, "set_aside",
                             json_from_numbers(recipe->set_aside.items, recipe->set_aside.count));
    for (View view = 0; view < VIEW_COUNT; view++) {
        const KernelTuning *kernel = &recipe->kernels[view];
        json_object_set_new(
            json, view_names[view],
            json_pack("{sf sf so}", "gap", kernel->gap, "spread", kernel->spread, "coordinates",
                      json_from_numbers(kernel->coordinates, kernel_coordinate_count(&recipe->layout))));
    }
    return json;
}

static bool read_kernel(const json_t *json, size_t count, KernelTuning *kernel) {
    kernel->gap = json_get_number(json, "gap");
    kernel->spread = json_get_number(json, "spread");
    bool sound = json_to_numbers(json_object_get(json, "coordinates"), kernel->coordinates, count) && kernel->gap > 0 &&
                 kernel->spread > 0 && kernel->spread <= 1;
    for (size_t i = 0; i < count; i++)
        sound &= fabs(kernel->coordinates[i]) < FURTHEST_COORDINATE;
    return sound;
}

void recipe_read_set_aside(Recipe *recipe, const json_t *json) {
    const json_t *keys = json_object_get(json, "set_aside");
    recipe->set_aside.count = 0;
    for (size_t i = 0; i < json_array_size(keys); i++)
        PUSH(recipe->set_aside, json_number_value(json_array_get(keys, i)));
}

Recipe *recipe_from_json(const json_t *json, const Layout *layout) {
    AUTO(Recipe) recipe = recipe_create(layout);
    for (View view = 0; view < VIEW_COUNT; view++)
        if (!read_kernel(json_object_get(json, view_names[view]), kernel_coordinate_count(layout),
                         &recipe->kernels[view]))
            return NULL;
    recipe->processes_vote = json_get_flag(json, "processes_vote");
    recipe->methods = (unsigned)json_get_integer(json, "methods", 0);
    recipe->tuned_rows = (size_t)json_get_integer(json, "tuned_rows", 0);
    recipe->rows_since_tuning = (size_t)json_get_integer(json, "rows_since_tuning", 0);
    recipe_read_set_aside(recipe, json);
    return TAKE(recipe);
}
