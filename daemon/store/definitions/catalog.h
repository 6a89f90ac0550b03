/* Every series in the store, in memory. A series is one tag's or one monitor's numbers under one definition. */
#pragma once

#include "config/arena.h"
#include "daemon/store/definitions/definitions.h"

/* Polled numbers depend on the register's scaling; imported ones only on the units. */
typedef enum { ORIGIN_POLLED, ORIGIN_IMPORTED, ORIGIN_COUNT } Origin;

/* Texts are empty where there are none. */
typedef struct {
    const char *source; /* "unit 1, holding 0, uint16"; empty for a tag from files */
    const char *link, *history;
    Linear scaling; /* unknown in a series that was stored with no definition */
    const char *units;
} TagDefinition;

typedef struct {
    int64_t id;
    const char *name;
    TagDefinition definition;
    Time first, since;
    size_t heir;                  /* the series that took its place, or NONE */
    Linear to_heir[ORIGIN_COUNT]; /* unknown where its numbers are set aside */
    int revision;                 /* rises when stored numbers are taken back */
    bool asked;                   /* a question on the step to its heir is open */
    bool polled;                  /* it, or a series carried into it, has good values from a device */
    bool imported;                /* the same for values from files, as it was loaded */
    bool in_use, changed;
} TagSeries;

typedef struct {
    int64_t id;
    const char *name, *stored_name;
    const char *units, *target, *inputs, *limits; /* the last three tell it from other monitors */
    const char *meaning;                          /* a digest of all that its models rest on */
    const char *line_rules;                       /* a digest of what else its training rows depend on */
    const char *definition, *withheld;
    Time since;
    int64_t results;
    bool has_models;
    size_t heir;
    Linear to_heir;
    int revision;
    bool asked, in_use;
    const char *limit_numbers, *limit_units; /* all its limits, and the units that they were written in */
    const char *judged_units;                /* of what they are compared with */
    const char *line, *products;
    bool returns; /* its lab results are to join its heir's as they are */
} MonitorSeries;

/* Its units changed, and one of its limits did not. */
bool monitor_doubts_limits(const MonitorSeries *series);

typedef struct {
    int64_t id;
    size_t series;
    Time time;
    Linear change; /* in that series' units */
} GaugeChange;

/* Before `time`, a product tag read `old` for the product that has the code `new` since. */
typedef struct {
    int64_t id;    /* 0 until it is saved */
    size_t series; /* the last one with the old codes */
    Time time;
    double old, new; /* the latter is NaN for a product that is gone */
    const char *product;
    Time entered, closed; /* the latter is 0 while it holds */
} Recoding;

typedef struct {
    Arena *memory;
    ARRAY(TagSeries) tags; /* by id, so an heir comes after its series */
    ARRAY(MonitorSeries) monitors;
    ARRAY(GaugeChange) gauges; /* by time */
    ARRAY(Recoding) recodings; /* the same */
} Catalog;

/* Call these within a transaction. The first loads only the tags, as they were at `until` but for the answers. */
Status catalog_load(Store *store, Time until, Catalog **catalog, Error *error);
Status catalog_load_whole(Store *store, Catalog **catalog, Error *error);
Status catalog_save(Catalog *catalog, Store *store, Error *error);
void catalog_destroy(Catalog *catalog);
DEFINE_AUTO(Catalog, catalog_destroy)

const char *catalog_text(Catalog *catalog, const char *format, ...) PRINTF_LIKE(2);

/* A series' index, or NONE. */
size_t tag_with_id(const Catalog *catalog, int64_t id);
/* The last of a series' heirs, or itself. */
size_t tag_current(const Catalog *catalog, size_t series);

/* Into the definition of that last heir. */
Linear tag_conversion(const Catalog *catalog, size_t series, Origin origin);

/* Closes the question on the step to its heir. An unknown conversion leaves those numbers set aside. */
void tag_carry_over(Catalog *catalog, size_t series, Linear conversion, Linear of_imports);

/* Whether some of its numbers are not carried into that last heir. They are then read under its alias, as "glue@3". */
bool tag_is_set_aside(const Catalog *catalog, size_t series);
const char *tag_alias(Catalog *catalog, size_t series);
