/* What the dashboard answers, apart from how HTTP carries it. */
#pragma once

#include "base/json.h"
#include "config/config.h"
#include "daemon/web/logins.h"

typedef struct {
    const Config *config;
    Logins *logins;
    bool login_to_read;
} WebSite;

typedef struct {
    const char *path;
    const json_t *arguments; /* the query's, as texts; for a POST, its JSON body */
    bool is_post;
    const char *token; /* from the cookie, or NULL */
    const char *user;  /* NULL unless logged in */
} WebRequest;

typedef struct {
    unsigned code;
    const char *type;
    char *body; /* to free */
    size_t size;
    char *token; /* to free: the cookie's new value, empty to remove it; NULL leaves it */
} WebReply;

WebReply site_answer(const WebSite *site, const WebRequest *request);

/* {"error": message} */
WebReply reply_error(unsigned code, const char *message);
