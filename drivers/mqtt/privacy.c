#include "drivers/mqtt/privacy.h"

enum { TLS_PORT = 8883 };

bool mqtt_uses_tls(const MqttConfig *config) {
    return config->ca_file || config->certificate_file || config->broker.port == TLS_PORT;
}

Status mqtt_check_password_safety(const MqttConfig *config, Error *error) {
    if (!config->password_file || mqtt_uses_tls(config) || config->allow_clear_password ||
        endpoint_is_loopback(&config->broker))
        return OK;
    return refuse(
        error,
        "the MQTT password would cross the network to %s in clear: turn TLS on with ca_file or port 8883, or accept "
        "the risk with allow_clear_password: true",
        config->broker.host);
}
