#include <math.h>
#include <signal.h>
#include <stdarg.h>

#include "base/wall_clock.h"
#include "daemon/cli/command.h"
#include "daemon/cli/demo/faults.h"
#include "daemon/cli/demo/plant_past.h"
#include "daemon/service/control.h"
#include "daemon/web/demo_switches.h"

#define LOOK_EVERY (200 * MILLISECOND)
#define SHOW_EVERY (2 * SECOND)
#define SCENE_PATIENCE (3 * MINUTE) /* far more than any scene takes, even on a busy machine */
#define MOST_ROUNDS 10              /* as the gate may refuse a model */

typedef struct {
    DemoSite *site;
    bool as_json, interrupted;
    bool faults_on[PLANT_FAULT_COUNT];
    sigset_t stop_signals;
    Time started, scene_started, next_show;
    json_t *status; /* the service's latest */
    int64_t model;  /* the press's, when the scene started */
} Demo;

PRINTF_LIKE(3) static void say(const Demo *demo, const char *event, const char *format, ...) {
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const double seconds = duration_seconds(boot_clock_now() - demo->started);
    AUTO(json_t) line = json_pack("{sb sf ss so}", "simulated", true, "seconds", rint(10 * seconds) / 10, "event",
                                  event, "message", json_from_text(text));
    if (demo->as_json)
        json_print(line, stdout);
    else
        printf("%3.0f s  %-9s %s\n", seconds, event, text);
    fflush(stdout);
}

static const json_t *monitor_of(const Demo *demo, const char *name) {
    return json_object_get(json_object_get(demo->status, "monitors"), name);
}

static int64_t press_model(const Demo *demo) {
    return json_get_integer(monitor_of(demo, DEMO_PRESS), "model", 0);
}

static const json_t *limit_alert(const Demo *demo) {
    size_t index;
    const json_t *alert;
    json_array_foreach (json_object_get(demo->status, "alerts"), index, alert)
        if (text_equal(json_get_text(alert, "kind"), "limit") &&
            text_equal(json_get_text(alert, "subject"), DEMO_PRESS))
            return alert;
    return NULL;
}

static bool both_estimate(const Demo *demo) {
    return !isnan(json_get_number(monitor_of(demo, DEMO_PRESS), "estimate")) &&
           !isnan(json_get_number(monitor_of(demo, DEMO_BELT), "estimate"));
}

static bool has_run_a_while(const Demo *demo) {
    return boot_clock_now() - demo->scene_started > 3 * SECOND && !limit_alert(demo);
}

static bool alert_stands(const Demo *demo) {
    return limit_alert(demo);
}

static bool alert_is_gone(const Demo *demo) {
    return !limit_alert(demo);
}

static bool has_new_model(const Demo *demo) {
    return press_model(demo) > demo->model;
}

static bool round_is_over(const Demo *demo) {
    return has_new_model(demo) || (boot_clock_now() - demo->scene_started > 2 * SECOND &&
                                   !json_get_flag(monitor_of(demo, DEMO_PRESS), "training"));
}

static void show_estimates(Demo *demo) {
    if (boot_clock_now() < demo->next_show || !both_estimate(demo))
        return;
    demo->next_show = boot_clock_now() + SHOW_EVERY;
    const json_t *press = monitor_of(demo, DEMO_PRESS), *belt = monitor_of(demo, DEMO_BELT);
    const char *product = json_get_text(press, "product");
    say(demo, "estimate", "%s: bond %.2f N/mm2 (%.2f to %.2f), swelling %.1f%% | belt: %.1f kW, expected %.1f",
        product ? product : "", json_get_number(press, "estimate"), json_get_number(press, "low"),
        json_get_number(press, "high"), json_get_number(monitor_of(demo, DEMO_LINE ".swelling"), "estimate"),
        json_get_number(belt, "measured"), json_get_number(belt, "estimate"));
}

static Status ask(const Demo *demo, json_t *taken, json_t **result, Error *error) {
    AUTO(json_t) request = taken;
    return control_call(demo->site->state_dir, request, CONTROL_PATIENCE, result, error);
}

static Status enter_lab_results(const Demo *demo, Error *error) {
    for (LabResult result; plant_server_lab_result(demo->site->server, &result);) {
        AUTO_FREE char *monitor = text_format(DEMO_LINE ".%s", property_tests[result.monitor].name);
        AUTO(json_t) entry = NULL;
        TRY(ask(demo,
                json_pack("{ss ss so so ss}", "command", "lab_add", "monitor", monitor, "values",
                          json_from_numbers(result.specimens, result.specimen_count), "at",
                          json_from_time(result.sampled), "sample_id", result.sample_id),
                &entry, error));
        if (result.monitor == BOND)
            say(demo, "lab", "Board %s of %s broke at %.2f N/mm2.", result.sample_id, result.product, result.value);
    }
    return OK;
}

static Status follow_switches(Demo *demo, Error *error) {
    const PlantFault *changed = NULL;
    TRY(demo_faults_follow(demo->site, demo->faults_on, &changed, error));
    if (changed && demo->faults_on[changed - plant_faults])
        say(demo, "plant", "A fault starts: %s.", changed->effect);
    else if (changed)
        say(demo, "plant", "The fault '%s' is mended.", changed->name);
    return OK;
}

