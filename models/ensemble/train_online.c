#include "models/ensemble/train_online.h"

#include "models/ensemble/gate.h"
#include "models/ensemble/predictor.h"
#include "models/ensemble/thinning.h"
#include "models/ensemble/wild.h"
#include "models/statistics.h"

/* Retune once the rows since the last time are this share of those that it had. */
#define RETUNE_SHARE 0.3

/* With too few hindcasts, a backtest on this share of the rows makes them. */
#define BACKTEST_SHARE 0.3

enum { LONGEST_BACKTEST = 150, MOST_HELD_OUT = 40 };

/* For the members that do not observe. The weight decay is strong, as the rows are noisy and few. */
enum { MOST_FEATURES = 32, NETWORKS = 4, HIDDEN = 8, EPOCHS = 100 };
#define DECAY 3.0

typedef struct {
    EnsembleSettings settings;
    OnlineHistory *history;
    TrainingResult result; /* its rows are the bounded ones */
    WildValues wild;
    Norms *norms;
    Imputer *imputer;
    TrainingRows *complete; /* the same rows as departures from the norms, filled and clipped */
    Error trouble;          /* why a member is absent, or empty */
} Training;

TrainSettings online_defaults(void) {
    TrainSettings settings = train_defaults();
    settings.scaling = SCALE_STANDARD;
    settings.search = SEARCH_FAST;
    settings.screen = SCREEN_OFF;
    settings.patience = 0;
    settings.networks = NETWORKS;
    settings.epochs = EPOCHS;
    return settings;
}

/* Takes the rows that were not rejected, bounds them, blanks their wild values and completes them. */
static void take_rows(Training *training, const TrainingRows *rows) {
    const RowKeys *rejected = &training->history->rejected;
    AUTO_FREE bool *kept = NEW(bool, rows->count);
    for (size_t row = 0; row < rows->count; row++) {
        kept[row] = true;
        for (size_t i = 0; i < rejected->count; i++)
            kept[row] &= rows->observations[row].key != rejected->items[i];
    }
    AUTO(TrainingRows) left = training_rows_copy(rows, kept);
    const WildValues wild = blank_wild_values(left);
    training->wild = wild.inputs ? wild : training->wild;
    memset(kept, false, rows->count);
    keep_newest_and_each_product(left, training->settings.most_rows, kept);
    TrainingRows *bounded = thin_rows(&(Ensemble){0}, left, left->count, training->settings.most_rows, kept);
    training_rows_destroy(TAKE(left));
    training_rows_destroy(training->result.rows);
    training_rows_destroy(training->complete);
    imputer_destroy(training->imputer);
    norms_destroy(training->norms);
    training->result.rows = bounded;
    training->norms = norms_create(bounded);
    training->complete = norms_apply_to_rows(training->norms, bounded);
    training->imputer = bounded->count ? imputer_create(training->complete) : NULL;
    if (training->imputer)
        imputer_complete(training->imputer, training->complete);
}

/* Model files bring rows but no Gaussian process, so one is tuned on the rows that are not new. */
static GpParameters *parameters_for_gate(const TrainingRows *complete, const Ensemble *current) {
    const Member *smooth = ensemble_member(current, MEMBER_GP_SMOOTH);
    if (smooth)
        return gp_parameters_copy(smooth->fit);
    AUTO_FREE bool *older = NEW(bool, complete->count);
    for (size_t row = 0; row < complete->count; row++)
        older[row] = complete->observations[row].admission == ROW_ADMITTED;
    AUTO(TrainingRows) rows = training_rows_copy(complete, older);
    GpParameters *parameters = gp_parameters_create(&complete->layout);
    if (rows->count >= FEWEST_ONLINE_ROWS)
        gp_tune(GP_SMOOTH, rows, false, parameters);
    return parameters;
}

