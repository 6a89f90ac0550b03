#include "daemon/web/routes.h"

#include <microhttpd.h>

#include "base/file.h"
#include "base/wall_clock.h"
#include "daemon/service/control.h"
#include "daemon/store/log.h"
#include "daemon/web/accounts.h"
#include "daemon/web/assets.h"
#include "daemon/web/metrics.h"
#include "daemon/web/views.h"

#define CHARTS_FOLDER "/usr/share/javascript/dygraphs"
#define STATUS_PATIENCE (3 * SECOND)

static WebReply reply_text(unsigned code, const char *type, char *text) {
    return (WebReply){.code = code, .type = type, .body = text, .size = strlen(text)};
}

/* Takes `json`. Ten digits hold any 32-bit counter, and keep a trend small. */
static WebReply reply_json(unsigned code, json_t *json) {
    AUTO(json_t) taken = json;
    return reply_text(code, "application/json",
                      memory_check(json_dumps(taken, JSON_COMPACT | JSON_REAL_PRECISION(10))));
}

WebReply reply_error(unsigned code, const char *message) {
    return reply_json(code, json_pack("{so}", "error", json_from_text(message)));
}

static WebReply reply_outcome(Status status, json_t *result, const Error *error) {
    if (status == OK)
        return reply_json(MHD_HTTP_OK, json_incref(result));
    return reply_error(status == REFUSED ? MHD_HTTP_BAD_REQUEST : MHD_HTTP_SERVICE_UNAVAILABLE, error->message);
}

static const char *type_of(const char *path) {
    static const char *const types[][2] = {
        {".js", "text/javascript; charset=utf-8"}, {".css", "text/css; charset=utf-8"}, {".svg", "image/svg+xml"}};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (text_equal(strrchr(path, '.'), types[i][0]))
            return types[i][1];
    return "text/html; charset=utf-8";
}

static WebReply serve_file(const char *path) {
    WebReply reply = {.code = MHD_HTTP_OK, .type = type_of(path)};
    for (const Asset *asset = site_assets; asset->name; asset++)
        if (text_equal(asset->name, text_equal(path, "/") ? "index.html" : path + 1)) {
            reply.body = COPY(asset->bytes, asset->size);
            reply.size = asset->size;
            return reply;
        }
    if (!text_equal(path, "/dygraph.min.js") && !text_equal(path, "/dygraph.min.css"))
        return reply_error(MHD_HTTP_NOT_FOUND, "no such page");
    AUTO_FREE char *file = text_format(CHARTS_FOLDER "%s", path);
    Error error;
    if (file_read(file, 16 << 20, &reply.body, &reply.size, &error) != OK)
        return reply_error(MHD_HTTP_INTERNAL_SERVER_ERROR, error.message);
    return reply;
}

static Status ask_status(const Site *site, bool with_tags, json_t **status, Error *error) {
    AUTO(json_t) request = json_pack("{ss sb}", "command", "status", "tags", with_tags);
    return control_call(site->config->state_dir, request, STATUS_PATIENCE, status, error);
}

static WebReply serve_status(const Site *site, const WebRequest *request) {
    AUTO(json_t) status = NULL;
    Error error;
    const Status outcome = ask_status(site, json_object_get(request->arguments, "tags") != NULL, &status, &error);
    return reply_outcome(outcome, status, &error);
}

