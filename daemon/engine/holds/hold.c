#include "daemon/engine/holds/hold.h"

#include "base/wall_clock.h"

static const char *const state_names[HOLD_STATE_COUNT] = {"pending",  "held",       "cleared",
                                                          "released", "downgraded", "scrapped"};

const char *hold_state_name(HoldState state) {
    return state_names[state];
}

void holds_free(Holds *holds) {
    for (Hold *hold = holds->items; hold < holds->items + holds->count; hold++) {
        char *const texts[] = {hold->line,        hold->property,  hold->reason,
                               hold->worst_stack, hold->closed_by, hold->note};
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            free(texts[i]);
        json_decref(hold->labels[LABEL_ORDER]);
        json_decref(hold->labels[LABEL_STACK]);
    }
    free(holds->items);
    *holds = (Holds){0};
}

static json_t *copy_of_labels(const json_t *labels) {
    return labels ? json_deep_copy(labels) : json_array();
}

/* What is the same in a record and in the output. */
static json_t *facts(const Hold *hold) {
    return json_pack("{sI ss so so so so so so so so so so}", "id", (json_int_t)hold->id, "state",
                     state_names[hold->state], "line", json_from_text(hold->line), "product",
                     json_from_filled_text(hold->product), "volume", json_from_number(hold->volume), "orders",
                     copy_of_labels(hold->labels[LABEL_ORDER]), "stacks", copy_of_labels(hold->labels[LABEL_STACK]),
                     "reason", json_from_text(hold->reason), "risk", json_from_number(hold->risk), "test",
                     hold->test ? json_integer(hold->test) : json_null(), "closed_by", json_from_text(hold->closed_by),
                     "note", json_from_text(hold->note));
}

char *hold_reason(const Hold *hold) {
    if (hold->unwatched_from == NO_TIME)
        return text_copy(hold->reason);
    return text_format("%s; the service did not see the board from %.16s to %.16s, so look up its product, orders and "
                       "stacks yourself",
                       hold->reason, time_local(hold->unwatched_from).text, time_local(hold->unwatched_to).text);
}

json_t *hold_to_json(const Hold *hold) {
    json_t *json = facts(hold);
    const bool late = hold->timely_from != hold->from || hold->timely_to != hold->to;
    json_object_update_new(json, json_pack("{so so so so so so sb s{so so}}", "from", json_from_time(hold->from), "to",
                                           json_from_time(hold->to), "property", json_from_text(hold->property),
                                           "placed", json_from_time(hold->placed), "firm_at",
                                           json_from_time(hold->state == HOLD_PENDING ? hold->firm_at : NO_TIME),
                                           "closed", json_from_time(hold->closed), "late", late, "retest", "time",
                                           json_from_time(hold->worst), "stack", json_from_text(hold->worst_stack)));
    AUTO_FREE char *reason = hold_reason(hold);
    json_object_set_new(json, "reason", json_from_text(reason));
    json_object_set_new(json, "unwatched",
                        hold->unwatched_from == NO_TIME
                            ? json_null()
                            : json_pack("{so so}", "from", json_from_time(hold->unwatched_from), "to",
                                        json_from_time(hold->unwatched_to)));
    return json;
}

static const struct {
    const char *key;
    size_t offset;
} times[] = {{"from", offsetof(Hold, from)},
             {"to", offsetof(Hold, to)},
             {"firm_to", offsetof(Hold, firm_to)},
             {"timely_from", offsetof(Hold, timely_from)},
             {"timely_to", offsetof(Hold, timely_to)},
             {"placed", offsetof(Hold, placed)},
             {"firm_at", offsetof(Hold, firm_at)},
             {"worst", offsetof(Hold, worst)},
             {"closed", offsetof(Hold, closed)},
             {"unwatched_from", offsetof(Hold, unwatched_from)},
             {"unwatched_to", offsetof(Hold, unwatched_to)}};

json_t *hold_save(const Hold *hold) {
    json_t *json = facts(hold);
    /* The store follows a monitor's new name in members that are called so. */
    json_object_set_new(json, "subject", json_from_text(hold->property));
    json_object_set_new(json, "worst_stack", json_from_text(hold->worst_stack));
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        Time time;
        memcpy(&time, (const char *)hold + times[i].offset, sizeof time);
        if (time != NO_TIME)
            json_object_set_new(json, times[i].key, json_integer(time));
    }
    return json;
}

bool holds_load(Holds *holds, const void *bytes, size_t size) {
    AUTO(json_t) json = json_loadb(bytes, size, 0, NULL);
    const size_t state = text_find(json_get_text(json, "state"), state_names, HOLD_STATE_COUNT);
    const char *product = json_get_text(json, "product");
    if (state == NONE || !json_get_text(json, "line"))
        return false;
    Hold hold = {.id = json_get_integer(json, "id", 0),
                 .state = (HoldState)state,
                 .line = text_copy(json_get_text(json, "line")),
                 .volume = json_get_number(json, "volume"),
                 .labels = {json_incref(json_object_get(json, "orders")), json_incref(json_object_get(json, "stacks"))},
                 .property = text_copy(json_get_text(json, "subject")),
                 .reason = text_copy(json_get_text(json, "reason")),
                 .risk = json_get_number(json, "risk"),
                 .test = json_get_integer(json, "test", 0),
                 .worst_stack = text_copy(json_get_text(json, "worst_stack")),
                 .closed_by = text_copy(json_get_text(json, "closed_by")),
                 .note = text_copy(json_get_text(json, "note"))};
    snprintf(hold.product, sizeof hold.product, "%s", product ? product : "");
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        const Time time = json_get_integer(json, times[i].key, NO_TIME);
        memcpy((char *)&hold + times[i].offset, &time, sizeof time);
    }
    PUSH(*holds, hold);
    return true;
}

static int compare_ids(const void *left, const void *right) {
    const int64_t a = ((const Hold *)left)->id, b = ((const Hold *)right)->id;
    return (a > b) - (a < b);
}

void holds_sort(Holds *holds) {
    if (holds->count)
        qsort(holds->items, holds->count, sizeof(Hold), compare_ids);
}
