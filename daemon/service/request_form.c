#include "daemon/service/request_form.h"

#include <ctype.h>

#include "base/plain_text.h"
#include "daemon/store/notes.h"

typedef enum { AS_TEXT, AS_TIME, AS_DURATION, AS_INTEGER, AS_FLAG, AS_LIST, AS_OBJECT } MemberType;

typedef struct {
    const char *name;
    MemberType type;
    size_t max_bytes;
} Member;

#define ROOM_IN(field) (sizeof((LabResult){0}).field - 1)

static const Member members[] = {
    {"command", AS_TEXT, 32},
    {"user", AS_TEXT, 256},
    {"by", AS_TEXT, 64},
    {"monitor", AS_TEXT, 256},
    {"subject", AS_TEXT, 256},
    {"kind", AS_TEXT, 32},
    {"action", AS_TEXT, 32},
    {"as", AS_TEXT, 32},
    {"reason", AS_TEXT, 255},
    {"note", AS_TEXT, ROOM_IN(note)},
    {"text", AS_TEXT, LONGEST_NOTE},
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
    {"alone", AS_FLAG, 0},
    {"sample", AS_FLAG, 0},
    {"request_id", AS_TEXT, 64},
    {"values", AS_LIST, 0},
    {"results", AS_OBJECT, 0},
};

/* Names stand between spaces. Where `optional` is NULL, the engine checks the members. */
typedef struct {
    const char *command, *required, *optional;
} Form;

static const Form forms[] = {
    {"status", "", "tags"},
    {"lab_add", "", "monitor values results at product sample_id note again request_id"},
    {"lab_correct", "id", "values at product sample_id note alone request_id"},
    {"lab_withdraw", "id", "note sample"},
    {"lab_confirm", "id", "note sample"},
    {"lab_refresh", "id", ""},
    {"ack", "subject", "kind"},
    {"shelve", "subject reason", "kind for until"},
    {"unshelve", "subject", "kind"},
    {"release", "id by", "note"},
    {"downgrade", "id by", "note"},
    {"scrap", "id by", "note"},
    {"retrain", "monitor", ""},
    {"pin", "monitor", ""},
    {"unpin", "monitor", ""},
    {"approve", "monitor", "reason"},
    {"rollback", "monitor", "model reason"},
    {"exclude", "subject from reason", "to"},
    {"include", "id", ""},
    {"exclusions", "", ""},
    {"baseline", "action", "subject from to as"},
    {"advise", "monitor", NULL},
    {"settle_clock", "", "from"},
    {"note", "text", "from"},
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

/* A time of day that is this little ahead is more likely from a fast watch than from yesterday. */
#define JUST_AHEAD HOUR

/* An end that is given as a time of day is the next such time, not the latest past one. */
static Status read_time(const char *name, const char *text, Time now, Time *time, Error *error) {
    const bool time_of_day = strchr(text, ':') && strlen(text) <= strlen("23:59:59");
    Time ahead = NO_TIME;
    TRY(time_parse_typed(text, time_of_day && text_equal(name, "until") ? now + DAY : now, time, error));
    if (time_of_day && text_equal(name, "at") && time_parse_typed(text, now + JUST_AHEAD, &ahead, error) == OK &&
        ahead > now)
        return refuse(error, "%s is still to come, as it is now %s: write now or, if you mean yesterday, \"%s\"", text,
                      time_local(now).text + strlen("2000-01-01 "), time_local(*time).text);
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
    case AS_OBJECT:
        return json_is_object(value) ? OK : refuse(error, "must be an object");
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
