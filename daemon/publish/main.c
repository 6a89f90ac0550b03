/* millwatch-publish CONFIG, which `millwatch publish` becomes. It passes the service's estimates and alerts on to an
 * MQTT broker and an HMI until it is stopped, whether or not the service runs. */
#include <systemd/sd-daemon.h>

#include "base/stop_signals.h"
#include "daemon/publish/announcer.h"
#include "daemon/publish/hmi.h"
#include "daemon/publish/notice.h"
#include "daemon/publish/state_file.h"
#include "daemon/publish/view.h"
#include "daemon/service/client_main.h"
#include "daemon/service/control.h"

#define STATUS_INTERVAL (250 * MILLISECOND)
#define STATUS_PATIENCE (2 * SECOND)

static void relay(const Config *config, Hmi *hmi, Announcer *announcer, const sigset_t *stop_signals) {
    AUTO(json_t) request = json_pack("{ss sb}", "command", "status", "tags", false);
    AUTO(json_t) view = NULL;
    Notice service = {.subject = "Status"};
    do {
        AUTO(json_t) status = NULL;
        AUTO(json_t) previous = view;
        Error error;
        notice(&service, control_call(config->state_dir, request, STATUS_PATIENCE, &status, &error), &error);
        view = view_create(status, previous);
        if (hmi)
            hmi_show(hmi, view);
        if (announcer)
            announcer_show(announcer, view);
    } while (sigtimedwait(stop_signals, NULL, &(struct timespec){.tv_nsec = STATUS_INTERVAL * 1000}) < 0);
}

static Status publish(const Config *config, const char *argument, Error *error) {
    (void)argument;
    if (!config->mqtt.broker.host && !config->hmi.listen.host)
        return refuse(error, "%s has nowhere to publish to: set mqtt.broker, hmi.listen or both", config->path);
    const sigset_t stop_signals = stop_signals_block();

    AUTO_CLOSE int lock = -1;
    AUTO(Announcer) announcer = NULL;
    AUTO(Hmi) hmi = NULL;
    TRY(state_folder_lock(config->state_dir, &lock, error));
    if (config->hmi.listen.host) {
        TRY(hmi_start(config, &hmi, error));
        fprintf(stderr, "Serving the HMI's registers on %s port %d\n", config->hmi.listen.host,
                config->hmi.listen.port);
    }
    if (config->mqtt.broker.host)
        TRY(announcer_start(config, &announcer, error));
    sd_notify(0, "READY=1");
    relay(config, hmi, announcer, &stop_signals);
    sd_notify(0, "STOPPING=1");
    return OK;
}

int main(int argc, char **argv) {
    return client_main(argc, argv, publish);
}
