/* What the parts of the loader share. Each goes on after a mistake, so that all are found in one pass. */
#pragma once

#include "config/config.h"
#include "config/document.h"
#include "config/keys.h"
#include "config/name_index.h"
#include "config/size_limits.h"

/* A tag that is known by name, and is read when it is first needed. */
typedef struct {
    char *name;
    const Node *node;
    Place place;
    size_t line; /* that defines it */
    size_t tag;  /* NONE until it is read */
    bool reading;
} TagDraft;

typedef struct {
    Duration pace; /* the period of the slowest link or file behind a tag */
    int steps;     /* of derivation from there */
} Ancestry;

typedef struct {
    Config *config;
    Mistakes *mistakes;
    Arena *scratch; /* for what ends with the loading */
    char *folder;   /* where relative paths start */
    size_t weight, formulas, searches;
    int depth; /* of derived tags being read */
    ARRAY(TagDraft) drafts;
    NameIndex *draft_index, *link_index;
    const Node **line_nodes; /* each with its template worked in */
    Ancestry *ancestries;    /* one for each tag */
    TagConfig usual_tag;
} Loader;

#define COMPLAIN(loader, node, ...) mistakes_add((loader)->mistakes, (node)->place, __VA_ARGS__)
#define MISTAKE_COUNT(loader) mistakes_count((loader)->mistakes)

/* values.c. A reader that finds a mistake tells it, and leaves its output alone. */

void read_defaults(Loader *loader, const Key *keys, void *target);

/* `node` may be NULL or empty. False if a value was wrong, after which checks across keys would only add noise. */
bool read_section(Loader *loader, const Node *node, const char *what, const Key *keys, void *target);

/* NULL if `node` is NULL or is no single value. */
const char *read_text(Loader *loader, const Node *node, const char *what);
char *read_path(Loader *loader, const Node *node, const char *what);
bool read_number(Loader *loader, const Node *node, const char *what, double *number);

/* A whole number, decimal or 0x, as a sign and a size. */
bool read_whole(Loader *loader, const Node *node, const char *what, bool *negative, uint64_t *size);

/* The same as read_text(), for the name that something is given. */
const char *read_name(Loader *loader, const Node *node, const char *what, size_t longest);

/* The number of pairs in a map of names, which may be NULL or empty; 0 past `most`. */
size_t read_map(Loader *loader, const Node *node, const char *what, size_t most);

/* The items of a list, where a single value is a list of one. */
const Node *read_list(Loader *loader, const Node *node, const char *what, size_t most, size_t *count);

/* Which one of `names`, a list that ends with NULL, the map has; NONE for none, and a mistake for several. */
size_t read_one_of(Loader *loader, const Node *map, const char *const *names);

/* Tells of each of `names` that the map has. */
void forbid_keys(Loader *loader, const Node *map, const char *const *names, const char *reason);

/* The value of a key that must be there. */
const Node *require_key(Loader *loader, const Node *map, const char *key, const char *reason);

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* references.c. Each gives NONE for a NULL node. Names resolve in the line first, which may be NONE. */

/* "LINE.NAME", in the config's memory. */
char *qualified_name(Loader *loader, size_t line, const char *name);
size_t refer_to_tag(Loader *loader, const Node *node, const char *what, size_t line);

/* The same, where a text tag would make no sense. */
size_t refer_to_number(Loader *loader, const Node *node, const char *what, size_t line);
size_t refer_to_link(Loader *loader, const Node *node);
size_t refer_to_line(Loader *loader, const Node *node);
size_t refer_to_station(Loader *loader, const Node *node, const char *what, size_t line);
void tell_too_deep(Loader *loader, const Node *node);
void read_formula(Loader *loader, const Node *node, const char *what, size_t line, Formula *formula);

/* The sections, in the order in which they are read. */

void read_links(Loader *loader, const Node *links);
void declare_lines(Loader *loader, const Node *lines, const Node *templates);
void declare_tags(Loader *loader, const Node *tags, size_t line);
void declare_tag_lists(Loader *loader, const Node *lists);
void declare_tag(Loader *loader, const Node *name, const Node *node, size_t line);
void read_tags(Loader *loader);
void finish_links(Loader *loader, const Node *links); /* what in them refers to tags */
void read_lines(Loader *loader);
void read_monitors(Loader *loader, const Node *monitors);
void read_specification(Loader *loader, size_t line); /* once the line's monitors are read */

void check_limits(Loader *loader, const Node *node, Range limits);

/* Tells of a product that a line with a list of products lacks. */
void check_product(Loader *loader, const Node *name, const LineConfig *line);

/* Whether the `alerts` of a monitor or of the top level has a delay. */
bool gives_alert_delays(const Node *section);

/* The index of a draft's tag, which is read now if it has not been. The draft must not be in the middle of reading. */
size_t tag_of_draft(Loader *loader, size_t index);

/* The part of a polled tag that says where it is and how its bits read. */
void read_address(Loader *loader, const Node *node, TagConfig *tag);

/* Gives a tag to a line if it has none yet; and at the end, each derived tag's sources to its line. */
void claim_tag(Config *config, size_t tag, size_t line);
void claim_sources(Config *config);
