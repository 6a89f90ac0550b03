#include <math.h>

#include "models/train.h"

static const char *const method_words[] = {"svr", "nn", "ridge", "auto", NULL};

const char *method_name(Method method) {
    return method_words[method];
}

TrainSettings train_defaults(void) {
    return (TrainSettings){.method = METHOD_AUTO,
                           .seed = 1,
                           .folds = 5,
                           .threads = 1,
                           .networks = 10,
                           .epochs = 400,
                           .patience = 50,
                           .population = 10,
                           .generations = 100,
                           .stall = 15};
}

/* The words stand in the order of their enum. */
static Status choose_word(const char *key, const char *word, const char *const *words, unsigned *choice, Error *error) {
    char allowed[128] = "";
    for (unsigned i = 0; words[i]; i++) {
        if (text_equal(words[i], word)) {
            *choice = i;
            return OK;
        }
        const size_t length = strlen(allowed);
        snprintf(allowed + length, sizeof allowed - length, "%s%s",
                 i == 0         ? ""
                 : words[i + 1] ? ", "
                                : " or ",
                 words[i]);
    }
    return refuse(error, "%s must be %s, not '%s'", key, allowed, word);
}

Status train_set_word(TrainSettings *settings, const char *key, const char *word, Error *error) {
    const struct {
        const char *key, *const *words;
        unsigned *choice;
    } keys[] = {
        {"method", method_words, &settings->method},
        {"search", (const char *[]){"grid", "fast", "fish", NULL}, &settings->search},
        {"screen", (const char *[]){"gra", "gra-mean", "off", NULL}, &settings->screen},
        {"evolve", (const char *[]){"off", "weights", "split", "both", NULL}, &settings->evolve},
        {"scaling", (const char *[]){"range", "standard", NULL}, &settings->scaling},
    };
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (text_equal(keys[i].key, key))
            return word ? choose_word(key, word, keys[i].words, keys[i].choice, error) : OK;
    return refuse(error, "training has no setting '%s'", key);
}

typedef struct {
    const char *key;
    Candidates *list;
    double low, high;
    bool whole;
} ListKey;

static Status set_list(const ListKey *key, const double *values, size_t count, Error *error) {
    if (count > MAX_CANDIDATES)
        return refuse(error, "%s has %zu values; the most is %d", key->key, count, MAX_CANDIDATES);
    for (size_t i = 0; i < count; i++)
        if (!(values[i] >= key->low && values[i] <= key->high) || (key->whole && values[i] != floor(values[i])))
            return refuse(error, "%s must be a %snumber from %g to %g, not %g", key->key, key->whole ? "whole " : "",
                          key->low, key->high, values[i]);
    key->list->count = count;
    memcpy(key->list->values, values, count * sizeof *values);
    return OK;
}

Status train_set_list(TrainSettings *settings, const char *key, const double *values, size_t count, Error *error) {
    const ListKey keys[] = {
        {"c", &settings->c, 1e-6, 1e6, false},          {"gamma", &settings->gamma, 1e-12, 1e12, false},
        {"epsilon", &settings->epsilon, 0, 100, false}, {"hidden", &settings->hidden, 1, MAX_HIDDEN, true},
        {"decay", &settings->decay, 0, 1e9, false},     {"penalty", &settings->penalty, 0, 1e15, false},
    };
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (text_equal(keys[i].key, key))
            return count ? set_list(&keys[i], values, count, error) : OK;
    return refuse(error, "training has no setting '%s'", key);
}

Status train_set_tuning(TrainSettings *settings, const Tuning *tuning, Error *error) {
    settings->method = tuning->method;
    if (tuning->method == METHOD_RIDGE)
        return train_set_list(settings, "penalty", &tuning->penalty, 1, error);
    if (tuning->method == METHOD_NN) {
        TRY(train_set_list(settings, "hidden", &(double){(double)tuning->hidden}, 1, error));
        return train_set_list(settings, "decay", &tuning->decay, 1, error);
    }
    TRY(train_set_list(settings, "c", &tuning->c, 1, error));
    TRY(train_set_list(settings, "gamma", &tuning->gamma, 1, error));
    return train_set_list(settings, "epsilon", &tuning->epsilon, 1, error);
}
