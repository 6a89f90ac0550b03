/* Starting the engine afresh: with a new config, or with what was imported into the store. */
#include "daemon/service/requests.h"

static Status restart(ClientRequest *request, void *site, Error *error) {
    return service_restart(request->service, site, error);
}

static Status restart_with(ClientRequest *request, Site *site, Error *error) {
    /* The engine's thread flushes too. This leaves it little to wait for, and spares it a disk that is failing. */
    TRY(store_writer_flush(request->service->writer, error));
    return request_on_engine(request, restart, site, error);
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
    TRY(error_context(restart_with(request, site, error), error, "the old config runs on"));
    journal_note(service->journal, LOG_INFO, "%s was reloaded by %s", service->config_path,
                 json_get_text(request->members, "author"));
    request_say(request, text_format("The service now runs the new %s.", service->config_path));
    return request_confirm(request, error);
}

static Status rebuild_rows(ClientRequest *request, void *argument, Error *error) {
    (void)argument;
    AUTO(json_t) members = json_deep_copy(request->members);
    AUTO(json_t) reply = NULL;
    return engine_request(request->service->engine, service_stamp(request->service), members, &reply, error);
}

Status request_refresh(ClientRequest *request, Error *error) {
    TRY(restart_with(request, request->service->site, error));
    TRY(request_on_engine(request, rebuild_rows, NULL, error));
    request_say(request, text_copy("The service has taken up the imported history and lab results."));
    return request_confirm(request, error);
}
