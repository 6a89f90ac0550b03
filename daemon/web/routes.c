#include "daemon/web/routes.h"

#include <microhttpd.h>

#include "base/file.h"
#include "base/wall_clock.h"
#include "daemon/service/control.h"
#include "daemon/web/accounts.h"
#include "daemon/web/assets.h"
#include "daemon/web/demo_switches.h"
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

/* Where the socket lies means nothing to someone at a browser. */
static Status ask_service(const WebSite *site, const json_t *request, Duration patience, json_t **result,
                          Error *error) {
    const Status status = control_call(site->config->state_dir, request, patience, result, error);
    const char *socket = status == FAILED ? strstr(error->message, CONTROL_SOCKET_NAME) : NULL;
    if (!socket)
        return status;
    AUTO_FREE char *cause = text_copy(socket + strlen(CONTROL_SOCKET_NAME));
    return cause[0] ? fail(error, "cannot reach the service%s", cause) : fail(error, "the service is not running");
}

static Status ask_status(const WebSite *site, bool with_tags, json_t **status, Error *error) {
    AUTO(json_t) request = json_pack("{ss sb}", "command", "status", "tags", with_tags);
    return ask_service(site, request, STATUS_PATIENCE, status, error);
}

static WebReply serve_status(const WebSite *site, const WebRequest *request) {
    AUTO(json_t) status = NULL;
    Error error;
    const Status outcome = ask_status(site, json_object_get(request->arguments, "tags") != NULL, &status, &error);
    return reply_outcome(outcome, status, &error);
}

static WebReply serve_long_trend(const WebSite *site, const WebRequest *request) {
    AUTO(json_t) show = json_pack("{ss ss so}", "command", "baseline", "action", "show", "subject",
                                  json_from_text(json_get_text(request->arguments, "monitor")));
    AUTO(json_t) shown = NULL;
    Error error;
    const Status outcome = ask_service(site, show, STATUS_PATIENCE, &shown, &error);
    return reply_outcome(outcome, shown, &error);
}

static WebReply serve_metrics(const WebSite *site) {
    AUTO(json_t) status = NULL;
    Error shown_as_not_up;
    ask_status(site, true, &status, &shown_as_not_up);
    return reply_text(MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8", metrics_text(status));
}

static WebReply serve_data(const WebSite *site, const WebRequest *request) {
    if (text_equal(request->path, "/metrics"))
        return serve_metrics(site);
    if (text_equal(request->path, "/api/status"))
        return serve_status(site, request);
    if (text_equal(request->path, "/api/long-trend"))
        return serve_long_trend(site, request);
    const View *view = view_named(request->path + strlen("/api/"));
    if (!view)
        return reply_error(MHD_HTTP_NOT_FOUND, "no such page");
    AUTO(json_t) answer = json_object();
    Error error;
    return reply_outcome(view_fill(view, site->config->state_dir, request->arguments, answer, &error), answer, &error);
}

static WebReply serve_session(const WebSite *site, const char *user) {
    AUTO_FREE char *path = accounts_path(site->config), *any_hash = accounts_hash(path, NULL);
    /* Typed times are read in this zone, so the pages must show it, whatever the browser's own is. */
    AUTO_FREE char *zone = zone_name();
    return reply_json(MHD_HTTP_OK,
                      json_pack("{ss so sb sb ss? so*}", "version", MILLWATCH_VERSION, "user", json_from_text(user),
                                "login_to_read", site->login_to_read, "has_users", any_hash != NULL, "timezone", zone,
                                "demo_faults", demo_switches_read(site->config->state_dir)));
}

static WebReply log_in(const WebSite *site, const json_t *body) {
    const char *name = json_get_text(body, "name"), *password = json_get_text(body, "password");
    char *token = NULL;
    const LoginVerdict verdict = name && password ? logins_try(site->logins, name, password, &token) : LOGIN_WRONG;
    if (verdict == LOGIN_THROTTLED)
        return reply_error(MHD_HTTP_TOO_MANY_REQUESTS, "too many wrong passwords: wait a minute");
    if (verdict == LOGIN_WRONG)
        return reply_error(MHD_HTTP_FORBIDDEN, "wrong name or password");
    AUTO_FREE char *user = logins_user(site->logins, token);
    WebReply reply = serve_session(site, user);
    reply.token = token;
    return reply;
}

static WebReply log_out(const WebSite *site, const WebRequest *request) {
    logins_end(site->logins, request->token);
    WebReply reply = serve_session(site, NULL);
    reply.token = text_copy("");
    return reply;
}

static WebReply switch_demo_fault(const WebSite *site, const json_t *change) {
    AUTO(json_t) nothing = json_object();
    Error error;
    const Status status =
        demo_switches_set(site->config->state_dir, json_get_text(change, "name"), json_get_flag(change, "on"), &error);
    return reply_outcome(status, nothing, &error);
}

static WebReply pass_change(const WebSite *site, const WebRequest *request) {
    const char *command = json_get_text(request->arguments, "command");
    if (text_equal(command, "demo_fault"))
        return switch_demo_fault(site, request->arguments);
    static const char *const allowed[] = {"lab_add", "lab_correct", "lab_withdraw", "lab_confirm",
                                          "ack",     "shelve",      "unshelve",     "note"};
    static const char *const signed_by_name[] = {"release", "downgrade", "scrap"};
    const bool signs = text_find(command, signed_by_name, COUNT_OF(signed_by_name)) != NONE;
    const bool closes_episode =
        text_equal(command, "baseline") && text_equal(json_get_text(request->arguments, "action"), "close");
    if (!signs && !closes_episode && text_find(command, allowed, COUNT_OF(allowed)) == NONE)
        return reply_error(MHD_HTTP_FORBIDDEN, "the dashboard cannot do that");
    AUTO(json_t) change = json_deep_copy(request->arguments);
    AUTO(json_t) result = NULL;
    Error error;
    json_object_set_new(change, "user", json_from_text(request->user));
    if (signs)
        json_object_set_new(change, "by", json_from_text(request->user));
    const Status status = ask_service(site, change, CONTROL_PATIENCE, &result, &error);
    return reply_outcome(status, result, &error);
}

static WebReply answer_post(const WebSite *site, const WebRequest *request) {
    if (text_equal(request->path, "/api/login"))
        return log_in(site, request->arguments);
    if (text_equal(request->path, "/api/logout"))
        return log_out(site, request);
    if (!text_equal(request->path, "/api/change"))
        return reply_error(MHD_HTTP_NOT_FOUND, "no such page");
    return request->user ? pass_change(site, request) : reply_error(MHD_HTTP_UNAUTHORIZED, "log in first");
}

WebReply site_answer(const WebSite *site, const WebRequest *request) {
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
