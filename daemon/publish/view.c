#include "daemon/publish/view.h"

#include <math.h>

Duration view_lifetime(const json_t *monitor) {
    return 2 * duration_from_seconds(fmax(json_get_number(monitor, "period_s"), 0)) + 3 * SECOND;
}

static void forget_estimate(json_t *monitor, const char *reason) {
    static const char *const perishable[] = {"estimate", "low", "high", "measured", "product", "age_s", "valid_until"};
    for (size_t i = 0; i < COUNT_OF(perishable); i++)
        json_object_set_new(monitor, perishable[i], json_null());
    json_object_set_new(monitor, "state", json_string("unknown"));
    json_object_set_new(monitor, "reason", json_string(reason));
}

static json_t *show_monitor(const json_t *monitor, Time now) {
    static const char *const published[] = {"time",   "estimate", "low",   "high",   "measured", "units",   "state",
                                            "reason", "product",  "model", "limits", "line",     "period_s"};
    json_t *shown = json_object();
    for (size_t i = 0; i < COUNT_OF(published); i++) {
        const json_t *member = json_object_get(monitor, published[i]);
        json_object_set_new(shown, published[i], member ? json_deep_copy(member) : json_null());
    }
    const Time time = json_get_time(monitor, "time"), valid_until = time + view_lifetime(monitor);
    json_object_set_new(shown, "age_s", json_real(duration_seconds(MAX(now - time, 0))));
    json_object_set_new(shown, "valid_until", json_from_time(valid_until));
    if (time == NO_TIME || now == NO_TIME || now > valid_until)
        forget_estimate(shown, "the service has made no estimate lately");
    return shown;
}

static json_t *view_without_service(const json_t *previous) {
    json_t *view = previous ? json_deep_copy(previous) : json_pack("{s{} sn}", "monitors", "alerts");
    json_object_set_new(view, "service", json_false());
    const char *name;
    json_t *monitor;
    json_object_foreach (json_object_get(view, "monitors"), name, monitor) {
        forget_estimate(monitor, "the service does not answer");
    }
    json_t *line;
    json_object_foreach (json_object_get(view, "lines"), name, line) {
        json_object_set_new(line, "holding", json_null());
        json_object_set_new(line, "sample", json_null());
    }
    return view;
}

json_t *view_create(const json_t *status, const json_t *previous) {
    if (!status)
        return view_without_service(previous);
    const Time now = json_get_time(status, "time");
    json_t *monitors = json_object(), *monitor;
    const char *name;
    json_object_foreach (json_object_get(status, "monitors"), name, monitor) {
        json_object_set_new(monitors, name, show_monitor(monitor, now));
    }
    return json_pack("{sb so so? so? so?}", "service", true, "monitors", monitors, "alerts",
                     json_deep_copy(json_object_get(status, "alerts")), "holds",
                     json_deep_copy(json_object_get(status, "holds")), "lines",
                     json_deep_copy(json_object_get(status, "lines")));
}