static bool admit_new_rows(Training *training, const Ensemble *current) {
    static const char *const findings[] = {
        [NEW_ROWS_HARMFUL] = "contradict the older ones, and learning them would do harm: check them",
        [NEW_ROWS_RECOVERED] = "that contradict both older and later ones are left out",
        [NEW_ROWS_LASTING] = "contradict the older ones, which is taken for a lasting change"};
    TrainingResult *result = &training->result;
    AUTO_FREE GpParameters *smooth = parameters_for_gate(training->complete, current);
    AUTO_FREE bool *contradicts = NEW(bool, result->rows->count);
    const NewRowsTest test = gate_test_new_rows(smooth, training->complete, contradicts);
    if (findings[test.verdict])
        snprintf(result->reason, sizeof result->reason, "%zu new results %s", test.contradicting,
                 findings[test.verdict]);
    if (test.verdict == NEW_ROWS_HARMFUL) {
        const TargetNorm average = norms_target(training->norms, NO_PRODUCT);
        const double unit = target_unit(average, target_from_departure(average, 0));
        result->error_before = unit * test.older.before;
        result->error_after = unit * test.older.after;
        return false;
    }
    for (size_t row = 0; row < result->rows->count; row++) {
        Observation *observation = &result->rows->observations[row];
        /* Without probation, a run of wrong entries could be admitted a few at a time. */
        observation->admission = test.verdict == NEW_ROWS_SUSPECT && contradicts[row] ? ROW_ON_PROBATION : ROW_ADMITTED;
        if (test.verdict == NEW_ROWS_RECOVERED && contradicts[row])
            PUSH(training->history->rejected, observation->key);
    }
    if (test.verdict == NEW_ROWS_RECOVERED)
        take_rows(training, result->rows);
    return true;
}

/* The metric of the SVR and the network: the sharp process's most relevant features, with a mean square of one. */
static double *relevances_of(const GpParameters *sharp) {
    const size_t width = layout_width(&sharp->layout);
    AUTO_FREE GpCovariance *covariance = gp_covariance(sharp);
    double *sorted = covariance->relevances, *factors = COPY(sorted, width);
    sort_numbers(sorted, width);
    const size_t first = width - MIN(width, MOST_FEATURES);
    const double least = sorted[first], mean = mean_of(sorted + first, width - first);
    for (size_t i = 0; i < width; i++)
        factors[i] = factors[i] >= least ? sqrt(factors[i] / mean) : 0;
    return factors;
}

/* Returns the smooth process's drift plus its offset for each row, and gives each outlier its extra noise. */
static double *find_biases(const GpParameters *smooth, TrainingRows *rows) {
    double *biases = NEW(double, rows->count);
    for (size_t row = 0; row < rows->count; row++)
        rows->observations[row].extra_noise = 0;
    AUTO(Gp) gp = gp_smooth_member.start(smooth, rows);
    for (size_t row = 0; row < rows->count; row++) {
        const ModelQuery query = row_query(rows, row);
        const GpPrediction prediction = gp_predict(gp, &query, NEVER, DEVIATION_NONE);
        biases[row] = prediction.offset + prediction.drift;
        rows->observations[row].extra_noise = gp_outlier_noise(gp, row);
    }
    return biases;
}

static void fit_members(Training *training, Ensemble *ensemble, bool observing, const MemberData *data,
                        const Ensemble *earlier) {
    for (MemberKind kind = 0; kind < MEMBER_KIND_COUNT; kind++) {
        Error error;
        if (member_is_wanted(kind, ROLE_ONLINE, data->settings) && observing == !!member_type(kind)->observe &&
            error_context(ensemble_fit_member(ensemble, kind, *data, earlier, &error), &error, "no %s",
                          member_kind_name(kind)) != OK)
            training->trouble = error;
    }
}

/* A method that the user chose has the whole blend, if it could be fitted. */
static void choose_blended(Ensemble *ensemble, Method method) {
    bool fitted = false;
    for (size_t i = 0; i < ensemble->members.count; i++)
        fitted |= member_type(ensemble->members.items[i].kind)->method == method;
    for (size_t i = 0; fitted && method != METHOD_AUTO && i < ensemble->members.count; i++)
        ensemble->members.items[i].blended = member_type(ensemble->members.items[i].kind)->method == method;
}

