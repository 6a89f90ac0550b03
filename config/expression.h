/* A Formula made ready to evaluate. Use each on one thread. */
#pragma once

#include "config/config.h"

typedef struct Expression Expression;

/* The formula must come from a checked Config, and outlive the expression. */
Expression *expression_create(const Formula *formula);
void expression_destroy(Expression *expression);
DEFINE_AUTO(Expression, expression_destroy)

/* `tag_values` is indexed by tag. NaN if any tag that the formula names is NaN. Comparisons give 0 or 1. */
double expression_evaluate(Expression *expression, const double *tag_values);

/* For the loader: refuses a text that is not a formula, and lists the names in it, each once. The caller frees the
 * list and its texts, also on failure. */
Status expression_check(const char *text, TextList *names, Error *error);
