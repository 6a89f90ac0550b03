#include "models/changes.h"

/* Each of so many jumps may be as large as the target's whole spread. Where people note more, most notes change
 * nothing, so each counts for far less. */
#define FULL_JUMPS 4.0

void changes_add(Changes *changes, Time time) {
    if (changes->count == MOST_CHANGES)
        memmove(changes->times, changes->times + 1, --changes->count * sizeof(Time));
    changes->times[changes->count++] = time;
}

Changes changes_after(const Changes *changes, Time time) {
    Changes later = {0};
    for (size_t i = 0; i < changes->count; i++)
        if (changes->times[i] > time)
            changes_add(&later, changes->times[i]);
    return later;
}

bool changes_equal(const Changes *a, const Changes *b) {
    return a->count == b->count && memcmp(a->times, b->times, a->count * sizeof(Time)) == 0;
}

double changes_variance(const Changes *changes, Time time) {
    size_t before = 0;
    while (before < changes->count && changes->times[before] <= time)
        before++;
    const double crowding = (double)changes->count / FULL_JUMPS;
    return (double)before / MAX(crowding * crowding, 1);
}

json_t *changes_to_json(const Changes *changes) {
    json_t *times = json_array();
    for (size_t i = 0; i < changes->count; i++)
        json_array_append_new(times, json_integer(changes->times[i]));
    return times;
}

Changes changes_from_json(const json_t *json) {
    Changes changes = {0};
    for (size_t i = 0; i < json_array_size(json); i++)
        changes_add(&changes, json_integer_value(json_array_get(json, i)));
    return changes;
}
