/* The one table of config keys, with each one's type, default and range. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Beside each is the field's type, and what it holds when the key is not given and has no default. */
typedef enum {
    KEY_TEXT,     /* char *, NULL */
    KEY_PATH,     /* char *, NULL */
    KEY_WORD,     /* char *, NULL: one of the choices */
    KEY_CHOICE,   /* an enum, 0: the place among the choices */
    KEY_SET,      /* unsigned, 0: a bit for the place of each choice in a list */
    KEY_FLAG,     /* bool */
    KEY_INTEGER,  /* int, -1 */
    KEY_NUMBER,   /* double, NaN */
    KEY_LOW,      /* double, minus infinity */
    KEY_HIGH,     /* double, infinity */
    KEY_RANGE,    /* Range, infinite */
    KEY_DURATION, /* Duration, -1; its range is in seconds */
    KEY_SIZE,     /* int64_t, in bytes */
    KEY_TIME,     /* Time, NO_TIME */
    KEY_ENDPOINT, /* Endpoint, no host; `low` is the usual port */
    KEY_TEXTS,    /* TextList */
    KEY_PATHS,    /* TextList */
    KEY_NUMBERS,  /* NumberList */
    KEY_SECTION,  /* a struct that `keys` describes */
    KEY_OTHER,    /* refers to other parts or depends on them, so its section's reader takes it */
} KeyType;

typedef struct Key {
    const char *name;
    KeyType type;
    size_t offset;
    const char *fallback; /* the default, as a user would write it */
    double low, high;
    const char *const *choices; /* ends with NULL */
    const struct Key *keys;     /* of a section, or of the maps under a KEY_OTHER; ends with an empty one */
} Key;

extern const Key config_keys[], link_keys[], tag_keys[], rate_keys[], tag_list_keys[], line_keys[], station_keys[],
    product_keys[], monitor_keys[], target_keys[], input_keys[], product_limit_keys[];

const Key *keys_find(const Key *keys, const char *name);
