#include "daemon/engine/lab/sample_product.h"

#include <strings.h>

#include "base/wall_clock.h"

/* People round their times, so a product counts if the line made it this near to the cut. */
static const Duration NEAR_CUT[] = {-15 * MINUTE, -5 * MINUTE, 0, 5 * MINUTE, 15 * MINUTE};
enum { PROBES = COUNT_OF(NEAR_CUT), AT_CUT = 2 };

const LineConfig *line_with_products(const Config *config, size_t monitor) {
    const size_t line = config->monitors.items[monitor].line;
    return line == NONE || config->lines.items[line].product == NONE ? NULL : &config->lines.items[line];
}

const char *product_listed(const Config *config, size_t monitor, const char *written) {
    const LineConfig *line = *written ? line_with_products(config, monitor) : NULL;
    const char *found = NULL;
    const double code = line ? text_code(written) : 0;
    for (size_t i = 0; line && i < line->products.count && !text_equal(found, written); i++) {
        const ProductConfig *product = &line->products.items[i];
        bool meant = strcasecmp(written, product->name) == 0;
        for (size_t k = 0; k < product->codes.count; k++)
            meant |= product->codes.items[k] == code;
        found = meant ? product->name : found;
    }
    return found;
}

/* The lab holds the board in its hands, but it may call the product by another name than the line does. */
const char *result_product(const Config *config, size_t monitor, const char *by_lab, const char *by_line) {
    const LineConfig *line = line_with_products(config, monitor);
    for (size_t i = 0; line && i < line->products.count; i++)
        if (text_equal(line->products.items[i].name, by_lab))
            return by_lab;
    return line && *by_line ? by_line : by_lab;
}

Status lab_fill_products(const Config *config, const Archive *archive, LabResult *results, size_t count, Error *error) {
    if (!count || !line_with_products(config, results[0].monitor))
        return OK;
    AUTO(FrameJob) job = frame_job_create(results[0].monitor, &(Lags){0}, count);
    job->count = 0;
    for (size_t i = 0; i < count; i++)
        if (!text_equal(product_listed(config, job->monitor, results[i].product), results[i].product)) {
            job->keys[job->count] = (int64_t)i;
            job->times[job->count++] = results[i].sampled;
        }
    TRY(trace_sample_frames(job, config, archive, error));
    for (size_t i = 0; i < job->count; i++)
        if (job->frames[i].product[0])
            memcpy(results[job->keys[i]].product, job->frames[i].product, PRODUCT_SIZE);
    return OK;
}

/* A sheet with dates alone puts its samples at midnight, which says nothing of the product. */
static bool can_be_questioned(const Config *config, const LabResult *result) {
    return result->standing == LAB_ACCEPTED && (result->sampled + zone_offset(result->sampled)) % DAY != 0 &&
           product_listed(config, result->monitor, result->product);
}

static void question(LabResult *result, const Frame frames[PROBES]) {
    if (!frames[AT_CUT].product[0])
        return;
    for (size_t k = 0; k < PROBES; k++)
        if (text_equal(frames[k].product, result->product))
            return;
    result->standing = LAB_HELD;
    snprintf(result->doubt, sizeof result->doubt, "the line made %s then, not %s: is the time or the product wrong?",
             frames[AT_CUT].product, result->product);
}

static Status question_monitor(const Config *config, const Archive *archive, size_t monitor, LabResult *results,
                               size_t count, Error *error) {
    size_t asked = 0;
    for (size_t i = 0; i < count; i++)
        asked += results[i].monitor == monitor && can_be_questioned(config, &results[i]);
    if (!asked)
        return OK;
    AUTO(FrameJob) job = frame_job_create(monitor, &(Lags){0}, asked * PROBES);
    for (size_t i = 0, next = 0; i < count; i++)
        for (size_t k = 0; k < PROBES && results[i].monitor == monitor && can_be_questioned(config, &results[i]); k++) {
            job->keys[next] = (int64_t)i;
            job->times[next++] = MIN(results[i].sampled + NEAR_CUT[k], results[i].reported);
        }
    TRY(trace_sample_frames(job, config, archive, error));
    for (size_t i = 0; i < job->count; i += PROBES)
        question(&results[job->keys[i]], &job->frames[i]);
    return OK;
}

Status lab_question_products(const Config *config, const Archive *archive, LabResult *results, size_t count,
                             Error *error) {
    for (size_t monitor = 0; monitor < config->monitors.count; monitor++)
        if (config->monitors.items[monitor].kind == MONITOR_LAB)
            TRY(question_monitor(config, archive, monitor, results, count, error));
    return OK;
}
