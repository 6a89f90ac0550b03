#include <errno.h>
#include <sys/stat.h>

#include "base/json.h"
#include "base/stop_signals.h"
#include "base/wall_clock.h"
#include "daemon/cli/command.h"
#include "drivers/sim/plant_files.h"
#include "drivers/sim/plant_server.h"

#define USUAL_ADDRESS "127.0.0.1:1502"
#define MOST_ROWS 20000000

static Status read_belt_setting(const char *word, double *settings, Error *error) {
    const size_t length = strcspn(word, "=");
    for (size_t i = 0; i < BELT_SETTING_COUNT; i++) {
        const BeltRange *known = &belt_ranges[i];
        if (strlen(known->name) != length || strncmp(word, known->name, length) != 0 || !word[length])
            continue;
        if (!number_parse(word + length + 1, &settings[i]) || settings[i] < known->range.low ||
            settings[i] > known->range.high)
            return refuse(error, "%s must be a number from %g to %g (%s)", known->name, known->range.low,
                          known->range.high, known->units);
        return OK;
    }
    return refuse(error, "'%.80s' is not NAME=VALUE for speed, feed, tension or idler_spacing", word);
}

static Status print_energy(const Invocation *invocation, Error *error) {
    if (!text_equal(invocation->operands.items[0], "energy"))
        return refuse(error, "unexpected '%.80s': see 'millwatch simulate --help'", invocation->operands.items[0]);
    double settings[BELT_SETTING_COUNT];
    for (size_t i = 0; i < BELT_SETTING_COUNT; i++)
        settings[i] = belt_ranges[i].usual;
    for (size_t i = 1; i < invocation->operands.count; i++)
        TRY(read_belt_setting(invocation->operands.items[i], settings, error));
    const double energy = conveyor_energy_per_tonne(settings);
    AUTO(json_t) result = json_pack("{sb sf}", "simulated", true, "wh_per_tonne", energy);
    if (invocation->json)
        json_print(result, stdout);
    else
        printf("%.6g\n", energy);
    return OK;
}

static Status freeze_sensor(const char *name, Fault fault, PlantSettings *settings, Error *error) {
    fault.size = 1;
    for (size_t i = 0; i < PRESS_SIGNAL_COUNT; i++)
        if (text_equal(name, press_signals[i].name)) {
            settings->press.frozen = (FrozenSensor){i, fault};
            return OK;
        }
    for (size_t i = 0; i < CONVEYOR_SIGNAL_COUNT; i++)
        if (text_equal(name, conveyor_signals[i].name)) {
            settings->conveyor.frozen = (FrozenSensor){i, fault};
            return OK;
        }
    return refuse(error, "--freeze: the plant has no sensor '%.80s'; there are moisture and load, for example", name);
}

static Status read_faults(const Invocation *invocation, PlantSettings *settings, Error *error) {
    Duration after = 0, lasts = 0;
    Fault fault = {0};
    TRY(option_duration(invocation, "fault-after", &after, error));
    TRY(option_duration(invocation, "fault-ramp", &fault.ramp, error));
    TRY(option_duration(invocation, "fault-lasts", &lasts, error));
    fault.from = time_floor(settings->press.start, SIM_STEP) + after;
    fault.until = lasts ? fault.from + lasts : 0;
    for (const PlantFault *known = plant_faults; known < plant_faults + PLANT_FAULT_COUNT; known++) {
        Fault *set = plant_fault_in(known, &settings->press, &settings->conveyor);
        *set = fault;
        TRY(option_number(invocation, known->name, (Range){0, known->largest}, &set->size, error));
    }
    const char *frozen = option_text(invocation, "freeze");
    return frozen ? freeze_sensor(frozen, fault, settings, error) : OK;
}

