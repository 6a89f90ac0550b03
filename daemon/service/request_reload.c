/* Starting the engine afresh: with a new config, or with what a command changed in the store. */
#include "daemon/service/requests.h"

typedef struct {
    Site *site;
    ConfigEffects *effects;
} Restart;

static Status restart(ClientRequest *request, void *argument, Error *error) {
    const Restart *wanted = argument;
    return service_restart(request->service, wanted->site, wanted->effects, error);
}

static Status restart_with(ClientRequest *request, Site *site, ConfigEffects *effects, Error *error) {
    /* The engine's thread flushes too. This leaves it little to wait for, and spares it a disk that is failing. */
    TRY(store_writer_flush(request->service->writer, error));
    return request_on_engine(request, restart, &(Restart){site, effects}, error);
}

/* Takes the message, and adds a line for each effect. */
static void say_with_effects(ClientRequest *request, char *message, const ConfigEffects *effects) {
    json_t *listed = json_array();
    for (size_t i = 0; i < effects->sentences.count; i++) {
        AUTO_FREE char *earlier = message;
        message = text_format("%s\n%s.", earlier, effects->sentences.items[i]);
        json_array_append_new(listed, json_from_text(effects->sentences.items[i]));
    }
    json_object_set_new(request->result, "effects", listed);
    request_say(request, message);
}

/* The journal gets all the mistakes, and the reply as many whole lines as fit. */
static Status refuse_config(Service *service, char *mistakes, Error *error) {
    const size_t room = sizeof error->message - 128;
    size_t shown = strlen(mistakes) - 1;
    const bool cut = shown > room;
    if (cut) {
        const char *last = memrchr(mistakes, '\n', room);
        shown = last ? (size_t)(last - mistakes) : room;
    }
    refuse(error, "the new config has mistakes, so the old one runs on:\n%.*s%s", (int)shown, mistakes,
           cut ? "\n... and more, which 'millwatch check' lists" : "");
    for (char *line; (line = strsep(&mistakes, "\n")) && *line;)
        journal_note(service->journal, LOG_ERR, "not reloaded: %s", line);
    return REFUSED;
}

Status request_reload(ClientRequest *request, Error *error) {
    Service *service = request->service;
    AUTO(Site) site = NULL;
    AUTO_FREE char *mistakes = NULL;
    if (site_load(service->config_path, &site, &mistakes) != OK)
        return refuse_config(service, mistakes, error);
    if (!text_equal(site->config->state_dir, service->state_dir))
        return refuse(error, "a new state_dir takes a restart; the old config runs on");
    if (!site->config->timezone && service->site->config->timezone)
        return refuse(error, "going back to the system's time zone takes a restart; the old config runs on");
    AUTO_EFFECTS effects = {0};
    TRY(error_context(restart_with(request, site, &effects, error), error, "the old config runs on"));
    journal_note(service->journal, LOG_INFO, "%s was reloaded by %s", service->config_path,
                 json_get_text(request->members, "author"));
    say_with_effects(request, text_format("The service now runs the new %s.", service->config_path), &effects);
    return request_confirm(request, error);
}

/* If the damage is still there, the next read of it says so. */
static Status forget_damage(ClientRequest *request, void *argument, Error *error) {
    (void)argument, (void)error;
    engine_system(request->service->engine, service_stamp(request->service), "damage", NULL);
    return OK;
}

Status request_refresh(ClientRequest *request, Error *error) {
    AUTO_EFFECTS effects = {.rereads = true};
    TRY(request_on_engine(request, forget_damage, NULL, error));
    TRY(restart_with(request, request->service->site, &effects, error));
    say_with_effects(request, text_copy("The service has loaded what changed in the store."), &effects);
    return request_confirm(request, error);
}
