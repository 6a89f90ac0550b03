/* Bringing a catalog in line with a config, in memory. */
#pragma once

#include "config/name_index.h"
#include "daemon/store/definitions/catalog.h"

typedef struct {
    const char *subject, *text;
} EditNote;

typedef struct {
    const char *monitor, *old, *new;
} ProductRename;

/* Its owner sets the first three members. */
typedef struct {
    Catalog *catalog;
    const Config *config;
    Time now;

    size_t *series;        /* for each of the config's tags its current series, or NONE if it is derived */
    ARRAY(EditNote) notes; /* what happens to stored series */
    ConfigEffects effects; /* what follows from that for the monitors */
    json_t *renamed;       /* new names by old */
    ARRAY(ProductRename) renamed_products;
    ARRAY(const char *) voided; /* monitors that lose their models */
    NameIndex *old_links;       /* that the series in use were read by */
    /* For each stored series of a tag: the newest that leads into it, and the next older one with its own heir; or
     * NONE. */
    size_t *predecessor, *sibling;
} Edit;

void edit_free(Edit *edit);
#define AUTO_EDIT __attribute__((cleanup(edit_free))) Edit

void edit_tags(Edit *edit);

/* After edit_tags(). */
void edit_monitors(Edit *edit, bool whole);

/* Parts of edit_monitors(). The first comes before any monitor's meaning is taken, once for each line. */
void edit_product_codes(Edit *edit, const MonitorSeries *series, const LineConfig *line, bool has_history);
void edit_line(Edit *edit, MonitorSeries *series, const MonitorConfig *monitor);

/* Puts a change of a stored series on record. */
void edit_note(Edit *edit, const char *subject, const char *text);
void edit_rename(Edit *edit, const char *old, const char *new);

/* For a line or a link, whose name a tag or a monitor may have too. */
void edit_rename_place(Edit *edit, const char *old, const char *new);

/* Asks whether a tag with no history continues a series that has left the config. */
void edit_ask_succession(Edit *edit, size_t old, size_t tag);

/* Gives a tag a new series of the same definition, and sets the old one aside under a question. */
void edit_ask_anew(Edit *edit, size_t tag);

/* "has other codes: P2 was 322 and is 1322", or NULL if that is not what the step to the series' heir is about. */
const char *recoding_text(Catalog *catalog, size_t series);

/* The codes were always as they are now. */
void recoding_drop(Catalog *catalog, size_t series, Time now);

/* "was scale 0.01, L/min and is scale 0.0128, kg/min", for a series with an heir. */
const char *tag_change_text(Catalog *catalog, size_t series);
const char *monitor_change_text(Catalog *catalog, size_t series);

/* What the two definitions imply, or unknown. */
Linear tag_implied_conversion(const Catalog *catalog, size_t series, Origin origin);
