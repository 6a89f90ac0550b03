/* A stored number belongs to the definition that it was recorded under. An edit of the config starts a new series; the
 * old one is carried over where its meaning is certain, and otherwise set aside until someone settles the question. */
#pragma once

#include "base/json.h"
#include "base/linear.h"
#include "config/config.h"
#include "daemon/store/store.h"

/* What a config does to the history, the models and the baselines. Empty when zeroed. */
typedef struct {
    TextList sentences; /* for people */
    bool redefines;     /* a stored series gets another name or definition */
    bool withholds;     /* a monitor waits for an answer */
    bool rereads;       /* the training rows must be made anew */
} ConfigEffects;

static inline void config_effects_free(ConfigEffects *effects) {
    text_list_free(&effects->sentences);
}
#define AUTO_EFFECTS __attribute__((cleanup(config_effects_free))) ConfigEffects

typedef enum {
    FOLLOW_PREVIEW, /* changes nothing */
    FOLLOW_PART,    /* what the config lacks may still be in use */
    FOLLOW_WHOLE,
} Following;

Status store_follow_config(Store *store, const Config *config, Following how, Time now, ConfigEffects *effects,
                           Error *error);

/* What the engine needs of a monitor's definitions. Both are NULL or to be freed. */
typedef struct {
    char *definition; /* of its models. It outlasts a change that alters no number */
    char *withheld;   /* why it gives no estimate */
} MonitorStanding;

static inline void monitor_standing_free(MonitorStanding *standing) {
    free(standing->definition);
    free(standing->withheld);
}
#define AUTO_STANDING __attribute__((cleanup(monitor_standing_free))) MonitorStanding

Status store_monitor_standing(Store *store, const char *monitor, MonitorStanding *standing, Error *error);

/* The open ones, newest first: [{"subject", "since", "change", "factor", "offset", "limits", "codes", "imports"}], with
 * the conversion that `convert` would make, if one is known. "limits" is true for a question on a monitor's limits,
 * "codes" for one on renumbered products, and "imports" where imported history may or may not share the fault. */
Status store_questions(Store *store, json_t **questions, Error *error);

typedef enum {
    ANSWER_KEEP,    /* the stored numbers are right as they are */
    ANSWER_CONVERT, /* they are converted to the new definition */
    ANSWER_DISCARD, /* they stay set aside */
} Answer;

/* What an answer on a register means for history that was imported in the same units. */
typedef enum { IMPORTS_UNSAID, IMPORTS_TOO, IMPORTS_KEPT } ImportsAnswer;

typedef struct {
    Answer answer;
    Linear conversion; /* unknown for the one that the definitions imply */
    const char *author;
    Time now;
    ImportsAnswer imports;
    Time from; /* when product codes changed; 0 for when the config did */
} Settlement;

/* Settles the subject's newest question, or with NULL all, and says what it did. */
Status store_settle(Store *store, const char *subject, const Settlement *settlement, TextList *done, Error *error);
