/* A first config, as `millwatch init` works it out from a plant's exports. All its parts live in its arena. */
#pragma once

#include "base/json.h"
#include "config/arena.h"
#include "config/config.h"
#include "drivers/lab_result.h"

typedef struct {
    const char *name, *column, *units; /* `units` may be NULL */
    const char *unused;                /* why it is no input, or NULL */
    bool is_text, steady;
    bool ignored; /* it is not even a tag */
} DraftTag;

typedef struct {
    const char *name, *units;
    const char *sheet;
    LabConfig lab;
    bool delay_guessed;
    json_t *limits; /* {PRODUCT: {"low": N, "high": N}}, where the sheet has them */
    LabResults results;
} DraftProperty;

typedef struct {
    const char *name;
    TextList codes; /* none if the history never showed one */
} DraftProduct;

typedef struct {
    Arena *arena;
    ARRAY(DraftTag) tags; /* one for each of the history's series */
    Duration spacing;
    ARRAY(DraftProperty) properties;
    ARRAY(DraftProduct) products;
    const char *running;                  /* a formula, or NULL */
    size_t product, order, stack, volume; /* tags, or NONE */
    json_t *reading;                      /* the keys of `lab:` that stand for the options given, each with its texts */
    TextList ignored;                     /* columns that the user left out */
    bool *ignored_found;
    json_t *guesses; /* [{"about", "guess"}] */
} Draft;

Draft *draft_create(void);
void draft_destroy(Draft *draft);
DEFINE_AUTO(Draft, draft_destroy)

char *draft_text(Draft *draft, const char *format, ...) PRINTF_LIKE(2);

/* Whether the user left the column out. */
bool draft_ignores(Draft *draft, const char *column);

/* Records a sentence for the user. */
void draft_guess(Draft *draft, const char *about, const char *format, ...) PRINTF_LIKE(3);

/* "a, b, c and 9 more". */
const char *draft_list(Draft *draft, const char *const *texts, size_t count);
