#include "daemon/cli/ask.h"

#include <math.h>

#include "base/plain_text.h"
#include "base/wall_clock.h"
#include "daemon/service/control.h"

Status invocation_essentials(const Invocation *invocation, Config **config, Error *error) {
    AUTO(Config) loaded = NULL;
    TRY(config_load_essentials(invocation->config_path, &loaded, error));
    TRY(zone_use(loaded->timezone, error));
    *config = TAKE(loaded);
    return OK;
}

Status ask_service(const Invocation *invocation, json_t *request, json_t **result, Error *error) {
    AUTO(json_t) taken = request;
    AUTO(Config) config = NULL;
    TRY(config_load_essentials(invocation->config_path, &config, error));
    /* The service reads typed times itself, so a mistake in the zone changes only how times are printed. */
    if (zone_use(config->timezone, error) != OK)
        fprintf(stderr, "millwatch: %s\n", error->message);
    return control_call(config->state_dir, taken, CONTROL_PATIENCE, result, error);
}

Status tell_service(const Invocation *invocation, json_t *request, Error *error) {
    AUTO(json_t) result = NULL;
    TRY(ask_service(invocation, request, &result, error));
    AUTO_FREE char *message = text_copy(json_get_text(result, "message"));
    if (invocation->json)
        json_print(result, stdout);
    for (char *rest = message, *line; !invocation->json && (line = strsep(&rest, "\n"));)
        puts(text_make_plain(line));
    return OK;
}

void request_set_text(json_t *request, const char *key, const char *text) {
    if (text)
        json_object_set_new(request, key, json_from_text(text));
}

json_t *request_from_options(const Invocation *invocation, const char *command, const char *const *options) {
    json_t *request = json_pack("{ss}", "command", command);
    for (; options && *options; options++) {
        AUTO_FREE char *key = text_copy(*options);
        for (char *dash; (dash = strchr(key, '-'));)
            *dash = '_';
        request_set_text(request, key, option_text(invocation, *options));
    }
    return request;
}

Status request_set_id(json_t *request, const char *text, Error *error) {
    double id;
    if (!number_parse(text, &id) || id < 1 || id > 1e15 || id != floor(id))
        return refuse(error, "'%s' is not an id: that is the whole number in the list's first column", text);
    json_object_set_new(request, "id", json_integer((json_int_t)id));
    return OK;
}

ShortText reply_time_local(const json_t *object, const char *key) {
    const Time time = json_get_time(object, key);
    return time == NO_TIME ? (ShortText){"-"} : time_local(time);
}