static Status create_plant(const Invocation *invocation, Time start, Plant **plant, Error *error) {
    size_t seed = 1;
    const bool all_properties = option_given(invocation, "out") || option_given(invocation, "all-properties");
    PlantSettings settings = {.press = {.start = start,
                                        .all_properties = all_properties,
                                        .changing_hardener = option_given(invocation, "changing-hardener"),
                                        .changing_speed = option_given(invocation, "changing-speed"),
                                        .wary_operator = option_given(invocation, "wary-operator")},
                              .conveyor.seasons = option_given(invocation, "seasons"),
                              .speedup = 1};
    TRY(option_count(invocation, "seed", (Range){0, 1e15}, &seed, error));
    TRY(option_number(invocation, "speedup", (Range){1, 10000}, &settings.speedup, error));
    TRY(read_faults(invocation, &settings, error));
    settings.press.seed = seed;
    *plant = plant_create(settings);
    return OK;
}

static Status refuse_options(const Invocation *invocation, const char *const *names, const char *reason, Error *error) {
    for (; *names; names++)
        if (option_given(invocation, *names))
            return refuse(error, "--%s applies only %s", *names, reason);
    return OK;
}

static Status write_files(const Invocation *invocation, const char *folder, Error *error) {
    TRY(refuse_options(invocation, (const char *[]){"listen", "speedup", NULL}, "without --out", error));
    Duration length = 30 * DAY, every = MINUTE;
    size_t belts = 3;
    TRY(option_duration(invocation, "for", &length, error));
    TRY(option_duration(invocation, "every", &every, error));
    TRY(option_count(invocation, "belts", (Range){0, PLANT_BELTS}, &belts, error));
    if (every < SECOND || length < every || length > 3650 * DAY || length / every > MOST_ROWS)
        return refuse(error, "--every must be 1s or more, and --for from one such step to 10 years or %d steps",
                      MOST_ROWS);
    Time start = time_floor(wall_clock_now() - length, MINUTE);
    TRY(option_time(invocation, "start", &start, error));
    AUTO(Plant) plant = NULL;
    TRY(create_plant(invocation, start, &plant, error));
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        return refuse(error, "%s: %m", folder);
    TRY(plant_write_files(plant, folder, start + length, every, belts, error));
    AUTO(json_t) result = json_pack("{sb so so so}", "simulated", true, "folder", json_from_text(folder), "from",
                                    json_from_time(start), "to", json_from_time(start + length));
    if (invocation->json)
        json_print(result, stdout);
    else
        printf("Wrote %s of a simulated plant, from %s, to history.csv, lab.csv, boards.csv and truth.csv in %s\n",
               duration_text(length).text, time_local(start).text, folder);
    return OK;
}

static void print_lab_result(const LabResult *result, bool as_json) {
    const char *property = property_tests[result->monitor].name;
    if (as_json) {
        json_t *specimens = json_array();
        for (size_t i = 0; i < result->specimen_count; i++)
            json_array_append_new(specimens, json_real(result->specimens[i]));
        AUTO(json_t) line =
            json_pack("{sb so sf ss ss so ss*}", "simulated", true, "time", json_from_time(result->sampled), "value",
                      result->value, "product", result->product, "property", property, "specimens", specimens,
                      "sample_id", *result->sample_id ? result->sample_id : NULL);
        json_print(line, stdout);
    } else {
        printf("lab add %s", property);
        for (size_t i = 0; i < result->specimen_count; i++)
            printf(" %s", number_text(result->specimens[i]).text);
        printf(" --at %s%s%s\n", time_iso(result->sampled).text, *result->sample_id ? " --sample-id " : "",
               result->sample_id);
    }
    fflush(stdout);
}

