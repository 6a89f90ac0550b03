#include "drivers/sim/plant_files.h"

#include <math.h>

#include "base/file.h"
#include "drivers/table/writer.h"

#define LONGEST_TEST (7 * DAY) /* by far */
enum { DIGITS = 6 };

typedef struct {
    CsvWriter history, lab, boards, truth;
    LabResults unwritten; /* in the order of their cutting, until each board has all its results */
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
    writer_text(&out->truth, "time");
    writer_text(&out->truth, property_tests[BOND].name);
    writer_text(&out->truth, "product");
    for (size_t i = BOND + 1; i < PROPERTY_COUNT; i++)
        writer_text(&out->truth, property_tests[i].name);
    writer_row(&out->truth, (const char *[]){"order"}, 1);
}

static void write_boards_header(CsvWriter *boards) {
    writer_text(boards, "sample_id");
    writer_text(boards, "time");
    writer_text(boards, "product");
    for (const PropertyTest *test = property_tests; test < property_tests + PROPERTY_COUNT; test++) {
        for (size_t i = 0; i < test->specimens; i++) {
            AUTO_FREE char *specimen = text_format("%s_%zu", test->name, i + 1);
            writer_text(boards, specimen);
        }
        AUTO_FREE char *reported = text_format("%s_reported", test->name);
        writer_text(boards, reported);
    }
    writer_end_row(boards);
}

/* Writes the row of the earliest board, and forgets its results. */
static void write_board(CsvWriter *boards, LabResults *unwritten) {
    const LabResult *first = unwritten->items, *results[PROPERTY_COUNT] = {0};
    size_t count = 0;
    for (; count < unwritten->count && first[count].sampled == first->sampled; count++)
        results[first[count].monitor] = &first[count];
    writer_text(boards, first->sample_id);
    writer_time(boards, first->sampled);
    writer_text(boards, first->product);
    for (size_t property = 0; property < PROPERTY_COUNT; property++) {
        const LabResult *result = results[property];
        for (size_t i = 0; i < property_tests[property].specimens; i++)
            writer_number(boards, result && i < result->specimen_count ? result->specimens[i] : NAN);
        writer_time(boards, result ? result->reported : NO_TIME);
    }
    writer_end_row(boards);
    unwritten->count -= count;
    memmove(unwritten->items, first + count, unwritten->count * sizeof *first);
}

static void write_result(Writers *out, const LabResult *result) {
    if (result->monitor == BOND) {
        writer_time(&out->lab, result->sampled);
        writer_time(&out->lab, result->reported);
        writer_number(&out->lab, result->value);
        writer_row(&out->lab, (const char *[]){result->product}, 1);
    }
    LabResults *unwritten = &out->unwritten;
    PUSH(*unwritten, *result);
    for (size_t i = unwritten->count - 1; i > 0 && unwritten->items[i - 1].sampled > result->sampled; i--) {
        unwritten->items[i] = unwritten->items[i - 1];
        unwritten->items[i - 1] = *result;
    }
    while (unwritten->count && unwritten->items[0].sampled < result->reported - LONGEST_TEST)
        write_board(&out->boards, unwritten);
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
    for (size_t i = BOND + 1; i < PROPERTY_COUNT; i++)
        writer_rounded(&out->truth, press->properties[i], 4);
    writer_number(&out->truth, press->order);
    writer_end_row(&out->truth);

    for (LabResult result; plant_lab_result(plant, &result);)
        write_result(out, &result);
}

static Status open_in(const char *folder, const char *name, OutputFile **file, Error *error) {
    AUTO_FREE char *path = text_format("%s/%s", folder, name);
    return output_file_open(path, file, error);
}

Status plant_write_files(Plant *plant, const char *folder, Time end, Duration every, size_t belts, Error *error) {
    AUTO(OutputFile) history = NULL;
    AUTO(OutputFile) lab = NULL;
    AUTO(OutputFile) boards = NULL;
    AUTO(OutputFile) truth = NULL;
    TRY(open_in(folder, "history.csv", &history, error));
    TRY(open_in(folder, "lab.csv", &lab, error));
    TRY(open_in(folder, "boards.csv", &boards, error));
    TRY(open_in(folder, "truth.csv", &truth, error));
    Writers out = {.history.stream = history->stream,
                   .lab.stream = lab->stream,
                   .boards.stream = boards->stream,
                   .truth.stream = truth->stream};
    write_headers(&out, belts);
    write_boards_header(&out.boards);
    for (Time now = plant->start; now < end && !ferror(history->stream); now += every)
        write_rows(plant, &out, now, belts);
    while (out.unwritten.count)
        write_board(&out.boards, &out.unwritten);
    free(out.unwritten.items);
    TRY(output_file_commit(history, error));
    TRY(output_file_commit(lab, error));
    TRY(output_file_commit(boards, error));
    return output_file_commit(truth, error);
}
