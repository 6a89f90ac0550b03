#include "tests/support/toy_mill.h"

#include <math.h>

static Config *mill_config(const char *keys, const char *inputs) {
    AUTO_FREE char *yaml = text_format(
        "tags: {glue: {period: 10min}, heat: {period: 10min}, twin: {period: 10min}, idle: {period: 10min},\n"
        "       run: {period: 10min, steady: true}, grade: {period: 10min}}\n"
        "lines: {mill: {running: run, settle: {start: 10min, change: 10min}, product: {tag: grade},\n"
        "               products: {A: {codes: [1]}, B: {codes: [2]}, C: {codes: [3]}}}}\n"
        "monitors: {strength: {%s line: mill, target: lab, inputs: [%s]}}\n",
        keys, inputs ? inputs : "glue, heat, twin, idle");
    return config_from_text(yaml);
}

void mill_open(Mill *mill, uint64_t seed, const char *keys) {
    *mill = (Mill){.config = mill_config(keys, NULL),
                   .process = random_seeded(seed, 0),
                   .lab = random_seeded(seed, 1),
                   .now = 20000 * DAY,
                   .grade = 1,
                   .lab_every = HOUR};
    mill->playback = alert_log_playback(&mill->log, mill->config);
}

void mill_close(Mill *mill) {
    playback_destroy(mill->playback);
    config_destroy(mill->config);
    alert_log_clear(&mill->log);
}

static void move_on(Mill *mill) {
    double *inputs = mill->inputs;
    memmove(mill->earlier_glue + 1, mill->earlier_glue, 2 * sizeof(double));
    mill->earlier_glue[0] = inputs[MILL_GLUE];
    for (MillInput i = 0; i < MILL_INPUTS; i++)
        inputs[i] = 0.8 * inputs[i] + 0.6 * random_normal(&mill->process);
    inputs[MILL_TWIN] = inputs[MILL_HEAT] + 0.3 * random_normal(&mill->process);
    mill->strength =
        0.45 + 0.05 * mill->earlier_glue[2] + 0.02 * inputs[MILL_HEAT] + 0.1 * (mill->grade - 1) + mill->shift;
    mill->event = mill->now += MILL_PERIOD;
}

static void feed(const Mill *mill) {
    static const char *const names[] = {"glue", "heat", "twin", "idle", "run", "grade"};
    Sample samples[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const bool lost = i < MILL_INPUTS && mill->lost[i];
        const double value = i < MILL_INPUTS ? 10 + mill->inputs[i] : i == MILL_INPUTS ? !mill->stopped : mill->grade;
        const double reading = i < MILL_INPUTS && mill->readings[i] ? mill->readings[i] : value;
        samples[i] = (Sample){lost ? NAN : reading, (uint32_t)config_find_tag(mill->config, names[i]),
                              lost ? QUALITY_TIMEOUT : QUALITY_GOOD};
    }
    playback_samples(mill->playback, &(SampleBatch){.time = mill->now, .samples = samples, .count = COUNT_OF(names)});
}

static void work_the_lab(Mill *mill, double measured) {
    if (mill->waiting.reported == mill->now)
        mill->latest = playback_lab(mill->playback, mill->waiting);
    if (mill->now % mill->lab_every == 0 && !mill->lab_closed)
        mill->waiting = (LabResult){
            .sampled = mill->now, .reported = mill->now + 2 * MILL_PERIOD, .value = measured + mill->lab_error};
}

double mill_run(Mill *mill, Duration duration) {
    mill->answered = mill->inside = 0;
    mill->squared_error = mill->width = 0;
    for (const Time end = mill->now + duration; mill->now < end;) {
        move_on(mill);
        feed(mill);
        const double measured = mill->strength + MILL_LAB_NOISE * random_normal(&mill->lab);
        work_the_lab(mill, measured);
        playback_advance(mill->playback, mill->now);
        const Estimate *estimate = mill_estimate(mill);
        if (isnan(estimate->value))
            continue;
        mill->answered++;
        mill->inside += measured >= estimate->low && measured <= estimate->high;
        mill->squared_error += pow(estimate->value - mill->strength, 2);
        mill->width += estimate->high - estimate->low;
    }
    mill->width /= (double)mill->answered;
    return sqrt(mill->squared_error / (double)mill->answered);
}

void mill_reload(Mill *mill, const char *keys, const char *inputs) {
    Config *config = mill_config(keys, inputs);
    Error error;
    if (playback_restart(mill->playback, config, mill->event += SECOND, &error) != OK) {
        fputs(error.message, stderr);
        abort();
    }
    config_destroy(mill->config);
    mill->config = config;
}

LabResult mill_enter(Mill *mill, LabResult result) {
    result.reported = mill->event += SECOND;
    return playback_lab(mill->playback, result);
}

void mill_set_standing(Mill *mill, int64_t id, LabStanding standing) {
    playback_lab_standing(mill->playback, mill->event += SECOND, id, standing);
}

Status mill_request(Mill *mill, json_t *request, Error *error) {
    AUTO(json_t) asked = request;
    AUTO(json_t) reply = NULL;
    json_object_set_new(asked, "author", json_string("test"));
    return playback_request(mill->playback, mill->event += SECOND, asked, &reply, error);
}

const Estimate *mill_estimate(const Mill *mill) {
    return engine_estimate(playback_engine(mill->playback), 0);
}

json_t *mill_status(const Mill *mill) {
    AUTO(json_t) status = engine_status(playback_engine(mill->playback));
    return json_incref(json_object_get(json_object_get(status, "monitors"), "strength"));
}

size_t mill_rounds(const Mill *mill, Verdict verdict) {
    size_t count = 0;
    for (size_t i = 0; i < mill->log.rounds.count; i++)
        count += mill->log.rounds.items[i].verdict == verdict;
    return count;
}

const Round *mill_last_round(const Mill *mill) {
    return &mill->log.rounds.items[mill->log.rounds.count - 1];
}
