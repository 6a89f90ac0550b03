#include <math.h>

#include "daemon/engine/attribution.h"
#include "daemon/engine/signals/dependencies.h"
#include "daemon/engine/signals/walk.h"
#include "daemon/store/board/parts.h"
#include "daemon/store/past_model.h"
#include "models/statistics.h"

enum { MOST_USUAL_BOARDS = 80, FEWEST_USUAL_BOARDS = 20 };

/* Board from the hours around it may share its fault. */
#define OWN_HOURS (6 * HOUR)
#define BETWEEN_USUAL_BOARDS (30 * MINUTE)

typedef struct {
    const Board *board;
    ARRAY(Time) times;
    Time next;
} UsualTimes;

static void note_usual_time(void *context, const Signals *signals, const SampleBatch *batch,
                            const SampleBatch *derived) {
    (void)derived;
    UsualTimes *usual = context;
    const Board *board = usual->board;
    const size_t line = board->config->monitors.items[board->properties.items[0]].line;
    if (batch->time < usual->next || llabs(batch->time - board->time) < OWN_HOURS)
        return;
    usual->next = batch->time + BETWEEN_USUAL_BOARDS;
    char product[PRODUCT_SIZE] = "";
    const double code =
        board->line->product == NONE ? (double)NAN : signals_reading(signals, board->line->product, batch->time).value;
    if (!isnan(code))
        signals_product_name(signals, board->line, code, product, sizeof product);
    if (text_equal(product, board->product) && (line == NONE || signals_running(signals)[line]))
        PUSH(usual->times, batch->time);
}

/* When the same product was made in the weeks around it, or for a rare one the months. */
static Status find_usual_times(UsualTimes *usual, Error *error) {
    const Board *board = usual->board;
    const MonitorConfig *first = &board->config->monitors.items[board->properties.items[0]];
    AUTO_FREE bool *wanted = NEW(bool, board->config->tags.count);
    mark_running_tags(board->config, first, wanted);
    for (Duration reach = 14 * DAY; reach < 100 * DAY && usual->times.count < 2 * FEWEST_USUAL_BOARDS; reach *= 6) {
        usual->times.count = 0;
        usual->next = NO_TIME;
        TRY(signals_walk(board->config, &board->archive, wanted, board->time - reach, board->time + reach,
                         note_usual_time, usual, error));
    }
    return OK;
}

static json_t *input_to_json(const Board *board, const InputConfig *input, double value, const double *usual,
                             size_t count) {
    const double median = median_of(usual, count), spread = robust_deviation_of(usual, count);
    const double low = quantile_of(usual, count, 0.05), high = quantile_of(usual, count, 0.95);
    const bool unusual =
        count >= FEWEST_USUAL_BOARDS / 2 && (value < low || value > high) && fabs(value - median) > 3 * spread;
    return json_pack("{ss ss? so so so so sb}", "input", input->name, "units", input_units(board->config, input),
                     "value", json_from_number(value), "usual", json_from_number(median), "low", json_from_number(low),
                     "high", json_from_number(high), "unusual", unusual);
}

static bool has_new_input(const MonitorConfig *monitor, const json_t *listed) {
    for (size_t i = 0; i < monitor->inputs.count; i++)
        if (!json_object_get(listed, monitor->inputs.items[i].name))
            return true;
    return false;
}

/* `listed` has the names in "inputs", as a line's properties share most of theirs. */
static Status add_monitor(const Board *board, size_t index, const UsualTimes *usual, json_t *listed, json_t *json,
                          Error *error) {
    const MonitorConfig *monitor = &board->config->monitors.items[index];
    const size_t others = MIN(usual->times.count, MOST_USUAL_BOARDS);
    AUTO(FrameJob) job = frame_job_create(index, &(Lags){0}, 1 + others);
    AUTO_FREE double *values = NEW(double, others);
    job->times[0] = board->time;
    for (size_t i = 0; i < others; i++)
        job->times[1 + i] = usual->times.items[i * usual->times.count / others];
    TRY(store_fill_frames(board->store, board->config, job, error));
    for (size_t i = 0; i < monitor->inputs.count; i++) {
        const InputConfig *input = &monitor->inputs.items[i];
        size_t count = 0;
        for (const Frame *frame = job->frames + 1; frame <= job->frames + others; frame++)
            if (frame->line == LINE_RUNNING && text_equal(frame->product, board->product))
                values[count++] = frame->features[i];
        if (!json_object_get(listed, input->name))
            json_array_append_new(json_object_get(json, "inputs"),
                                  input_to_json(board, input, job->frames->features[i], values, count));
        json_object_set_new(listed, input->name, json_true());
        json_object_set_new(json, "usual_boards", json_integer((json_int_t)count));
    }
    return OK;
}

Status board_add_inputs(const Board *board, json_t *json, Error *error) {
    AUTO(json_t) listed = json_object();
    UsualTimes usual = {.board = board};
    json_object_set_new(json, "inputs", json_array());
    Status status = find_usual_times(&usual, error);
    for (size_t i = 0; status == OK && i < board->properties.count; i++)
        if (has_new_input(&board->config->monitors.items[board->properties.items[i]], listed))
            status = add_monitor(board, board->properties.items[i], &usual, listed, json, error);
    free(usual.times.items);
    return status;
}
