/* `optimize` with 32 evaluations, beside random search and a one-shot fit at the same budget: medians of 20 seeds.
 * The functions are scaled to run from 100 to 200; the simulated conveyor is in its own units. */
#include <math.h>

#include "base/random.h"
#include "drivers/sim/conveyor.h"
#include "models/fish_swarm.h"
#include "models/optimize/loop.h"
#include "models/statistics.h"
#include "models/train.h"

enum { INPUTS = 4, BUDGET = 32, SEEDS = 20 };

#define TARGET_ERROR 0.99
#define TARGET_GAP 1.0

/* On the unit cube. Only the random ones depend on the seed. */
typedef double Function(const double *u, uint64_t seed);
#define FUNCTION(name) static double name(const double *u, uint64_t seed __attribute__((unused)))

static double square(double x) {
    return x * x;
}

FUNCTION(conveyor) {
    double settings[INPUTS];
    for (size_t k = 0; k < INPUTS; k++)
        settings[k] = belt_ranges[k].range.low + u[k] * (belt_ranges[k].range.high - belt_ranges[k].range.low);
    return conveyor_energy_per_tonne(settings);
}

FUNCTION(rosenbrock) {
    double sum = 0;
    for (size_t k = 0; k + 1 < INPUTS; k++)
        sum += 100 * square(4 * u[k + 1] - 2 - square(4 * u[k] - 2)) + square(3 - 4 * u[k]);
    return sum;
}

FUNCTION(hartmann) {
    static const double depths[] = {1, 1.2, 3, 3.2};
    static const double steepness[][INPUTS] = {
        {10, 3, 17, 3.5}, {0.05, 10, 17, 0.1}, {3, 3.5, 1.7, 10}, {17, 8, 0.05, 10}};
    static const double centres[][INPUTS] = {{0.1312, 0.1696, 0.5569, 0.0124},
                                             {0.2329, 0.4135, 0.8307, 0.3736},
                                             {0.2348, 0.1451, 0.3522, 0.2883},
                                             {0.4047, 0.8828, 0.8732, 0.5743}};
    double sum = 0;
    for (size_t i = 0; i < COUNT_OF(depths); i++) {
        double exponent = 0;
        for (size_t k = 0; k < INPUTS; k++)
            exponent += steepness[i][k] * square(u[k] - centres[i][k]);
        sum -= depths[i] * exp(-exponent);
    }
    return sum;
}

FUNCTION(branin_pair) {
    double sum = 0;
    for (size_t k = 0; k < INPUTS; k += 2) {
        const double x = 15 * u[k] - 5, y = 15 * u[k + 1];
        sum += square(y - 5.1 * square(x / (2 * M_PI)) + 5 * x / M_PI - 6) + 10 * (1 - 1 / (8 * M_PI)) * cos(x);
    }
    return sum;
}

FUNCTION(tilted_well) {
    return -exp(-6 * square(u[0] - 0.3) - 3 * square(u[1] - 0.7) - 8 * square(u[2] - 0.62) - 2 * square(u[3] - 0.2) -
                4 * (u[0] - 0.3) * (u[1] - 0.7));
}

FUNCTION(styblinski_tang) {
    double sum = 0;
    for (size_t k = 0; k < INPUTS; k++) {
        const double x = 10 * u[k] - 5;
        sum += pow(x, 4) - 16 * x * x + 5 * x;
    }
    return sum;
}

FUNCTION(camel_pair) {
    double sum = 0;
    for (size_t k = 0; k < INPUTS; k += 2) {
        const double x = 4 * u[k] - 2, y = 2 * u[k + 1] - 1;
        sum += (4 - 2.1 * x * x + pow(x, 4) / 3) * x * x + x * y + 4 * (y * y - 1) * y * y;
    }
    return sum;
}

FUNCTION(ridge_and_wave) {
    return sqrt(0.05 + square(u[0] + u[1] - u[2] - 0.4)) + 0.3 * cos(5 * u[3] - u[0]) + 0.5 * square(u[1] * u[2] - 0.2);
}

FUNCTION(random_waves) {
    Random random = random_seeded(seed, 1);
    double sum = 0;
    for (int wave = 0; wave < 12; wave++) {
        double phase = random_between(&random, 0, 2 * M_PI);
        for (size_t k = 0; k < INPUTS; k++)
            phase += 2 * random_normal(&random) * u[k];
        sum += cos(phase);
    }
    return sum;
}

