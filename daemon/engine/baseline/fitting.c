/* The members of a baseline and their weights. */
#include <math.h>

#include "daemon/engine/baseline/training.h"
#include "models/statistics.h"

/* The period is cut into this many parts, and each is predicted from the others. */
enum { PARTS = 5, WEIGHT_STEPS = 20 };

/* Of two blends that are this close in squared error, the more even one is taken. */
static const double EVENNESS = 0.02;

typedef struct {
    Tuning tuning;
    double *input_weights;
    double *held_out;
} Member;

/* An input that all but stood still is not blown up to the size of the others. */
static double *weigh_inputs(const Dataset *wide, size_t core_rows) {
    AUTO(Experience) experience = experience_create(wide->x, wide->rows, wide->inputs, wide->inputs, core_rows);
    double *weights = NEW(double, wide->inputs);
    for (size_t i = 0; i < wide->inputs; i++)
        weights[i] = experience ? experience_variety(experience, i) : 1;
    return weights;
}

static bool has_something_to_learn(const Dataset *wide, const double *input_weights) {
    double variety = 0;
    for (size_t i = 0; i < wide->inputs; i++)
        variety += input_weights[i];
    return variety > 0 && quantile_of(wide->y, wide->rows, 1) > quantile_of(wide->y, wide->rows, 0);
}

static Status tune_member(const Dataset *wide, const FitRules *rules, Method method, Member *member, Error *error) {
    AUTO_FREE bool *pinned = NEW(bool, wide->inputs);
    for (size_t i = 0; i < wide->inputs; i++)
        pinned[i] = !json_is_false(json_array_get(rules->pinned, i));
    TrainSettings settings = rules->settings;
    settings.method = method;
    settings.input_weights = member->input_weights;
    settings.pinned = pinned;
    if (settings.screen == SCREEN_OFF)
        return tune_model(wide, &settings, &member->tuning, NULL, error);
    AUTO(Model) screened = NULL;
    TRY(train_model(wide, &settings, &screened, error));
    member->tuning = model_tuning(screened);
    for (size_t i = 0; i < wide->inputs; i++)
        member->input_weights[i] *= model_reads_input(screened, i);
    return OK;
}

static Status fit_member(const Dataset *wide, const FitRules *rules, const Member *member, Model **model,
                         Error *error) {
    TrainSettings settings = rules->settings;
    settings.method = member->tuning.method;
    settings.input_weights = member->input_weights;
    return fit_model(wide, &settings, &member->tuning, model, error);
}

static double time_of(const Dataset *rows, size_t row) {
    return rows->y[row * ROW_OUTPUTS + ROW_TIME];
}

static Dataset *wide_rows_outside(const Dataset *rows, const BaselineNotes *notes, double from, double to) {
    AUTO_FREE size_t *kept = NEW(size_t, rows->rows);
    size_t count = 0;
    for (size_t r = 0; r < rows->rows; r++)
        if (time_of(rows, r) < from || time_of(rows, r) > to)
            kept[count++] = r;
    AUTO(Dataset) picked = dataset_pick(rows, kept, count);
    return baseline_widen(picked, notes);
}

typedef struct {
    Member members[BASELINE_MOST_MEMBERS];
    size_t count;
    double *constant; /* held out, as the members' are */
    bool *novel;      /* rows in conditions that only their own part has */
} Trial;

static void trial_free(Trial *trial) {
    for (size_t m = 0; m < BASELINE_MOST_MEMBERS; m++) {
        free(trial->members[m].input_weights);
        free(trial->members[m].held_out);
    }
    free(trial->constant);
    free(trial->novel);
}

/* A member that cannot be fitted without this part, as when only the part varies, says the mean. */
static void predict_part(Trial *trial, const Dataset *others, const Dataset *part, size_t first,
                         const FitRules *rules) {
    AUTO(Experience) experience =
        experience_create(others->x, others->rows, others->inputs, others->inputs, others->rows);
    const double mean = mean_of(others->y, others->rows);
    for (size_t r = 0; r < part->rows; r++) {
        trial->constant[first + r] = mean;
        trial->novel[first + r] = experience && experience_judge(experience, part->x + r * part->inputs) >= NOVEL;
    }
    for (Member *member = trial->members; member < trial->members + trial->count; member++) {
        AUTO(Model) model = NULL;
        Error unfit;
        if (fit_member(others, rules, member, &model, &unfit) == OK)
            model_predict_rows(model, part->x, part->rows, member->held_out + first);
        else
            memcpy(member->held_out + first, trial->constant + first, part->rows * sizeof(double));
    }
}

static double blend_at(const Trial *trial, const double *weights, size_t row) {
    double blend = trial->constant[row];
    for (size_t m = 0; m < trial->count; m++)
        blend += weights[m] * (trial->members[m].held_out[row] - trial->constant[row]);
    return blend;
}

