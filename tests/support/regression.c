#include "tests/support/regression.h"

#include <math.h>

#include "base/random.h"

static void stretch_to_unit(double *matrix, size_t rows, size_t columns) {
    for (size_t column = 0; column < columns; column++) {
        double low = INFINITY, high = -INFINITY;
        for (size_t row = 0; row < rows; row++) {
            low = fmin(low, matrix[row * columns + column]);
            high = fmax(high, matrix[row * columns + column]);
        }
        for (size_t row = 0; row < rows; row++)
            matrix[row * columns + column] = (matrix[row * columns + column] - low) / (high - low);
    }
}

Dataset *friedman_rows(size_t rows, size_t inputs, double noise, uint64_t seed) {
    Dataset *dataset = dataset_create(rows, inputs, NULL, 1, NULL);
    Random random = random_seeded(seed, 0);
    for (size_t row = 0; row < rows; row++) {
        double x[5] = {0.5, 0.5, 0.5, 0.5, 0.5};
        for (size_t k = 0; k < inputs; k++) {
            dataset->x[row * inputs + k] = random_uniform(&random);
            if (k < COUNT_OF(x))
                x[k] = dataset->x[row * inputs + k];
        }
        dataset->y[row] = 10 * sin(M_PI * x[0] * x[1]) + 20 * pow(x[2] - 0.5, 2) + 10 * x[3] + 5 * x[4] +
                          noise * random_normal(&random);
    }
    stretch_to_unit(dataset->x, rows, inputs);
    stretch_to_unit(dataset->y, rows, 1);
    return dataset;
}

TrainSettings plain_settings(Method method) {
    TrainSettings settings = train_defaults();
    settings.method = method;
    settings.screen = SCREEN_OFF;
    return settings;
}

static void say_nothing(const char *text) {
    (void)text;
}

Libsvm *libsvm_train(const Dataset *rows, const Tuning *tuning, size_t held_from, size_t held_to) {
    const size_t width = rows->inputs + 1;
    Libsvm *libsvm = NEW(Libsvm, 1);
    *libsvm = (Libsvm){.inputs = rows->inputs, .nodes = NEW(struct svm_node, (rows->rows * width))};
    AUTO_FREE struct svm_node **x = NEW(struct svm_node *, rows->rows);
    AUTO_FREE double *y = NEW(double, rows->rows);
    struct svm_problem problem = {.x = x, .y = y};
    for (size_t row = 0; row < rows->rows; row++) {
        struct svm_node *nodes = libsvm->nodes + row * width;
        for (size_t k = 0; k < rows->inputs; k++)
            nodes[k] = (struct svm_node){(int)k + 1, rows->x[row * rows->inputs + k]};
        nodes[rows->inputs].index = -1;
        if (row < held_from || row >= held_to) {
            x[problem.l] = nodes;
            y[problem.l++] = rows->y[row];
        }
    }
    const struct svm_parameter parameters = {.svm_type = EPSILON_SVR,
                                             .kernel_type = RBF,
                                             .gamma = tuning->gamma,
                                             .C = tuning->c,
                                             .p = tuning->epsilon,
                                             .eps = 0.001,
                                             .cache_size = 256,
                                             .shrinking = 1};
    svm_set_print_string_function(say_nothing);
    libsvm->model = svm_train(&problem, &parameters);
    return libsvm;
}

void libsvm_destroy(Libsvm *libsvm) {
    svm_free_and_destroy_model(&libsvm->model);
    free(libsvm->nodes);
    free(libsvm);
}

double libsvm_predict(const Libsvm *libsvm, size_t row) {
    return svm_predict(libsvm->model, libsvm->nodes + row * (libsvm->inputs + 1));
}

double libsvm_cross_validate(const Dataset *rows, const Tuning *tuning, size_t folds) {
    double squares = 0;
    for (size_t fold = 0; fold < folds; fold++) {
        const size_t first = fold * rows->rows / folds, end = (fold + 1) * rows->rows / folds;
        AUTO(Libsvm) libsvm = libsvm_train(rows, tuning, first, end);
        for (size_t row = first; row < end; row++)
            squares += pow(libsvm_predict(libsvm, row) - rows->y[row], 2);
    }
    return sqrt(squares / (double)rows->rows);
}
