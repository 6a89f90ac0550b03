/* Whether what goes to the broker is encrypted. Apart from the session, so that `check` needs no MQTT library. */
#pragma once

#include "config/config.h"

/* A CA file, a client certificate or the standard port for TLS each turn it on. */
bool mqtt_uses_tls(const MqttConfig *config);

/* Refuses a password that would cross the network in clear, unless the config allows it. */
Status mqtt_check_password_safety(const MqttConfig *config, Error *error);
