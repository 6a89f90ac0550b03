#include "drivers/sim/plant.h"

#include "base/file.h"
#include "drivers/table/writer.h"

enum { DIGITS = 6 };

Plant *plant_create(PlantSettings settings) {
    Plant *plant = NEW(Plant, 1);
    plant->start = settings.press.start;
    plant->speedup = settings.speedup;
    plant->press = press_create(settings.press);
    ConveyorSettings belt = settings.conveyor;
    belt.start = plant->start;
    for (size_t i = 0; i < PLANT_BELTS; i++) {
        belt.seed = settings.press.seed * PLANT_BELTS + i;
        plant->belts[i] = conveyor_create(belt);
        belt.wear.size = belt.frozen.fault.size = 0;
    }
    return plant;
}

void plant_destroy(Plant *plant) {
    if (!plant)
        return;
    press_destroy(plant->press);
    for (size_t i = 0; i < PLANT_BELTS; i++)
        conveyor_destroy(plant->belts[i]);
    free(plant);
}

Time plant_time(const Plant *plant, Time now) {
    return plant->start + (Duration)((double)(now - plant->start) * plant->speedup);
}

static Time outside_time(const Plant *plant, Time time) {
    return time_floor(plant->start + (Duration)((double)(time - plant->start) / plant->speedup), MILLISECOND);
}

static bool take_lab_result(Plant *plant, LabResult *result) {
    if (!press_lab_result(plant->press, result))
        return false;
    result->sampled = outside_time(plant, result->sampled);
    result->reported = outside_time(plant, result->reported);
    return true;
}

bool plant_lab_result(Plant *plant, Time now, LabResult *result) {
    press_read(plant->press, plant_time(plant, now));
    return take_lab_result(plant, result);
}

typedef struct {
    CsvWriter history, lab, truth;
} Writers;

static void write_headers(Writers *out, size_t belts) {
    writer_text(&out->history, "time");
    for (size_t i = 0; i < PRESS_SIGNAL_COUNT; i++)
        writer_text(&out->history, press_signals[i].name);
    for (size_t belt = 0; belt < belts; belt++)
        for (size_t i = 0; i < CONVEYOR_SIGNAL_COUNT; i++) {
            AUTO_FREE char *name = text_format("cv%02zu.%s", belt + 1, conveyor_signals[i].name);
            writer_text(&out->history, name);
        }
    writer_end_row(&out->history);
    writer_row(&out->lab, (const char *[]){"time", "reported", "value", "product"}, 4);
    writer_row(&out->truth, (const char *[]){"time", "internal_bond", "product"}, 3);
}

static void write_rows(Plant *plant, Writers *out, Time now, size_t belts) {
    const PressReading *press = press_read(plant->press, plant_time(plant, now));
    writer_time(&out->history, now);
    for (size_t i = 0; i < PRESS_SIGNAL_COUNT; i++)
        writer_rounded(&out->history, press->values[i], DIGITS);
    for (size_t belt = 0; belt < belts; belt++) {
        const ConveyorReading *reading = conveyor_read(plant->belts[belt], press->time);
        for (size_t i = 0; i < CONVEYOR_SIGNAL_COUNT; i++)
            writer_rounded(&out->history, reading->values[i], DIGITS);
    }
    writer_end_row(&out->history);

    writer_time(&out->truth, now);
    writer_rounded(&out->truth, press->bond, 4);
    writer_text(&out->truth, press->product->name);
    writer_end_row(&out->truth);

    for (LabResult result; take_lab_result(plant, &result); writer_end_row(&out->lab)) {
        writer_time(&out->lab, result.sampled);
        writer_time(&out->lab, result.reported);
        writer_number(&out->lab, result.value);
        writer_text(&out->lab, result.product);
    }
}

static Status open_in(const char *folder, const char *name, OutputFile **file, Error *error) {
    AUTO_FREE char *path = text_format("%s/%s", folder, name);
    return output_file_open(path, file, error);
}

Status plant_write_files(Plant *plant, const char *folder, Time end, Duration every, size_t belts, Error *error) {
    AUTO(OutputFile) history = NULL;
    AUTO(OutputFile) lab = NULL;
    AUTO(OutputFile) truth = NULL;
    TRY(open_in(folder, "history.csv", &history, error));
    TRY(open_in(folder, "lab.csv", &lab, error));
    TRY(open_in(folder, "truth.csv", &truth, error));
    Writers out = {{.stream = history->stream}, {.stream = lab->stream}, {.stream = truth->stream}};
    write_headers(&out, belts);
    for (Time now = plant->start; now < end && !ferror(history->stream); now += every)
        write_rows(plant, &out, now, belts);
    TRY(output_file_commit(history, error));
    TRY(output_file_commit(lab, error));
    return output_file_commit(truth, error);
}
