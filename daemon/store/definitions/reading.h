/* Which stored series make up each of a config's tags, and how their numbers are converted. */
#pragma once

#include "daemon/store/definitions/catalog.h"
#include "daemon/store/sample_block.h"

typedef struct SeriesReading SeriesReading;

typedef ARRAY(Sample) SampleList;

typedef enum { BY_DEFINITION, BY_NAME } Matching;

/* It may change the catalog, and does not need it afterwards. */
SeriesReading *series_reading_create(Catalog *catalog, const Config *config, Matching matching);
void series_reading_destroy(SeriesReading *reading);

/* Fills a map for each origin with the wanted tags, or with NULL all. Returns the time of their first sample. */
Time series_reading_maps(const SeriesReading *reading, const bool *wanted, TagMap maps[ORIGIN_COUNT]);

/* Makes a batch that was read by those maps one of the config's tags. Its samples may then be in `room`. */
void series_reading_convert(const SeriesReading *reading, SampleBatch *batch, SampleList *room);