static Status look(Demo *demo, Error *error) {
    TRY(demo_site_check(demo->site, error));
    if (!demo->status && !control_service_runs(demo->site->state_dir))
        return OK;
    json_t *status = NULL;
    TRY(ask(demo, json_pack("{ss sb}", "command", "status", "tags", false), &status, error));
    json_decref(demo->status);
    demo->status = status;
    show_estimates(demo);
    TRY(follow_switches(demo, error));
    return enter_lab_results(demo, error);
}

/* Keeps the plant and the service going until `reached`, or for good if that is NULL. */
static Status play_until(Demo *demo, bool (*reached)(const Demo *), const char *awaited, Error *error) {
    demo->scene_started = boot_clock_now();
    while (!reached || !reached(demo)) {
        if (sigtimedwait(&demo->stop_signals, NULL, &(struct timespec){.tv_nsec = LOOK_EVERY * 1000}) > 0) {
            demo->interrupted = true;
            return fail(error, "interrupted");
        }
        if (reached && boot_clock_now() - demo->scene_started > SCENE_PATIENCE)
            return fail(error, "the demo waited in vain for %s", awaited);
        TRY(look(demo, error));
    }
    return OK;
}

static Status play_glue_fault(Demo *demo, Error *error) {
    TRY(demo_switches_set(demo->site->state_dir, "glue-loss", true, error));
    TRY(play_until(demo, alert_stands, "the limit alert", error));
    say(demo, "raised", "%s", json_get_text(limit_alert(demo), "message"));
    TRY(demo_switches_set(demo->site->state_dir, "glue-loss", false, error));
    TRY(play_until(demo, alert_is_gone, "the alert to clear", error));
    say(demo, "cleared", "The board is back above its limit.");
    return OK;
}

static Status play_retraining(Demo *demo, Error *error) {
    demo->model = press_model(demo);
    say(demo, "training", "The press's models are refitted with the new lab results, while polling goes on.");
    for (int round = 0; round < MOST_ROUNDS; round++) {
        AUTO(json_t) reply = NULL;
        if (!json_get_flag(monitor_of(demo, DEMO_PRESS), "training"))
            TRY(ask(demo, json_pack("{ss ss}", "command", "retrain", "monitor", DEMO_PRESS), &reply, error));
        TRY(play_until(demo, round_is_over, "the trainer", error));
        if (has_new_model(demo)) {
            say(demo, "retrained", "Model %jd has taken over from model %jd.", (intmax_t)press_model(demo),
                (intmax_t)demo->model);
            return OK;
        }
    }
    return fail(error, "no retraining gave a new model");
}

static Status play(Demo *demo, bool keep, Error *error) {
    say(demo, "simulated", "A simulated particleboard press and four belt conveyors, running %d times as fast as life.",
        DEMO_SPEEDUP);
    say(demo, "past", "First come %d days of its past, with a few faults in them.", DEMO_HISTORY_DAYS);
    TRY(demo_site_create(&demo->site, error));
    TRY(demo_faults_offer(demo->site, error));
    say(demo, "service", "The real millwatchd takes over, and polls the plant over Modbus.");
    say(demo, "dashboard", "http://127.0.0.1:%d/", demo->site->web_port);
    say(demo, "login", "To enter or change anything there: " DEMO_USER ", with the password %s", demo->site->password);
    TRY(play_until(demo, both_estimate, "the first estimates", error));
    TRY(play_until(demo, has_run_a_while, "steady running", error));
    TRY(play_glue_fault(demo, error));
    TRY(play_retraining(demo, error));
    if (!keep) {
        say(demo, "done", "All of this was simulated. `millwatch demo --keep` stays up, with its dashboard.");
        return OK;
    }
    say(demo, "faults", "The dashboard has a switch for each simulated fault.");
    say(demo, "kept", "The simulated plant runs on until Ctrl-C. Try: millwatch -c %s status", demo->site->config_path);
    const Status status = play_until(demo, NULL, NULL, error);
    return demo->interrupted ? OK : status;
}

static Status run(const Invocation *invocation, Error *error) {
    Demo demo = {.as_json = invocation->json, .started = boot_clock_now()};
    static const int stops[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    sigemptyset(&demo.stop_signals);
    for (size_t i = 0; i < COUNT_OF(stops); i++)
        sigaddset(&demo.stop_signals, stops[i]);
    sigprocmask(SIG_BLOCK, &demo.stop_signals, NULL);
    const Status status = play(&demo, option_given(invocation, "keep"), error);
    json_decref(demo.status);
    demo_site_destroy(demo.site);
    return status;
}

const Command command_demo = {
    .name = "demo",
    .summary = "Show the service at work on a simulated plant, in under a minute",
    .usage = "[--keep]",
    .description = "Runs the simulator, the service and the dashboard in a temporary folder, on loopback only. It\n"
                   "shows a press with five properties and four belts: their past data, live estimates, an alert\n"
                   "that is raised and cleared, and a retraining. It needs no config and no root, and leaves\n"
                   "nothing behind.",
    .options = (const Option[]){{"keep", NULL, "go on until Ctrl-C; the dashboard has switches for faults"}, {0}},
    .run = run,
};