static WebReply serve_metrics(const Site *site) {
    AUTO(json_t) status = NULL;
    Error shown_as_not_up;
    ask_status(site, true, &status, &shown_as_not_up);
    return reply_text(MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8", metrics_text(status));
}

static Status time_argument(const WebRequest *request, const char *name, Time *time, Error *error) {
    const char *text = json_get_text(request->arguments, name);
    double milliseconds;
    if (!text || !number_parse(text, &milliseconds) || milliseconds < 0 || milliseconds > 1e13)
        return refuse(error, "'%s' must be a time in milliseconds", name);
    *time = (Time)milliseconds * MILLISECOND;
    return OK;
}

typedef struct {
    Config *config;
    char *mistakes;
} RunningConfig;

static void parse_config(void *context, const Start *start) {
    RunningConfig *running = context;
    config_parse(start->config_path, start->config_text, strlen(start->config_text), &running->config,
                 &running->mistakes);
}

/* The one that the service last took up: the file may since have been edited, or be half written. */
static Status running_config(Store *store, Config **config, Error *error) {
    RunningConfig running = {0};
    const Status status = store_starts(store, 1, parse_config, &running, error);
    AUTO_FREE char *mistakes = running.mistakes;
    *config = running.config;
    TRY(status);
    return *config ? OK : fail(error, "%s", mistakes ? mistakes : "the service has not run yet");
}

static Status fill_view(const Site *site, const WebRequest *request, View *view, json_t *answer, Error *error) {
    AUTO(Config) config = NULL;
    AUTO(Store) store = NULL;
    TRY(store_open(site->config->state_dir, STORE_READ, &store, error));
    TRY(running_config(store, &config, error));
    ViewQuery query = {.store = store, .config = config, .monitor = NONE};
    if (view == view_alert_log)
        return view(&query, answer, error);
    const char *name = json_get_text(request->arguments, "monitor");
    if (!name || (query.monitor = config_find_monitor(config, name)) == NONE)
        return refuse(error, "no monitor is called '%s'", name ? name : "");
    TRY(time_argument(request, "from", &query.from, error));
    TRY(time_argument(request, "to", &query.to, error));
    return query.from < query.to ? view(&query, answer, error) : refuse(error, "'from' must come before 'to'");
}

static WebReply serve_data(const Site *site, const WebRequest *request) {
    static const struct {
        const char *path;
        View *view;
    } views[] = {{"/api/trend", view_trend},
                 {"/api/results", view_results},
                 {"/api/risk", view_risk},
                 {"/api/alert-log", view_alert_log}};
    if (text_equal(request->path, "/metrics"))
        return serve_metrics(site);
    if (text_equal(request->path, "/api/status"))
        return serve_status(site, request);
    for (size_t i = 0; i < COUNT_OF(views); i++)
        if (text_equal(request->path, views[i].path)) {
            AUTO(json_t) answer = json_object();
            Error error;
            return reply_outcome(fill_view(site, request, views[i].view, answer, &error), answer, &error);
        }
    return reply_error(MHD_HTTP_NOT_FOUND, "no such page");
}

static WebReply serve_session(const Site *site, const char *user) {
    AUTO_FREE char *path = accounts_path(site->config), *any_hash = accounts_hash(path, NULL);
    /* Typed times are read in this zone, so the pages must show it, whatever the browser's own is. */
    AUTO_FREE char *zone = zone_name();
    return reply_json(MHD_HTTP_OK, json_pack("{so sb sb ss?}", "user", json_from_text(user), "login_to_read",
                                             site->login_to_read, "has_users", any_hash != NULL, "timezone", zone));
}

static WebReply log_in(const Site *site, const json_t *body) {
    const char *name = json_get_text(body, "name"), *password = json_get_text(body, "password");
    char *token = NULL;
    const LoginVerdict verdict = name && password ? logins_try(site->logins, name, password, &token) : LOGIN_WRONG;
    if (verdict == LOGIN_THROTTLED)
        return reply_error(MHD_HTTP_TOO_MANY_REQUESTS, "too many wrong passwords: wait a minute");
    if (verdict == LOGIN_WRONG)
        return reply_error(MHD_HTTP_FORBIDDEN, "wrong name or password");
    WebReply reply = serve_session(site, name);
    reply.token = token;
    return reply;
}

static WebReply log_out(const Site *site, const WebRequest *request) {
    logins_end(site->logins, request->token);
    WebReply reply = serve_session(site, NULL);
    reply.token = text_copy("");
    return reply;
}

static WebReply pass_change(const Site *site, const WebRequest *request) {
    static const char *const allowed[] = {"lab_add", "lab_correct", "lab_withdraw", "lab_confirm",
                                          "ack",     "shelve",      "unshelve"};
    if (text_find(json_get_text(request->arguments, "command"), allowed, COUNT_OF(allowed)) == NONE)
        return reply_error(MHD_HTTP_FORBIDDEN, "the dashboard cannot do that");
    AUTO(json_t) change = json_deep_copy(request->arguments);
    AUTO(json_t) result = NULL;
    Error error;
    json_object_set_new(change, "user", json_from_text(request->user));
    const Status status = control_call(site->config->state_dir, change, CONTROL_PATIENCE, &result, &error);
    return reply_outcome(status, result, &error);
}

static WebReply answer_post(const Site *site, const WebRequest *request) {
    if (text_equal(request->path, "/api/login"))
        return log_in(site, request->arguments);
    if (text_equal(request->path, "/api/logout"))
        return log_out(site, request);
    if (!text_equal(request->path, "/api/change"))
        return reply_error(MHD_HTTP_NOT_FOUND, "no such page");
    return request->user ? pass_change(site, request) : reply_error(MHD_HTTP_UNAUTHORIZED, "log in first");
}

WebReply site_answer(const Site *site, const WebRequest *request) {
    if (request->is_post)
        return answer_post(site, request);
    if (text_equal(request->path, "/api/session"))
        return serve_session(site, request->user);
    /* The files hold nothing of the plant, and the login form is among them. */
    if (strncmp(request->path, "/api/", strlen("/api/")) != 0 && !text_equal(request->path, "/metrics"))
        return serve_file(request->path);
    if (site->login_to_read && !request->user)
        return reply_error(MHD_HTTP_UNAUTHORIZED, "log in first");
    return serve_data(site, request);
}
