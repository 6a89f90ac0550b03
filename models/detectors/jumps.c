#include "models/detectors/jumps.h"

#include <math.h>
#include <string.h>

#include "models/detectors/normal_equations.h"
#include "models/linear_algebra.h"

/* In blocks of unit variance. */
static const double RIDGE = 0.2;

/* With fewer blocks than this, and than so many for each term, the innovations' spread is not known. */
static const double FEWEST_BLOCKS = 100, BLOCKS_FOR_A_TERM = 5;

/* Large innovations come in runs, so each deviation of the last one widens the next by this share. One that is unknown,
 * as after a start, counts for the most. */
static const double WIDENING = 0.3, MOST_UNREST = 4;

/* In deviations: no innovation is learnt as more. Beyond the second, a change is no guide to the next. */
static const double LARGEST_LEARNT = 8, ABRUPT = 4;

/* In deviations: a jump into the last block before a gap may have been a spike. */
static const double MOST_UNCONFIRMED = 5;

/* In units of the scatter. */
static const double LEAST_DEVIATION = 1e-3;

/* A case of the regression is the changes into the block before, and then those into this block. The last of each is
 * the residual's. */
struct JumpModel {
    size_t case_size;
    double blocks, fourths; /* the innovations' count, and the sum of their fourth powers */
    double numbers[];       /* the slopes, a case long, and then the products */
};

struct JumpWatch {
    size_t case_size, block_size;
    Time end;          /* of the last block */
    double innovation; /* into it, in units of the scatter and before widening; NaN after a gap */
    double unrest;     /* its size in deviations, at most MOST_UNREST */
    Jump pending;
    double echo;      /* the part of the residual's change that is no guide to the next */
    double numbers[]; /* the regression's case, and then the last block's mean case */
};

static size_t model_numbers(size_t case_size) {
    return case_size + products_count(case_size);
}

JumpModel *jump_model_create(const Correction *correction) {
    const size_t size = 2 * correction_change_count(correction);
    JumpModel *model = memory_zeroed(1, sizeof *model + model_numbers(size) * sizeof(double));
    model->case_size = size;
    return model;
}

JumpModel *jump_model_copy(const JumpModel *model) {
    return memory_copy(model, 1, sizeof *model + model_numbers(model->case_size) * sizeof(double));
}

json_t *jump_model_to_json(const JumpModel *model) {
    return json_pack("{sf sf so}", "blocks", model->blocks, "fourths", model->fourths, "numbers",
                     json_from_numbers(model->numbers, model_numbers(model->case_size)));
}

JumpModel *jump_model_from_json(const json_t *json, const Correction *correction) {
    JumpModel *model = jump_model_create(correction);
    if (!json_to_numbers(json_object_get(json, "numbers"), model->numbers, model_numbers(model->case_size))) {
        free(model);
        return jump_model_create(correction);
    }
    model->blocks = fmax(json_get_number(json, "blocks"), 0);
    model->fourths = fmax(json_get_number(json, "fourths"), 0);
    return model;
}

/* The standard deviation if the innovations are normal, and more if their tails are heavy. Infinite while unknown. */
static double deviation_known(const JumpModel *model) {
    return model->blocks < fmax(FEWEST_BLOCKS, BLOCKS_FOR_A_TERM * (double)model->case_size)
               ? (double)INFINITY
               : fmax(pow(model->fourths / model->blocks / 3, 0.25), LEAST_DEVIATION);
}

JumpWatch *jump_watch_create(const Correction *correction, const json_t *saved) {
    const size_t case_size = 2 * correction_change_count(correction), block_size = correction_case_size(correction);
    JumpWatch *watch = memory_zeroed(1, sizeof *watch + (case_size + block_size) * sizeof(double));
    watch->case_size = case_size;
    watch->block_size = block_size;
    watch->end = NO_TIME;
    watch->innovation = NAN;
    double n[4];
    if (json_to_numbers(json_object_get(saved, "last"), n, COUNT_OF(n)) &&
        json_to_numbers(json_object_get(saved, "numbers"), watch->numbers, case_size + block_size)) {
        watch->end = json_get_integer(saved, "end", NO_TIME);
        watch->unrest = n[0];
        watch->echo = n[1];
        watch->pending = (Jump){n[2], n[3], json_get_integer(saved, "time", 0)};
    }
    return watch;
}

