/* For the commands that talk to the service. They work while the config has mistakes. */
#pragma once

#include "base/json.h"
#include "daemon/cli/command.h"

/* Loads only `state_dir` and `timezone`, and makes that zone the local one. */
Status invocation_essentials(const Invocation *invocation, Config **config, Error *error);

/* Takes the request. */
Status ask_service(const Invocation *invocation, json_t *request, json_t **result, Error *error);

/* The same, printing the result: all of it for --json, else its message. */
Status tell_service(const Invocation *invocation, json_t *request, Error *error);

/* {"command": command}, with each of the named options that was given under its own name, but with '_' for '-'.
 * `options` ends with NULL. */
json_t *request_from_options(const Invocation *invocation, const char *command, const char *const *options);

void request_set_text(json_t *request, const char *key, const char *text);

/* Sets "id" from what a user typed. */
Status request_set_id(json_t *request, const char *text, Error *error);

/* A reply's time for people; "-" for null. */
ShortText reply_time_local(const json_t *object, const char *key);
