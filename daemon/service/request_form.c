#include "daemon/service/request_form.h"

#include <ctype.h>
#include <math.h>

#include "base/plain_text.h"

typedef enum { AS_TEXT, AS_TIME, AS_DURATION, AS_INTEGER, AS_FLAG, AS_LIST } MemberType;

typedef struct {
    const char *name;
    MemberType type;
    size_t max_bytes;
} Member;

#define ROOM_IN(field) (sizeof((LabResult){0}).field - 1)

static const Member members[] = {
    {"command", AS_TEXT, 32},
    {"user", AS_TEXT, 256},
    {"monitor", AS_TEXT, 256},
    {"subject", AS_TEXT, 256},
    {"kind", AS_TEXT, 32},
    {"action", AS_TEXT, 32},
    {"reason", AS_TEXT, 255},
    {"note", AS_TEXT, ROOM_IN(note)},
    {"product", AS_TEXT, ROOM_IN(product)},
    {"sample_id", AS_TEXT, ROOM_IN(sample_id)},
    {"at", AS_TIME, 64},
    {"from", AS_TIME, 64},
    {"to", AS_TIME, 64},
    {"until", AS_TIME, 64},
    {"for", AS_DURATION, 64},
    {"id", AS_INTEGER, 0},
    {"model", AS_INTEGER, 0},
    {"tags", AS_FLAG, 0},
    {"again", AS_FLAG, 0},
    {"values", AS_LIST, 0},
};

/* Names stand between spaces. Where `optional` is NULL, the engine checks the members. */
typedef struct {
    const char *command, *required, *optional;
} Form;

static const Form forms[] = {
    {"status", "", "tags"},
    {"lab_add", "monitor values at", "product sample_id note again"},
    {"lab_correct", "id", "values at product sample_id note"},
    {"lab_withdraw", "id", ""},
    {"lab_confirm", "id", ""},
    {"ack", "subject", "kind"},
    {"shelve", "subject reason", "kind for until"},
    {"unshelve", "subject", "kind"},
    {"retrain", "monitor", ""},
    {"pin", "monitor", ""},
    {"unpin", "monitor", ""},
    {"approve", "monitor", "reason"},
    {"rollback", "monitor", "model reason"},
    {"exclude", "subject from reason", "to"},
    {"include", "id", ""},
    {"exclusions", "", ""},
    {"baseline", "subject action", "from to"},
    {"advise", "monitor", NULL},
    {"settle_clock", "", "from"},
    {"reload", "", ""},
    {"refresh", "", ""},
    {"flush", "", ""},
};

static bool lists(const char *names, const char *name) {
    for (size_t length; *names; names += length + (names[length] == ' ')) {
        length = strcspn(names, " ");
        if (strlen(name) == length && strncmp(names, name, length) == 0)
            return true;
    }
    return false;
}

/* An end that is given as a time of day is the next such time, not the latest past one. */
static Status read_time(const char *name, const char *text, Time now, Time *time, Error *error) {
    const bool next = text_equal(name, "until") && strchr(text, ':') && strlen(text) <= strlen("23:59:59");
    TRY(time_parse_typed(text, next ? now + DAY : now, time, error));
    if (text_equal(name, "at") && isdigit((unsigned char)text[0]) && !strpbrk(text, ":T "))
        return refuse(error, "'%s' has no time of day, so the board is not known: write it as \"%s 06:10\"", text,
                      text);
    return OK;
}

static Status normalize_text(json_t *request, const Member *member, Time now, Error *error) {
    AUTO_FREE char *text = text_copy(json_get_text(request, member->name));
    int64_t number;
    if (!text)
        return refuse(error, "must be a text");
    if (strlen(text_make_plain(text)) > member->max_bytes)
        return refuse(error, "longer than the limit of %zu bytes", member->max_bytes);
    if (member->type == AS_TIME)
        TRY(read_time(member->name, text, now, &number, error));
    if (member->type == AS_DURATION)
        TRY(duration_parse(text, &number, error));
    json_object_set_new(request, member->name, member->type == AS_TEXT ? json_from_text(text) : json_integer(number));
    return OK;
}

static Status normalize_member(json_t *request, const Member *member, Time now, Error *error) {
    const json_t *value = json_object_get(request, member->name);
    switch (member->type) {
    case AS_INTEGER:
        return json_integer_value(value) > 0 ? OK : refuse(error, "must be a whole number from 1");
    case AS_FLAG:
        return json_is_boolean(value) ? OK : refuse(error, "must be true or false");
    case AS_LIST:
        return json_is_array(value) ? OK : refuse(error, "must be an array");
    default:
        return normalize_text(request, member, now, error);
    }
}

static Status check_names(const json_t *request, const Form *form, Error *error) {
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)request, name, value) {
        if (form->optional && !lists("command user", name) && !lists(form->required, name) &&
            !lists(form->optional, name))
            return refuse(error, "%s takes no '%.40s'", form->command, name);
    }
    return OK;
}

