#include "daemon/engine/holds/reason.h"

#include <inttypes.h>
#include <math.h>

#include "daemon/engine/watch/words.h"

static const char *side_of(Range limits, double value, double *limit) {
    const bool under = value - limits.low < limits.high - value;
    *limit = under ? limits.low : limits.high;
    return under ? "under" : "over";
}

static char *test_name(const BoardTest *test) {
    return *test->sample_id ? text_format("sample %s", test->sample_id) : text_format("lab entry %" PRId64, test->id);
}

/* Whoever closes the hold decides on their board too. In unwatched board, one may be of another product. */
static char *other_failures_text(const Evidence *evidence, const BoardTest *named, const Hold *hold) {
    const BoardTest *found = NULL;
    size_t count = 0;
    for (size_t i = 0; i < evidence->telling.count; i++) {
        const BoardTest *test = &evidence->tests.items[evidence->telling.items[i]];
        if (!test->failed || test->made == named->made || test->made < hold->from || test->made >= hold->to)
            continue;
        found = !found || !text_equal(test->product, hold->product) ? test : found;
        count++;
    }
    if (!found)
        return text_copy("");
    AUTO_FREE char *name = test_name(found);
    AUTO_FREE char *more = count > 1 ? text_format(" and %zu more", count - 1) : text_copy("");
    const bool differs = *found->product && !text_equal(found->product, hold->product);
    return text_format("; %s%s%s%s failed too", name, differs ? " of " : "", differs ? found->product : "", more);
}

static char *test_text(const Production *production, const Evidence *evidence, const BoardTest *test,
                       const Hold *hold) {
    const Monitor *monitor = production->properties.items[test->property];
    AUTO_FREE char *name = test_name(test), *others = other_failures_text(evidence, test, hold);
    const char *where = test->made < hold->from ? ", made before this board,"
                        : test->made > hold->to ? ", made after this board,"
                                                : "";
    if (!test->failed)
        return text_format("%s%s gave %s where %s was expected", name, where, amount_text(monitor, test->value).text,
                           number_rounded(test->expected, 3).text);
    double limit;
    const char *side = side_of(test->limits, test->value, &limit);
    return text_format("%s%s failed with %s, %s the limit of %s%s%s", name, where,
                       amount_text(monitor, test->value).text, side, number_text(limit).text,
                       test->accepted ? "" : "; the result awaits review", others);
}

static char *estimate_text(const Monitor *monitor, const SliceEstimate *said, double risk) {
    double limit;
    const char *side = side_of(said->limits, said->value + said->shift, &limit);
    return text_format("estimated at %s at worst: %.0f%% likely to be %s the limit of %s",
                       amount_text(monitor, said->value + said->shift).text, 100 * risk, side, number_text(limit).text);
}

/* The test that says most against the slices, if it says more than `least`. A failure comes before all else. */
static const BoardTest *telling_test(const Evidence *evidence, const Slice *slices, size_t count, double least) {
    const BoardTest *found = NULL;
    for (size_t i = 0; i < evidence->telling.count; i++) {
        const BoardTest *test = &evidence->tests.items[evidence->telling.items[i]];
        for (size_t k = 0; k < count; k++) {
            const double risk = test_risk(test, &slices[k]),
                         weight = risk + (risk >= 1) + (risk >= 1 && test->accepted);
            found = weight > least ? test : found;
            least = fmax(least, weight);
        }
    }
    return found;
}

/* The lowest estimate tells most: if that passes, so should the rest. Without one, the place of the test. */
static const Slice *place_to_retest(const Evidence *evidence, const Slice *slices, size_t count, size_t property,
                                    const BoardTest *test) {
    const Slice *best = &slices[count / 2];
    double highest = test ? -1 : 0;
    for (const Slice *slice = slices; slice < slices + count; slice++) {
        const double nearness = test ? 1 / (1 + fabs(duration_seconds((slice->from + slice->to) / 2 - test->made))) : 0;
        const double weight = test ? nearness : evidence_estimate_risk(evidence, slice, property);
        best = weight > highest ? slice : best;
        highest = fmax(highest, weight);
    }
    return best;
}

static void set_text(char **field, char *text) {
    free(*field);
    *field = text;
}

static bool was_taken_back(const Evidence *evidence, int64_t id) {
    for (size_t i = 0; i < evidence->tests.count; i++)
        if (evidence->tests.items[i].id == id)
            return isnan(evidence->tests.items[i].value);
    return false;
}

void hold_explain(Hold *hold, const Production *production, const Evidence *evidence, const Slice *slices,
                  size_t count) {
    const Slice *worst = slices;
    for (const Slice *slice = slices; slice < slices + count; slice++)
        worst = slice->risk > worst->risk ? slice : worst;
    const double estimated = evidence_estimate_risk(evidence, worst, worst->riskiest);
    const BoardTest *test = telling_test(evidence, slices, count, estimated);
    const bool failure = test && test->failed && test->accepted;
    if (hold->test && !failure && hold->state == HOLD_HELD) {
        if (was_taken_back(evidence, hold->test))
            set_text(
                &hold->reason,
                text_format("lab entry %" PRId64 " failed, and has since been withdrawn or corrected", hold->test));
        return;
    }
    /* A hold that has become firm keeps the reason that made it so. */
    if (hold->reason && hold->state == HOLD_HELD && !failure && worst->risk < hold->risk)
        return;
    const size_t property = test ? test->property : worst->riskiest;
    const Monitor *monitor = production->properties.items[property];
    const Slice *retest = place_to_retest(evidence, slices, count, property, test);
    const json_t *stacks = retest->labels[LABEL_STACK];
    hold->risk = worst->risk;
    hold->test = failure ? test->id : 0;
    hold->worst = retest->from;
    set_text(&hold->worst_stack, text_copy(json_string_value(json_array_get(stacks, json_array_size(stacks) / 2))));
    set_text(&hold->property, text_copy(monitor->config->name));
    set_text(&hold->reason, test ? test_text(production, evidence, test, hold)
                                 : estimate_text(monitor, &retest->properties[property],
                                                 evidence_estimate_risk(evidence, retest, property)));
}