FUNCTION(colville) {
    const double a = 4 * u[0] - 2, b = 4 * u[1] - 2, c = 4 * u[2] - 2, d = 4 * u[3] - 2;
    return log(10 + 100 * square(a * a - b) + square(a - 1) + square(c - 1) + 90 * square(c * c - d) +
               10.1 * (square(b - 1) + square(d - 1)) + 19.8 * (b - 1) * (d - 1));
}

FUNCTION(dixon_price) {
    double sum = square(4 * u[0] - 3);
    for (size_t k = 1; k < INPUTS; k++)
        sum += (double)(k + 1) * square(2 * square(4 * u[k] - 2) - 4 * u[k - 1] + 2);
    return sum;
}

FUNCTION(michalewicz) {
    double sum = 0;
    for (size_t k = 0; k < INPUTS; k++)
        sum -= sin(M_PI * u[k]) * square(sin((double)(k % 2 + 1) * M_PI * u[k] * u[k]));
    return sum;
}

FUNCTION(process_yield) {
    const double first = exp(3 * u[0] - 1) * (0.3 + u[2]), second = exp(5 * u[0] - 4 + u[3]), time = 0.2 + 3 * u[1];
    return 0.15 * u[2] + 0.1 * square(u[3] - 0.6) - (1 - exp(-first * time)) * exp(-second * time);
}

FUNCTION(random_wells) {
    Random random = random_seeded(seed, 3);
    double sum = 0;
    for (int well = 0; well < 4; well++) {
        double distance = 0;
        for (size_t k = 0; k < INPUTS; k++)
            distance += square(u[k] - random_uniform(&random));
        sum -= 1 / (distance + random_between(&random, 0.15, 0.4));
    }
    return sum;
}

FUNCTION(random_effects) {
    Random random = random_seeded(seed, 4);
    double sum = 0;
    for (size_t k = 0; k < INPUTS; k++) {
        const double speed = random_between(&random, 3, 10), phase = random_between(&random, 0, 2 * M_PI);
        sum += cos(speed * u[k] + phase) + 2 * square(u[k] - random_uniform(&random));
        sum += random_normal(&random) * (u[k] - 0.5) * (u[(k + 1) % INPUTS] - 0.5);
    }
    return sum;
}

FUNCTION(turned_double_wells) {
    double sum = 0;
    for (size_t k = 0; k < INPUTS; k += 2) {
        const double x = 2 * (u[k] + u[k + 1] - 1), y = 2 * (u[k] - u[k + 1]);
        sum += square(x * x - 0.8) + 0.3 * x + square(y - 0.3);
    }
    return sum;
}

typedef struct {
    Function *function;
    uint64_t seed;
    double offset, scale;
} Truth;

static double measure(void *truth, const double *u) {
    const Truth *known = truth;
    return known->offset + known->scale * known->function(u, known->seed);
}

static double lowest_of(double (*cost)(void *, const double *), void *context, int starts, double *best) {
    static const double low[INPUTS] = {0}, high[INPUTS] = {1, 1, 1, 1};
    double lowest = INFINITY;
    for (int start = 0; start < starts; start++) {
        double point[INPUTS];
        const double found = fish_swarm_minimize(
            &(FishSwarm){INPUTS, low, high, cost, context, .evaluations = 5000, .seed = (uint64_t)start}, point);
        for (size_t k = 0; k < INPUTS && found < lowest; k++)
            best[k] = point[k];
        lowest = fmin(lowest, found);
    }
    return lowest;
}

/* Returns the true optimum, as a long search finds it. */
static double scale_truth(Truth *truth) {
    double point[INPUTS];
    const double low = lowest_of(measure, &(Truth){truth->function, truth->seed, 0, 1}, 12, point);
    const double high = -lowest_of(measure, &(Truth){truth->function, truth->seed, 0, -1}, 12, point);
    truth->scale = truth->function == conveyor ? 1 : 100 / (high - low);
    truth->offset = truth->function == conveyor ? 0 : 100 - low * truth->scale;
    return truth->offset + truth->scale * low;
}

static Trial by_loop(const Problem *problem, Truth *truth, double *evaluations) {
    Trials trials = {0};
    Trial trial;
    for (NextStep step; (step = optimize_next(problem, &trials, &trial)) == NEXT_SPREAD || step == NEXT_VERIFY;) {
        trial.measured = measure(truth, trial.settings);
        PUSH(trials, trial);
    }
    trial = *optimize_best(problem, &trials);
    *evaluations = (double)trials.count;
    free(trials.items);
    return trial;
}