static Status serve(const Invocation *invocation, Error *error) {
    TRY(refuse_options(invocation, (const char *[]){"start", "every", "belts", NULL}, "with --out", error));
    Duration length = NEVER;
    TRY(option_duration(invocation, "for", &length, error));
    Endpoint listen;
    const char *address = option_text(invocation, "listen");
    TRY(endpoint_parse(address ? address : USUAL_ADDRESS, 0, &listen, error));
    AUTO_FREE char *host = listen.host;
    AUTO(Plant) plant = NULL;
    TRY(create_plant(invocation, wall_clock_now(), &plant, error));
    const sigset_t stops = stop_signals_block();
    AUTO(PlantServer) server = NULL;
    TRY(plant_server_start(plant, &listen, &server, error));
    fprintf(stderr, "A simulated plant answers on %s port %d: the press line is unit %d, the belts are %d to %d\n",
            host, listen.port, PRESS_UNIT, FIRST_BELT_UNIT, FIRST_BELT_UNIT + PLANT_BELTS - 1);
    const Time end = boot_clock_now() + length;
    while (boot_clock_now() < end && sigtimedwait(&stops, NULL, &(struct timespec){.tv_nsec = 100000000}) < 0)
        for (LabResult result; plant_server_lab_result(server, &result);)
            print_lab_result(&result, invocation->json);
    return OK;
}

static Status run(const Invocation *invocation, Error *error) {
    if (invocation->operands.count)
        return print_energy(invocation, error);
    const char *folder = option_text(invocation, "out");
    return folder ? write_files(invocation, folder, error) : serve(invocation, error);
}

const Command command_simulate = {
    .name = "simulate",
    .summary = "Run a simulated press line and conveyors, as a Modbus server or into files",
    .usage = "[--listen HOST:PORT] [OPTION...]\n--out DIR [OPTION...]\nenergy [NAME=VALUE...]",
    .description = "Runs a simulated press line and conveyors as a Modbus server, or writes their data to files.\n"
                   "The example configs poll the server as they are. The server prints each lab result as the\n"
                   "command that would enter it.\n"
                   "'energy' prints a belt's Wh per tonne, for trying 'millwatch optimize'. Its settings are speed\n"
                   "(1.4 to 3.6 m/s), feed (350 to 750 t/h), tension (20 to 80 kN) and idler_spacing (0.8 to 2 m).",
    .options =
        (const Option[]){{"listen", "HOST:PORT", "where to serve (default " USUAL_ADDRESS ")"},
                         {"speedup", "N", "serve a plant whose clock runs N times as fast"},
                         {"all-properties", NULL, "serve a lab that tests five properties, on several specimens each"},
                         {"out", "DIR", "write history, lab sheets and the truth as CSV instead of serving"},
                         {"for", "DURATION", "how long (default: until interrupted; 30d for files)"},
                         {"start", "TIME", "when the files start (default: so that they end now)"},
                         {"every", "DURATION", "the spacing of the files' rows (default 1min)"},
                         {"belts", "N", "how many belts the files hold (default 3)"},
                         {"seed", "N", "which plant (default 1)"},
                         {"changing-speed", NULL, "the press line is often slowed down"},
                         {"changing-hardener", NULL, "the hardener's dose wanders"},
                         {"wary-operator", NULL, "an operator adds resin when the wood is poor"},
                         {"seasons", NULL, "the belts have summers and winters"},
                         {"glue-loss", "FRACTION", "fault: the core's glue flow falls"},
                         {"wet-core", "FRACTION", "fault: the chips' moisture rises"},
                         {"hardener-loss", "FRACTION", "fault: the hardener's flow falls"},
                         {"bad-resin", "FRACTION", "fault: the resin is weak, which no sensor sees"},
                         {"wear", "FRACTION", "fault: the first belt's power rises, as by a seizing idler"},
                         {"stall", "FRACTION", "fault: the first belt jams, and loses speed at full power"},
                         {"slip", "FRACTION", "fault: the first belt slips on its drive pulley"},
                         {"hot-gearbox", "FRACTION", "fault: the first belt's gearbox runs hot"},
                         {"spillage", "FRACTION", "fault: the first belt spills, so a tonne takes more energy"},
                         {"freeze", "SENSOR", "fault: a sensor keeps its last value"},
                         {"fault-after", "DURATION", "when the faults begin, in the plant's time (default 0)"},
                         {"fault-ramp", "DURATION", "how long they take to reach their size (default 0)"},
                         {"fault-lasts", "DURATION", "how long they last (default: for good)"},
                         {0}},
    .max_operands = 1 + BELT_SETTING_COUNT,
    .run = run,
};
