#include "models/learners/averaging.h"

#include <math.h>

#include "models/statistics.h"

enum { COMBINATIONS = 1 << METHOD_AUTO, RIDGE_ALONE = 1 << METHOD_RIDGE };

/* Ridge is chosen where it is within two standard errors of the best, which had far more settings to be lucky with, and
 * also within this ratio of its squared error. */
static const double simple_margin = 1.06;

static void squared_errors(const Dataset *rows, Contender *const *contenders, unsigned members, double *squares) {
    for (size_t row = 0; row < rows->rows; row++) {
        double sum = 0;
        for (Method method = 0; method < METHOD_AUTO; method++)
            sum += members >> method & 1 ? contenders[method]->out_of_fold[row] : 0;
        const double measured = rows->y[row * rows->outputs + contenders[0]->view.first_output];
        squares[row] = pow(sum / __builtin_popcount(members) - measured, 2);
    }
}

static json_t *names_of(unsigned members) {
    json_t *names = json_array();
    for (Method method = 0; method < METHOD_AUTO; method++)
        if (members >> method & 1)
            json_array_append_new(names, json_string(method_name(method)));
    return names;
}

unsigned choose_average(const Dataset *rows, Contender *const contenders[METHOD_AUTO], json_t *compared) {
    const size_t count = rows->rows;
    AUTO_FREE double *squares = NEW(double, (COMBINATIONS * count));
    double means[COMBINATIONS];
    unsigned best = 1;
    for (unsigned members = 1; members < COMBINATIONS; members++) {
        squared_errors(rows, contenders, members, squares + members * count);
        means[members] = mean_of(squares + members * count, count);
        best = means[members] < means[best] ? members : best;
    }
    if (means[RIDGE_ALONE] <= simple_margin * means[best] &&
        !clearly_lower(squares + best * count, squares + RIDGE_ALONE * count, count, 2))
        best = RIDGE_ALONE;
    const char *target = rows->output_names[contenders[0]->view.first_output];
    for (int size = 1; size <= METHOD_AUTO; size++)
        for (unsigned members = 1; members < COMBINATIONS; members++)
            if (__builtin_popcount(members) == size)
                json_array_append_new(
                    compared, json_pack("{so so so sb}", "target", json_from_text(target), "methods", names_of(members),
                                        "rmse", json_from_number(sqrt(means[members])), "chosen", members == best));
    return best;
}