static double by_chance(Truth *truth) {
    Random random = random_seeded(truth->seed, 2);
    double best = INFINITY, point[INPUTS];
    for (int i = 0; i < BUDGET; i++) {
        for (size_t k = 0; k < INPUTS; k++)
            point[k] = random_uniform(&random);
        best = fmin(best, measure(truth, point));
    }
    return best;
}

static double model_cost(void *model, const double *point) {
    double predicted;
    model_predict(model, point, &predicted);
    return predicted;
}

/* An epsilon-SVR tuned by the fish swarm on a space-filling design, whose optimum takes the last evaluation. */
static Trial by_one_fit(const Problem *problem, Truth *truth) {
    AUTO_FREE Trial *design = optimize_spread(problem, BUDGET - 1);
    AUTO(Dataset) rows = dataset_create(BUDGET - 1, INPUTS, NULL, 1, NULL);
    for (size_t i = 0; i < rows->rows; i++) {
        memcpy(rows->x + i * INPUTS, design[i].settings, INPUTS * sizeof(double));
        rows->y[i] = measure(truth, design[i].settings);
    }
    TrainSettings settings = train_defaults();
    settings.method = METHOD_SVR;
    settings.search = SEARCH_FISH;
    settings.screen = SCREEN_OFF;
    AUTO(Model) model = NULL;
    Error error;
    if (train_model(rows, &settings, &model, &error) != OK)
        abort();
    Trial trial = {0};
    trial.predicted = lowest_of(model_cost, model, 1, trial.settings);
    trial.measured = measure(truth, trial.settings);
    return trial;
}

static double percent_off(double value, double reference) {
    return isnan(value) ? INFINITY : 100 * fabs(value / reference - 1);
}

static void compare_on(const char *name, Function *function) {
    enum { ERROR, GAP, EVALUATIONS, CHANCE_GAP, FIT_ERROR, FIT_GAP, FIGURES };
    double figures[FIGURES][SEEDS], medians[FIGURES];
    int both_met = 0;
    for (size_t i = 0; i < SEEDS; i++) {
        const Problem problem = {INPUTS, {0}, {1, 1, 1, 1}, false, TARGET_ERROR / 100, BUDGET, i + 1};
        Truth truth = {.function = function, .seed = problem.seed};
        const double optimum = scale_truth(&truth);
        const Trial loop = by_loop(&problem, &truth, &figures[EVALUATIONS][i]), fit = by_one_fit(&problem, &truth);
        figures[ERROR][i] = percent_off(loop.predicted, loop.measured);
        figures[GAP][i] = percent_off(loop.measured, optimum);
        figures[CHANCE_GAP][i] = percent_off(by_chance(&truth), optimum);
        figures[FIT_ERROR][i] = percent_off(fit.predicted, fit.measured);
        figures[FIT_GAP][i] = percent_off(fit.measured, optimum);
        both_met += figures[ERROR][i] <= TARGET_ERROR && figures[GAP][i] <= TARGET_GAP;
    }
    for (size_t figure = 0; figure < FIGURES; figure++)
        medians[figure] = median_of(figures[figure], SEEDS);
    printf("%-18s %6.2f %6.2f %5.0f %4d/%d %10.2f %9.2f %6.2f   %s\n", name, medians[ERROR], medians[GAP],
           medians[EVALUATIONS], both_met, SEEDS, medians[CHANCE_GAP], medians[FIT_ERROR], medians[FIT_GAP],
           medians[ERROR] <= TARGET_ERROR && medians[GAP] <= TARGET_GAP ? "met" : "MISSED");
}

int main(void) {
    printf("Prediction error (target %.2f%%) and gap to the true optimum (target %.0f%%), in percent\n"
           "                    the loop                     random    one-shot fit\n"
           "                    error    gap  runs   seeds        gap     error    gap\n",
           TARGET_ERROR, TARGET_GAP);
    compare_on("simulated conveyor", conveyor);
    compare_on("Rosenbrock", rosenbrock);
    compare_on("Hartmann", hartmann);
    compare_on("two Branins", branin_pair);
    compare_on("tilted well", tilted_well);
    compare_on("Styblinski-Tang", styblinski_tang);
    puts("Functions that played no part in choosing the loop's settings:");
    compare_on("two camels", camel_pair);
    compare_on("ridge and wave", ridge_and_wave);
    compare_on("random waves", random_waves);
    compare_on("log of Colville", colville);
    compare_on("Dixon-Price", dixon_price);
    compare_on("mild Michalewicz", michalewicz);
    compare_on("process yield", process_yield);
    compare_on("random wells", random_wells);
    compare_on("random effects", random_effects);
    compare_on("turned wells", turned_double_wells);
    return 0;
}
