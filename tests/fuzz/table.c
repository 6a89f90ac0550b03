/* Any bytes, through each reader: what is accepted must hold together. */
#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/wall_clock.h"
#include "daemon/cli/init/config_text.h"
#include "daemon/cli/init/properties.h"
#include "daemon/cli/init/tags.h"
#include "drivers/table/lab_sheet.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void check_batch(void *context, const SampleBatch *batch) {
    Time *last = context;
    unsigned seen = 0;
    if (batch->time <= *last)
        abort();
    *last = batch->time;
    for (const Sample *sample = batch->samples; sample < batch->samples + batch->count; sample++) {
        if (seen & 1U << sample->tag || (sample->quality == QUALITY_GOOD) != (isfinite(sample->value) != 0))
            abort();
        seen |= 1U << sample->tag;
    }
}

/* Two rows can rightly stand for millions of held values, which would only slow the search. */
static bool is_short(HistoryFiles *files) {
    return (history_files_last(files) - history_files_first(files)) / 10000 <= history_files_spacing(files, NEVER);
}

static void read_history(const char *path, const TableOptions *options) {
    static const char yaml[] = "tags: {a: , b: {history: B2}, grade: {type: text}}";
    static Config *config;
    AUTO_FREE char *mistakes = NULL;
    AUTO(HistoryFiles) files = NULL;
    Error error;
    Time last = NO_TIME;
    if (!config && config_parse("fuzz.yaml", yaml, strlen(yaml), &config, &mistakes) != OK)
        abort();
    if (history_files_open(&path, 1, options, &files, &error) != OK)
        return;
    history_files_bind(files, config);
    if (is_short(files))
        history_files_stream(files, check_batch, &last, &error);
}

static void read_sheet(const char *path, const TableOptions *options) {
    LabResults results = {0};
    Error error;
    lab_sheet_read(path, NULL, 0, options, &results, NULL, &error);
    for (size_t i = 0; i < results.count; i++) {
        const LabResult *result = &results.items[i];
        if ((isnan(result->value) && !result->unclear[0]) || result->reported < result->sampled ||
            (i && result->reported < result[-1].reported))
            abort();
    }
    free(results.items);
}

/* As `millwatch init` does, with one file as both the history and the lab sheet. */
static void draft_config(const char *path, const TableOptions *options) {
    AUTO(Draft) draft = draft_create();
    AUTO(HistoryFiles) files = NULL;
    Error error;
    if (draft_add_properties(draft, path, NULL, options, &error) == OK && draft->properties.count &&
        history_files_open(&path, 1, options, &files, &error) == OK && is_short(files) &&
        draft_add_tags(draft, files, &error) == OK)
        free(draft_config_text(draft, NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    AUTO_CLOSE int file = memfd_create("table", 0);
    AUTO_FREE char *path = text_format("/proc/self/fd/%d", file);
    const TableOptions options = {.sort = size % 2, .encoding = size % 7 ? NULL : "windows-1250"};
    AUTO(Table) table = NULL;
    Error error;
    if (write(file, bytes, size) != (ssize_t)size || zone_use("Europe/Warsaw", &error) != OK)
        abort();
    table_read(path, &options, &table, &error);
    read_history(path, &options);
    read_sheet(path, &options);
    draft_config(path, &options);
    return 0;
}
