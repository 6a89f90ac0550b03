/* A lab result from the members of a request, with its specimens as people type them. */
#include <math.h>

#include "base/plain_text.h"
#include "daemon/service/request_form.h"

/* "0,450" and "12,5" have a decimal comma; "1,234" may have a thousands separator. */
static bool comma_is_ambiguous(const char *text) {
    const char *digits = text + strspn(text, "+-"), *comma = strchr(text, ',');
    return comma && digits[0] != '0' && comma > digits && comma - digits <= 3 && strlen(comma + 1) == 3;
}

static Status add_specimen(double number, LabResult *result, Error *error) {
    if (result->specimen_count == MAX_SPECIMENS)
        return refuse(error, "a result has at most %d specimens", MAX_SPECIMENS);
    if (fabs(number) > 1e15)
        return refuse(error, "%s is past the limit of 1e15", number_text(number).text);
    result->specimens[result->specimen_count++] = number;
    return OK;
}

static Status read_number(const char *typed, LabResult *result, Error *error) {
    AUTO_FREE char *text = text_copy(typed);
    char *comma = strchr(text, ',');
    double number = 0;
    if (comma)
        *comma = '.';
    if (!number_parse(text, &number))
        return refuse(error, "'%.40s' is not a number: write the specimens as 0.45 or 0,45, with spaces between",
                      typed);
    if (comma_is_ambiguous(typed))
        return refuse(error, "'%.40s' can be read in two ways: write %s or %.0f", typed, text, number * 1000);
    return add_specimen(number, result, error);
}

/* In "0.44,0.45" every number has its point, so the commas are between them. */
static bool commas_separate(const char *word) {
    for (const char *part = word; part; part = strchr(part, ',') ? strchr(part, ',') + 1 : NULL)
        if (part[strcspn(part, ".,")] != '.')
            return false;
    return true;
}

static Status read_typed(const char *typed, LabResult *result, Error *error) {
    AUTO_FREE char *text = text_make_plain(text_copy(typed));
    char *rest = NULL;
    for (char *word = strtok_r(text, " ;", &rest); word; word = strtok_r(NULL, " ;", &rest)) {
        if (word[strlen(word) - 1] == ',')
            word[strlen(word) - 1] = '\0';
        const char *between = commas_separate(word) ? "," : "";
        for (const char *part; (part = strsep(&word, between));)
            TRY(*part && !text_equal(part, "/") ? read_number(part, result, error) : OK);
    }
    return OK;
}

Status request_read_specimens(const json_t *values, LabResult *result, Error *error) {
    result->specimen_count = 0;
    result->unclear[0] = '\0';
    memset(result->specimens, 0, sizeof result->specimens);
    for (size_t i = 0; i < json_array_size(values); i++) {
        const json_t *value = json_array_get(values, i);
        if (!json_is_number(value) && !json_is_string(value))
            return refuse(error, "specimen %zu is not a number", i + 1);
        TRY(json_is_number(value) ? add_specimen(json_number_value(value), result, error)
                                  : read_typed(json_string_value(value), result, error));
    }
    lab_result_average(result);
    return result->specimen_count ? OK : refuse(error, "a result needs a list of at least one specimen");
}

static void read_text(const json_t *request, const char *name, char *field, size_t size) {
    if (json_get_text(request, name))
        snprintf(field, size, "%s", json_get_text(request, name));
}

Status request_read_lab(const json_t *request, Time now, LabResult *result, Error *error) {
    LabResult read = *result;
    const Time sampled = json_get_integer(request, "at", read.sampled);
    /* A client's "now" can be a little ahead, as very small steps of the wall clock are not followed. */
    if (sampled > now + SECOND / 5)
        return refuse(error, "%s is in the future: give the time at which the sample was cut; it is now %s",
                      time_local(sampled).text, time_local(now).text);
    read.sampled = MIN(sampled, now);
    read.reported = now;
    if (json_object_get(request, "values"))
        TRY(request_read_specimens(json_object_get(request, "values"), &read, error));
    read_text(request, "product", read.product, sizeof read.product);
    read_text(request, "sample_id", read.sample_id, sizeof read.sample_id);
    read_text(request, "note", read.note, sizeof read.note);
    read_text(request, "author", read.author, sizeof read.author);
    *result = read;
    return OK;
}