/* To the first `count` rows. */
static Ensemble *fit(Training *training, size_t count, const Ensemble *earlier, bool retune) {
    TrainingRows rows = training_rows_slice(training->complete, 0, count);
    Ensemble *ensemble = ensemble_create();
    ensemble->bounded = true;
    ensemble->norms = norms_copy(training->norms);
    TrainSettings settings = training->settings.train;
    if (!settings.hidden.count) {
        settings.hidden = (Candidates){1, {HIDDEN}};
        settings.decay = (Candidates){1, {DECAY}};
    }
    MemberData data = {&rows, .settings = &settings, .retune = retune};
    training->trouble = (Error){0};
    fit_members(training, ensemble, true, &data, earlier);

    AUTO_FREE double *relevances = relevances_of(ensemble_member(ensemble, MEMBER_GP_SHARP)->fit);
    data.relevances = settings.screen == SCREEN_OFF ? relevances : NULL;
    AUTO_FREE double *biases = find_biases(ensemble_member(ensemble, MEMBER_GP_SMOOTH)->fit, &rows);
    /* The table is made last, so that it and a Gaussian process's matrix are not in memory together. */
    AUTO(Dataset) table = ensemble_table(ensemble, &rows);
    for (size_t row = 0; row < count; row++)
        table->y[row] -= biases[row];
    AUTO_FREE bool *pinned = pinned_columns(&training->settings, &rows.layout, table);
    settings.pinned = pinned;
    data.table = table;
    fit_members(training, ensemble, false, &data, earlier);
    choose_blended(ensemble, settings.method);
    if (retune) {
        training->history->tuned_rows = count;
        training->history->rows_since_tuning = 0;
    }
    return ensemble;
}

/* The rows of a model file have no times and no windows, so a fit needs some of the others to learn about those. */
static size_t backtest_length(const TrainingRows *rows) {
    size_t timed = 0;
    for (size_t row = 0; row < rows->count; row++)
        timed += rows->observations[row].time != NO_TIME;
    const size_t longest = rows->layout.windows > 1 ? MIN(timed / 3, LONGEST_BACKTEST) : LONGEST_BACKTEST;
    return MIN((size_t)(BACKTEST_SHARE * (double)rows->count), longest);
}

static bool lacks_hindcasts(const TrainingRows *rows, const Ensemble *current) {
    const size_t newest = backtest_length(rows);
    size_t whole = 0;
    for (size_t row = rows->count - newest; row < rows->count; row++) {
        const Hindcast *hindcast = &rows->observations[row].hindcast;
        bool known = hindcast->deviation > 0;
        for (const Member *member = current->members.items; member < current->members.items + current->members.count;
             member++)
            known &= !member->blended || !isnan(hindcast->members[member->kind]);
        whole += known;
    }
    return 2 * whole < newest;
}

/* Runs an ensemble that was fitted to the rows before `first` over the others, in their order, and compares its
 * hindcasts with theirs. With `record`, it replaces theirs. */
static ErrorComparison backtest(Training *training, const Ensemble *ensemble, size_t first, bool record) {
    const TrainingRows *rows = training->result.rows, fitted = training_rows_slice(training->complete, 0, first);
    AUTO(Predictor) predictor = predictor_create_with(ensemble, &fitted, training->imputer);
    const size_t count = rows->count - first;
    AUTO_FREE double *before = NEW(double, count), *after = NEW(double, count);
    for (size_t i = 0; i < count; i++) {
        Observation *observation = &rows->observations[first + i], tested = *observation;
        tested.extra_noise = 0;
        predictor_observe(predictor, row_features(rows, first + i), &tested);
        before[i] = observation->hindcast.value - observation->value;
        after[i] = tested.hindcast.value - observation->value;
        if (record)
            observation->hindcast = tested.hindcast;
    }
    ErrorComparison comparison = gate_compare(before, after, count);
    if (!comparison.count)
        comparison.after = gate_compare(after, after, count).after;
    return comparison;
}