/* What the members leave goes to the plain mean, so inputs that explain nothing are given no say. */
static void choose_weights(const Trial *trial, const Dataset *series, double *weights) {
    const size_t stride = 1 + series->rows / 4000;
    double least = INFINITY;
    for (int first = 0; first <= (trial->count > 0 ? WEIGHT_STEPS : 0); first++)
        for (int second = 0; second <= (trial->count > 1 ? WEIGHT_STEPS - first : 0); second++) {
            const double tried[] = {(double)first / WEIGHT_STEPS, (double)second / WEIGHT_STEPS};
            double squares = 0;
            for (size_t r = 0; r < series->rows; r += stride)
                squares += trial->novel[r] ? 0 : pow(series->y[r] - blend_at(trial, tried, r), 2);
            squares *= 1 + (trial->count > 1 ? EVENNESS * pow(tried[0] - tried[1], 2) : 0);
            if (squares < least) {
                least = squares;
                memcpy(weights, tried, sizeof tried);
            }
        }
}

static void run_trial(Trial *trial, const Dataset *rows, const Dataset *series, const Dataset *wide_series,
                      const FitRules *rules, const BaselineNotes *notes) {
    for (size_t p = 0; p < PARTS; p++) {
        const size_t first = p * series->rows / PARTS, end = (p + 1) * series->rows / PARTS;
        AUTO(Dataset) others = wide_rows_outside(rows, notes, time_of(series, first), time_of(series, end - 1));
        const Dataset part = dataset_slice(wide_series, first, end - first);
        predict_part(trial, others, &part, first, rules);
    }
    size_t novel = 0;
    for (size_t r = 0; r < series->rows; r++)
        novel += trial->novel[r];
    if (novel > series->rows / 2)
        memset(trial->novel, 0, series->rows * sizeof(bool));
}

Status baseline_fit_new(const Dataset *rows, const Dataset *series, const FitRules *rules, BaselineNotes *notes,
                        ModelSet *set, double *held_out, Error *error) {
    AUTO(Dataset) wide = baseline_widen(rows, notes);
    AUTO(Dataset) wide_series = baseline_widen(series, notes);
    AUTO_FREE double *input_weights = weigh_inputs(wide, notes->core_rows);
    const bool both = rules->settings.method == METHOD_AUTO;
    const Method methods[] = {both ? METHOD_SVR : rules->settings.method, METHOD_NN};
    __attribute__((cleanup(trial_free)))
    Trial trial = {.count = has_something_to_learn(wide, input_weights) ? 1U + both : 0,
                   .constant = NEW(double, series->rows),
                   .novel = NEW(bool, series->rows)};
    for (size_t m = 0; m < trial.count; m++) {
        trial.members[m] =
            (Member){.input_weights = COPY(input_weights, wide->inputs), .held_out = NEW(double, series->rows)};
        TRY(tune_member(wide, rules, methods[m], &trial.members[m], error));
    }
    run_trial(&trial, rows, series, wide_series, rules, notes);
    choose_weights(&trial, wide_series, notes->weights);
    for (size_t r = 0; r < series->rows; r++)
        held_out[r] = trial.novel[r] ? (double)NAN : blend_at(&trial, notes->weights, r);
    for (size_t m = 0; m < trial.count; m++) {
        Model *model = NULL;
        TRY(fit_member(wide, rules, &trial.members[m], &model, error));
        PUSH(set->members, model);
    }
    return OK;
}

/* An input that varied and still was not read had been screened out. */
static void keep_screened_out(const Baseline *current, const Model *model, double *input_weights) {
    for (size_t i = 0; i < current->inputs && current->experience; i++)
        if (!model_reads_input(model, i) && experience_variety(current->experience, i) > 0)
            input_weights[i] = 0;
}

Status baseline_fit_again(const Dataset *rows, const Baseline *current, const FitRules *rules, BaselineNotes *notes,
                          ModelSet *set, Error *error) {
    AUTO(Dataset) wide = baseline_widen(rows, notes);
    const size_t count = current->set->members.count;
    const double explained = notes->weights[0] + notes->weights[1];
    for (size_t m = 0; m < count; m++) {
        const Model *old = current->set->members.items[m];
        AUTO_FREE double *input_weights = weigh_inputs(wide, wide->rows);
        keep_screened_out(current, old, input_weights);
        Model *model = NULL;
        TRY(fit_member(wide, rules, &(Member){model_tuning(old), input_weights, NULL}, &model, error));
        PUSH(set->members, model);

        /* The new conditions may matter where the old ones did not, so the members get the whole say. */
        notes->weights[m] = explained > 0 ? notes->weights[m] / explained : 1 / (double)count;
    }
    return OK;
}
