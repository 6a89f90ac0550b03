/* What a config's tags and monitors mean in terms of the stored series, whatever they are called. */
#pragma once

#include "daemon/store/definitions/edit.h"

typedef struct {
    int64_t origin;    /* the id of the first series that leads into it; 0 for a derived tag */
    uint64_t revision; /* changes whenever its history comes to read differently; 0 if it never did */
    bool asked, has_history;
} TagMeaning;

typedef struct {
    Edit *edit;
    TagMeaning *tags; /* for each of the config's */
    Config nameless;  /* the config, with each tag named by what it means */
} Meanings;

Meanings meanings_of(Edit *edit);
void meanings_free(Meanings *meanings);
#define AUTO_MEANINGS __attribute__((cleanup(meanings_free))) Meanings

/* The texts live as long as the catalog. */
typedef struct {
    const char *target; /* empty for the lab */
    const char *inputs; /* the origins of the stored tags that it rests on, each between spaces */
    const char *digest; /* of all that its models rest on */
    const char *line_rules;
    bool revised; /* the history of one of its tags was */
    size_t asked; /* one of its tags with an open question, or NONE */
} MonitorMeaning;

MonitorMeaning monitor_meaning(const Meanings *meanings, size_t index);
