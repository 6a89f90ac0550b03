#include "daemon/engine/lab/ledger.h"

size_t sample_source(const Config *config, size_t monitor) {
    const size_t line = config->monitors.items[monitor].line;
    return line == NONE ? config->lines.count + monitor : line;
}

void ledger_release(Ledger *ledger) {
    for (size_t i = 0; ledger->of_monitor && i < ledger->config->monitors.count; i++)
        free(ledger->of_monitor[i].items);
    free(ledger->of_monitor);
    free(ledger->entries.items);
    free(ledger->found.items);
    json_decref(ledger->places);
}

typedef struct {
    char text[128];
} LedgerKey;

/* An id is filed by the day, as it may come round again daily for years. */
static LedgerKey key_of(const Ledger *ledger, const LabResult *result, Time time, bool by_id) {
    LedgerKey key;
    snprintf(key.text, sizeof key.text, "%zu %jd%s%s", sample_source(ledger->config, result->monitor),
             (intmax_t)(by_id ? time_floor(time, 2 * SAMPLE_ID_REACH) : time), by_id ? "#" : "",
             by_id ? result->sample_id : "");
    return key;
}

static LedgerKey key_of_entry(int64_t id) {
    LedgerKey key;
    snprintf(key.text, sizeof key.text, "%jd", (intmax_t)id);
    return key;
}

static void file_under(const Ledger *ledger, LedgerKey key, size_t place) {
    if (!json_object_get(ledger->places, key.text))
        json_object_set_new_nocheck(ledger->places, key.text, json_array());
    json_array_append_new(json_object_get(ledger->places, key.text), json_integer((json_int_t)place));
}

void ledger_add(Ledger *ledger, const LabResult *result) {
    const size_t place = ledger->entries.count;
    if (!ledger->places) {
        ledger->places = json_object();
        ledger->of_monitor = NEW(IndexList, ledger->config->monitors.count);
    }
    PUSH(ledger->entries, (LedgerEntry){.result = *result, .successor = NONE, .added_as = result->standing});
    PUSH(ledger->of_monitor[result->monitor], place);
    json_object_set_new_nocheck(ledger->places, key_of_entry(result->id).text, json_integer((json_int_t)place));
    file_under(ledger, key_of(ledger, result, result->sampled, false), place);
    if (result->sample_id[0])
        file_under(ledger, key_of(ledger, result, result->sampled, true), place);
    const int64_t replaced = json_get_integer(ledger->places, key_of_entry(result->replaces).text, -1);
    if (result->replaces && replaced >= 0) {
        ledger->entries.items[replaced].successor = place;
        ledger->entries.items[replaced].result.standing = LAB_CORRECTED;
    }
}

LabResults ledger_take_from(Ledger *ledger, size_t first) {
    const size_t count = ledger->entries.count - first;
    char *bytes = (char *)TAKE(ledger->entries.items);
    for (size_t i = 0; i < count; i++) {
        LedgerEntry entry;
        memcpy(&entry, bytes + (first + i) * sizeof entry, sizeof entry);
        entry.result.standing = entry.added_as;
        memcpy(bytes + i * sizeof entry.result, &entry.result, sizeof entry.result);
    }
    return (LabResults){.items = memory_resize(bytes, count, sizeof(LabResult)), .count = count, .capacity = count};
}

static void gather(Ledger *ledger, const LabResult *result, Time time, bool by_id) {
    const json_t *places = json_object_get(ledger->places, key_of(ledger, result, time, by_id).text);
    for (size_t i = 0; i < json_array_size(places); i++) {
        const size_t place = (size_t)json_integer_value(json_array_get(places, i));
        const LabResult *entry = &ledger->entries.items[place].result;
        if (by_id == (entry->sample_id[0] && result->sample_id[0]) && lab_same_sample(entry, result))
            PUSH(ledger->found, place);
    }
}

static int compare_places(const void *left, const void *right) {
    const size_t a = *(const size_t *)left, b = *(const size_t *)right;
    return (a > b) - (a < b);
}

const IndexList *ledger_sample(Ledger *ledger, const LabResult *result) {
    ledger->found.count = 0;
    gather(ledger, result, result->sampled, false);
    if (result->sample_id[0]) {
        gather(ledger, result, result->sampled - SAMPLE_ID_REACH, true);
        gather(ledger, result, result->sampled + SAMPLE_ID_REACH, true);
    }
    if (ledger->found.count)
        qsort(ledger->found.items, ledger->found.count, sizeof(size_t), compare_places);
    return &ledger->found;
}