static char *describe_wild(const WildValues *wild, const TrainingRows *rows) {
    if (!wild->inputs)
        return text_copy("");
    AUTO_FREE char *others = text_format(", and wild values of %zu more inputs", wild->inputs - 1);
    return text_format("; left out: %zu wild value%s of %s, such as %.5g%s", wild->rows, wild->rows == 1 ? "" : "s",
                       rows->names[wild->worst], wild->example, wild->inputs > 1 ? others : "");
}

/* `offered` are the rows before any value was blanked. */
static void note_faulty_inputs(const TrainingRows *offered, TrainingResult *result) {
    const size_t newest = result->rows->count - 1;
    if (result->rows->observations[newest].key != offered->observations[offered->count - 1].key)
        return;
    for (size_t input = 0; input < offered->layout.inputs; input++)
        if (isnan(row_features(result->rows, newest)[input]) &&
            !isnan(row_features(offered, offered->count - 1)[input]))
            PUSH(result->ensemble->faulty_inputs, input);
}

static void describe(Training *training, size_t new_rows, bool retuned) {
    AUTO_FREE char *finding = text_copy(training->result.reason),
                   *wild = describe_wild(&training->wild, training->result.rows);
    const char *trouble = training->trouble.message;
    snprintf(training->result.reason, sizeof training->result.reason, "%s with %zu new result%s%s%s%s%s%s",
             retuned ? "tuned" : "refitted", new_rows, new_rows == 1 ? "" : "s", *finding ? "; " : "", finding, wild,
             *trouble ? "; " : "", trouble);
}

static void fit_and_test(Training *training, OnlineTask task, const Ensemble *current, size_t new_rows) {
    TrainingResult *result = &training->result;
    OnlineHistory *history = training->history;
    const size_t count = result->rows->count, longest = backtest_length(result->rows);
    history->rows_since_tuning += new_rows;
    const bool afresh = task != ONLINE_REFIT || !current || lacks_hindcasts(result->rows, current);
    const bool retune = afresh || (double)history->rows_since_tuning >= RETUNE_SHARE * (double)history->tuned_rows;
    const size_t held_out = afresh ? longest : MIN(MIN(new_rows / 2 + 1, MOST_HELD_OUT), longest);
    AUTO(Ensemble) tested = fit(training, count - held_out, current, retune);
    const ErrorComparison comparison = backtest(training, tested, count - held_out, afresh);
    result->error_before = comparison.before;
    result->error_after = comparison.after;
    if (task != ONLINE_REPLACE && comparison.clearly_worse) {
        snprintf(result->reason, sizeof result->reason, "clearly worse on the newest %zu results", comparison.count);
        return;
    }
    result->ensemble = fit(training, count, tested, afresh);
    for (size_t row = 0; row < count; row++)
        result->rows->observations[row].extra_noise = training->complete->observations[row].extra_noise;
    describe(training, new_rows, retune);
}

TrainingResult train_online(OnlineTask task, const EnsembleSettings *settings, const TrainingRows *rows,
                            const Ensemble *current, OnlineHistory *history) {
    Training training = {*settings, history, .result = {.error_before = NAN, .error_after = NAN}};
    take_rows(&training, rows);
    if (current && !norms_alike(current->norms, training.norms))
        current = NULL;
    size_t new_rows = 0;
    for (size_t row = 0; row < training.result.rows->count; row++)
        new_rows += training.result.rows->observations[row].admission == ROW_NEW;
    if (training.result.rows->count < FEWEST_ONLINE_ROWS)
        snprintf(training.result.reason, sizeof training.result.reason,
                 "only %zu results can be used, and %d are needed", training.result.rows->count, FEWEST_ONLINE_ROWS);
    else if (admit_new_rows(&training, current))
        fit_and_test(&training, task, current, new_rows);
    if (training.result.ensemble)
        note_faulty_inputs(rows, &training.result);
    imputer_destroy(training.imputer);
    norms_destroy(training.norms);
    training_rows_destroy(training.complete);
    return training.result;
}
