#include "daemon/web/demo_switches.h"

#include <pthread.h>

#include "base/file.h"

static char *path_in(const char *state_dir) {
    return text_format("%s/demo-faults.json", state_dir);
}

json_t *demo_switches_read(const char *state_dir) {
    AUTO_FREE char *path = path_in(state_dir);
    return json_load_file(path, 0, NULL);
}

Status demo_switches_write(const char *state_dir, const json_t *switches, Error *error) {
    AUTO_FREE char *path = path_in(state_dir), *text = json_exact_text(switches);
    return file_write(path, text, strlen(text), error);
}

static Status set_switch(const char *state_dir, const char *name, bool on, Error *error) {
    AUTO(json_t) switches = demo_switches_read(state_dir);
    json_t *found = name ? json_object_get(switches, name) : NULL;
    if (!found)
        return refuse(error, "there is no such simulated fault");
    json_object_set_new(found, "on", json_boolean(on));
    return demo_switches_write(state_dir, switches, error);
}

Status demo_switches_set(const char *state_dir, const char *name, bool on, Error *error) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    const Status status = set_switch(state_dir, name, on, error);
    pthread_mutex_unlock(&lock);
    return status;
}