json_t *jump_watch_save(const JumpWatch *watch) {
    const double last[] = {watch->unrest, watch->echo, watch->pending.size, watch->pending.deviations};
    return json_pack("{sI sI so so}", "end", (json_int_t)watch->end, "time", (json_int_t)watch->pending.time, "last",
                     json_from_numbers(last, COUNT_OF(last)), "numbers",
                     json_from_numbers(watch->numbers, watch->case_size + watch->block_size));
}

/* A reading stays in force for a while after the next one was due. */
static bool repeats(const double *changes, size_t count) {
    return vector_dot(changes, changes, count - 3) + pow(changes[count - 1], 2) < 1e-18;
}

static void lose_track(JumpWatch *watch) {
    memset(watch->numbers, 0, watch->case_size * sizeof *watch->numbers);
    watch->innovation = NAN;
    watch->pending = (Jump){0};
    watch->echo = 0;
    watch->unrest = MOST_UNREST;
}

Jump jump_watch_add(JumpWatch *watch, const JumpModel *model, const Correction *correction, const Block *block) {
    const size_t terms = watch->case_size - 1, half = watch->case_size / 2;
    double *values = watch->numbers, *last_block = watch->numbers + watch->case_size;
    const bool follows =
        watch->end != NO_TIME && block->end > watch->end && block->end - watch->end <= block->length * 5 / 4;
    memcpy(values, values + half, half * sizeof *values);
    values[half - 1] -= watch->echo;
    const double unit = correction_changes(correction, last_block, block->mean_case, values + half);
    const Time began = watch->end;
    watch->end = repeats(values + half, half) ? NO_TIME : block->end;
    memcpy(last_block, block->mean_case, watch->block_size * sizeof *last_block);
    if (!follows || watch->end == NO_TIME) {
        const Jump last = {watch->pending.size, fmin(watch->pending.deviations, MOST_UNCONFIRMED), watch->pending.time};
        lose_track(watch);
        return last;
    }
    const double error = values[terms] - vector_dot(model->numbers, values, terms);
    const double size = error * unit / block->scatter, deviation = deviation_known(model);
    watch->innovation = size / (1 + WIDENING * watch->unrest);
    const Jump last = watch->pending, jump = {size, fabs(watch->innovation) / deviation, began};
    const bool takes_back = size * last.size < -0.5 * last.size * last.size;
    watch->pending = takes_back && last.deviations > ABRUPT ? (Jump){0} : jump;
    watch->echo = jump.deviations > ABRUPT ? error : 0;
    watch->unrest = fmin(fabs(size) / deviation, MOST_UNREST);
    return takes_back ? (Jump){0} : last;
}

static void learn_spread(JumpModel *model, double innovation, double largest, double fading) {
    model->blocks = fading * model->blocks + 1;
    model->fourths = fading * model->fourths + pow(fmin(fabs(innovation), largest), 4);
}

void jump_model_learn(JumpModel *model, const JumpWatch *watch, double fading) {
    if (isnan(watch->innovation))
        return;
    products_add(model->numbers + model->case_size, watch->numbers, model->case_size, 1, fading);
    learn_spread(model, watch->innovation, LARGEST_LEARNT * deviation_known(model), fading);
}

void jump_model_solve(JumpModel *model) {
    products_solve(model->numbers + model->case_size, model->case_size, RIDGE, model->numbers);
}

/* The first pass finds the slopes. The spread depends on itself through the widening, so it takes two more. */
void jump_model_fit(JumpModel *model, const Correction *correction, const Block *blocks, size_t count) {
    for (int pass = 0; pass < 3; pass++) {
        AUTO_FREE JumpModel *earlier = jump_model_copy(model);
        AUTO_FREE JumpWatch *watch = jump_watch_create(correction, NULL);
        model->blocks = model->fourths = 0;
        for (size_t i = 0; i < count; i++) {
            jump_watch_add(watch, earlier, correction, &blocks[i]);
            if (pass == 0)
                jump_model_learn(model, watch, 1);
            else if (!isnan(watch->innovation))
                learn_spread(model, watch->innovation, LARGEST_LEARNT * deviation_known(earlier), 1);
        }
        jump_model_solve(model);
    }
}
