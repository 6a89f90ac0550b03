#include "daemon/service/journal.h"

#include <math.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <unistd.h>

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

#include "base/plain_text.h"
#include "base/wall_clock.h"
#include "daemon/service/mailbox.h"

#define ROUND_MESSAGE_ID "5d1c7e0a93b44f6c8a2e41b7c90f36d8"

enum { MAX_FIELDS = 20 };

struct Journal {
    Mailbox *writer;
    bool under_systemd;
};

/* The first field is the message. */
typedef struct {
    const Journal *journal;
    Time wall;
    struct iovec fields[MAX_FIELDS];
    int count;
} Entry;

/* The variable is inherited by programs whose output was sent elsewhere, so it must name our own standard error. */
static bool error_stream_is_journal(void) {
    struct stat stream;
    if (fstat(STDERR_FILENO, &stream) != 0)
        return false;
    AUTO_FREE char *identity = text_format("%ju:%ju", (uintmax_t)stream.st_dev, (uintmax_t)stream.st_ino);
    return text_equal(identity, getenv("JOURNAL_STREAM"));
}

Journal *journal_create(void) {
    Journal *journal = NEW(Journal, 1);
    journal->under_systemd = error_stream_is_journal();
    journal->writer = mailbox_with_thread("journal", PACE_PROMPT);
    return journal;
}

void journal_destroy(Journal *journal) {
    if (!journal)
        return;
    mailbox_destroy(journal->writer);
    free(journal);
}

static void write_entry(void *argument) {
    AUTO_FREE Entry *entry = argument;
    const char *message = (char *)entry->fields[0].iov_base + strlen("MESSAGE=");
    if (!entry->journal->under_systemd || sd_journal_sendv(entry->fields, entry->count) < 0)
        fprintf(stderr, "%s %s\n", time_iso(time_floor(entry->wall, MILLISECOND)).text, message);
    for (int i = 0; i < entry->count; i++)
        free(entry->fields[i].iov_base);
}

static void add_text(Entry *entry, const char *name, const char *text) {
    if (!text[0] && entry->count)
        return;
    char *field = text_make_plain(text_format("%s=%s", name, text));
    entry->fields[entry->count++] = (struct iovec){field, strlen(field)};
}

static void add_number(Entry *entry, const char *name, double number) {
    if (isfinite(number))
        add_text(entry, name, number_text(number).text);
}

static Entry *entry_create(const Journal *journal, int priority, const char *message) {
    Entry *entry = NEW(Entry, 1);
    entry->journal = journal;
    entry->wall = wall_clock_now();
    add_text(entry, "MESSAGE", message);
    add_number(entry, "PRIORITY", priority);
    add_text(entry, "SYSLOG_IDENTIFIER", "millwatchd");
    return entry;
}

static int alert_priority(const AlertEvent *event) {
    static const int priorities[] = {[PRIORITY_LOW] = LOG_NOTICE,
                                     [PRIORITY_MEDIUM] = LOG_WARNING,
                                     [PRIORITY_HIGH] = LOG_ERR,
                                     [PRIORITY_CRITICAL] = LOG_CRIT};
    return change_calls_for_attention(event->change) && !event->shelved ? priorities[event->priority] : LOG_INFO;
}

void journal_alert(Journal *journal, const AlertEvent *event) {
    AUTO_FREE char *message =
        text_format("[%s %s] %s", alert_kind_name(event->kind), alert_change_name(event->change), event->message);
    Entry *entry = entry_create(journal, alert_priority(event), message);
    add_text(entry, "MESSAGE_ID", alert_message_id(event->kind));
    add_text(entry, "MILLWATCH_KIND", alert_kind_name(event->kind));
    add_text(entry, "MILLWATCH_EVENT", alert_change_name(event->change));
    add_text(entry, "MILLWATCH_SUBJECT", event->subject);
    add_text(entry, "MILLWATCH_SUBJECT_TYPE", subject_type_name(event->subject_type));
    add_text(entry, "MILLWATCH_PRIORITY", priority_name(event->priority));
    add_text(entry, "MILLWATCH_SINCE", time_iso(event->since).text);
    add_number(entry, "MILLWATCH_VALUE", event->value);
    add_number(entry, "MILLWATCH_LIMIT", event->limit);
    if (event->model)
        add_number(entry, "MILLWATCH_MODEL", event->model);
    add_text(entry, "MILLWATCH_PRODUCT", event->product);
    add_text(entry, "MILLWATCH_AUTHOR", event->author);
    add_text(entry, "MILLWATCH_SHELVED", event->shelved ? "1" : "");
    mailbox_post(journal->writer, write_entry, entry);
}

static char *describe_round(const char *monitor, const Round *round) {
    char model[32] = "", rows[32] = "", before[64] = "", after[64] = "";
    if (round->model)
        snprintf(model, sizeof model, " as model %d", round->model);
    if (round->rows)
        snprintf(rows, sizeof rows, ", %zu rows", round->rows);
    if (!isnan(round->error_before))
        snprintf(before, sizeof before, ", error %s before", number_rounded(round->error_before, 3).text);
    if (!isnan(round->error_after))
        snprintf(after, sizeof after, ", error %s after", number_rounded(round->error_after, 3).text);
    return text_format("models of %s: %s%s%s%s%s%s%s", monitor, verdict_name(round->verdict), model, rows, before,
                       after, round->reason[0] ? ": " : "", round->reason);
}

void journal_round(Journal *journal, const char *monitor, const Round *round) {
    AUTO_FREE char *message = describe_round(monitor, round);
    const bool wants_a_look = round->verdict == VERDICT_FAILED || round->verdict == VERDICT_AWAITING;
    Entry *entry = entry_create(journal, wants_a_look ? LOG_NOTICE : LOG_INFO, message);
    add_text(entry, "MESSAGE_ID", ROUND_MESSAGE_ID);
    add_text(entry, "MILLWATCH_SUBJECT", monitor);
    add_text(entry, "MILLWATCH_VERDICT", verdict_name(round->verdict));
    if (round->model)
        add_number(entry, "MILLWATCH_MODEL", round->model);
    add_number(entry, "MILLWATCH_ROWS", (double)round->rows);
    add_number(entry, "MILLWATCH_ERROR_BEFORE", round->error_before);
    add_number(entry, "MILLWATCH_ERROR_AFTER", round->error_after);
    mailbox_post(journal->writer, write_entry, entry);
}

void journal_note(Journal *journal, int priority, const char *format, ...) {
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    mailbox_post(journal->writer, write_entry, entry_create(journal, priority, message));
}