static void set_author(json_t *request, const char *account) {
    const char *user = json_get_text(request, "user");
    char author[ROOM_IN(author) + 1];
    /* The account is what the kernel vouches for, so a long name must not push it out. */
    if (user && user[0])
        snprintf(author, sizeof author, "%.32s (via %.24s)", user, account);
    else
        snprintf(author, sizeof author, "%s", account);
    json_object_del(request, "user");
    json_object_set_new(request, "author", json_from_text(author));
}

static Status set_expiry(json_t *request, Time now, Error *error) {
    const json_t *span = json_object_get(request, "for");
    if (!span == !json_object_get(request, "until"))
        return refuse(error, "shelve needs an end: either 'for', such as 8h, or 'until'");
    if (span)
        json_object_set_new(request, "until", json_integer(now + json_integer_value(span)));
    json_object_del(request, "for");
    return OK;
}

Status request_normalize(json_t *request, const char *account, Time now, Error *error) {
    const char *command = json_get_text(request, "command");
    const Form *form = forms;
    while (form < forms + COUNT_OF(forms) && !text_equal(form->command, command))
        form++;
    if (form == forms + COUNT_OF(forms))
        return command ? refuse(error, "unknown command '%.40s'", command) : refuse(error, "'command' is missing");
    TRY(check_names(request, form, error));
    for (const Member *member = members; member < members + COUNT_OF(members); member++) {
        const json_t *value = json_object_get(request, member->name);
        if (value && !json_is_null(value))
            TRY(error_context(normalize_member(request, member, now, error), error, "%s", member->name));
        else if (lists(form->required, member->name))
            return refuse(error, "%s needs '%s'", form->command, member->name);
        else
            json_object_del(request, member->name);
    }
    set_author(request, account);
    return text_equal(form->command, "shelve") ? set_expiry(request, now, error) : OK;
}

/* "0,450" and "12,5" have a decimal comma; "1,234" may have a thousands separator. */
static bool comma_is_ambiguous(const char *text) {
    const char *digits = text + strspn(text, "+-"), *comma = strchr(text, ',');
    return comma && digits[0] != '0' && comma > digits && comma - digits <= 3 && strlen(comma + 1) == 3;
}

static Status read_specimen(const json_t *value, double *number, Error *error) {
    if (json_is_number(value)) {
        *number = json_number_value(value);
        return OK;
    }
    const char *typed = json_is_string(value) ? json_string_value(value) : "";
    AUTO_FREE char *text = text_copy(typed + strspn(typed, " "));
    for (size_t length = strlen(text); length && text[length - 1] == ' ';)
        text[--length] = '\0';
    const bool ambiguous = comma_is_ambiguous(text);
    char *comma = strchr(text, ',');
    if (comma)
        *comma = '.';
    if (!number_parse(text, number))
        return refuse(error, "'%.40s' is not a number: write each specimen on its own, as 0.45 or 0,45", typed);
    if (ambiguous)
        return refuse(error, "'%.40s' can be read in two ways: write %s or %.0f", typed, text, *number * 1000);
    return OK;
}

static Status read_specimens(const json_t *values, LabResult *result, Error *error) {
    const size_t count = json_array_size(values);
    double sum = 0;
    if (count < 1 || count > MAX_SPECIMENS)
        return refuse(error, "a result has from 1 to %d specimens, not %zu", MAX_SPECIMENS, count);
    memset(result->specimens, 0, sizeof result->specimens);
    for (size_t i = 0; i < count; i++) {
        TRY(read_specimen(json_array_get(values, i), &result->specimens[i], error));
        if (fabs(result->specimens[i]) > 1e15)
            return refuse(error, "%s is past the limit of 1e15", number_text(result->specimens[i]).text);
        sum += result->specimens[i];
    }
    result->specimen_count = count;
    result->value = sum / (double)count;
    return OK;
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
        TRY(read_specimens(json_object_get(request, "values"), &read, error));
    read_text(request, "product", read.product, sizeof read.product);
    read_text(request, "sample_id", read.sample_id, sizeof read.sample_id);
    read_text(request, "note", read.note, sizeof read.note);
    read_text(request, "author", read.author, sizeof read.author);
    *result = read;
    return OK;
}

json_t *lab_entry_to_json(const LabResult *result, const char *monitor) {
    return json_pack("{sI so so so so so ss so so so so so}", "id", (json_int_t)result->id, "monitor",
                     json_from_text(monitor), "value", json_from_number(result->value), "specimens",
                     json_from_numbers(result->specimens, result->specimen_count), "sampled",
                     json_from_time(result->sampled), "reported", json_from_time(result->reported), "standing",
                     lab_standing_name(result->standing), "product", json_from_filled_text(result->product),
                     "sample_id", json_from_filled_text(result->sample_id), "author",
                     json_from_filled_text(result->author), "note", json_from_filled_text(result->note), "replaces",
                     result->replaces ? json_integer(result->replaces) : json_null());
}
