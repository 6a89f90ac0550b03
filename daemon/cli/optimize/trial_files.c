#include "daemon/cli/optimize/trial_files.h"

#include <math.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/file.h"
#include "drivers/table/table.h"
#include "drivers/table/writer.h"

enum { LARGEST_JOURNAL = 16 << 20 };

struct TrialJournal {
    FILE *file;
    char *path;
    size_t count; /* of settings */
};

static Status find_result(const Table *table, const size_t *settings, size_t count, size_t *result, Error *error) {
    size_t candidates = 0;
    for (size_t column = 0; column < table->column_count; column++) {
        bool is_setting = false;
        for (size_t k = 0; k < count; k++)
            is_setting |= settings[k] == column;
        if (!is_setting && table->columns[column].kind == COLUMN_NUMBER) {
            *result = column;
            candidates++;
        }
    }
    if (candidates != 1)
        return refuse(error, "%s: %zu other columns hold numbers: name the measured one with --result", table->path,
                      candidates);
    return OK;
}

static Status append_rows(const Table *table, const char *const *names, size_t count, const char *result_name,
                          bool given, Trials *trials, Error *error) {
    size_t settings[MAX_VARIED], result = table_find(table, "measured");
    const size_t predicted = given ? NONE : table_find(table, "predicted");
    for (size_t k = 0; k < count; k++)
        TRY(table_require(table, names[k], &settings[k], error));
    if (result_name)
        TRY(table_require(table, result_name, &result, error));
    else if (result == NONE)
        TRY(find_result(table, settings, count, &result, error));
    for (size_t row = 0; row < table->row_count; row++) {
        Trial trial = {.predicted = predicted == NONE ? NAN : table->columns[predicted].values[row],
                       .measured = table->columns[result].values[row],
                       .given = given};
        bool complete = fabs(trial.measured) <= LARGEST_MAGNITUDE;
        for (size_t k = 0; k < count; k++) {
            trial.settings[k] = table->columns[settings[k]].values[row];
            complete &= fabs(trial.settings[k]) <= LARGEST_MAGNITUDE;
        }
        if (complete)
            PUSH(*trials, trial);
    }
    return OK;
}

Status trials_read(const char *path, const TableOptions *options, const char *const *names, size_t count,
                   const char *result, Trials *trials, Error *error) {
    AUTO(Table) table = NULL;
    const size_t before = trials->count;
    TRY(table_read(path, options, &table, error));
    TRY(append_rows(table, names, count, result, true, trials, error));
    const size_t used = trials->count - before;
    if (used == 0)
        return refuse(error, "%s: no row has a number for each setting and for the result", path);
    if (used < table->row_count)
        table_note(options, "%s: %zu of %zu rows lack a number, and are left out", path, table->row_count - used,
                   table->row_count);
    return OK;
}

static Status sync_journal(TrialJournal *journal, Error *error) {
    if (fflush(journal->file) != 0 || fsync(fileno(journal->file)) != 0)
        return fail(error, "cannot write %s: %m", journal->path);
    return OK;
}

static char *header_of(const char *const *names, size_t count) {
    char *header = NULL;
    size_t size = 0;
    CsvWriter writer = {.stream = memory_check(open_memstream(&header, &size))};
    for (size_t k = 0; k < count; k++)
        writer_text(&writer, names[k]);
    writer_row(&writer, (const char *[]){"measured", "predicted"}, 2);
    fclose(writer.stream);
    return header;
}

static Status resume(TrialJournal *journal, const char *const *names, Trials *trials, Error *error) {
    AUTO_FREE char *text = NULL, *header = header_of(names, journal->count);
    size_t size = 0;
    TRY(file_read(journal->path, LARGEST_JOURNAL, &text, &size, error));
    if (size == 0) {
        fputs(header, journal->file);
        return sync_journal(journal, error);
    }
    if (strncmp(text, header, strlen(header)) != 0)
        return refuse(error,
                      "%s is not the journal of these settings, which starts with %.*s: --trials reads any table",
                      journal->path, (int)strlen(header) - 1, header);
    /* A power cut may have torn the last line. */
    if (ftruncate(fileno(journal->file), strrchr(text, '\n') + 1 - text) != 0)
        return fail(error, "cannot write %s: %m", journal->path);
    AUTO(Table) table = NULL;
    TRY(table_read(journal->path, &(TableOptions){.delimiter = ',', .decimal_mark = '.', .header_line = 1}, &table,
                   error));
    return append_rows(table, names, journal->count, "measured", false, trials, error);
}

Status trial_journal_open(const char *path, const char *const *names, size_t count, Trials *trials,
                          TrialJournal **journal, Error *error) {
    AUTO(TrialJournal) opened = NEW(TrialJournal, 1);
    *opened = (TrialJournal){fopen(path, "ae"), text_copy(path), count};
    if (!opened->file)
        return refuse(error, "cannot write the journal %s (--journal names another): %m", path);
    if (flock(fileno(opened->file), LOCK_EX | LOCK_NB) != 0)
        return fail(error, "another run is using the journal %s", path);
    TRY(resume(opened, names, trials, error));
    *journal = TAKE(opened);
    return OK;
}

void trial_journal_close(TrialJournal *journal) {
    if (!journal)
        return;
    if (journal->file)
        fclose(journal->file);
    free(journal->path);
    free(journal);
}

Status trial_journal_add(TrialJournal *journal, const Trial *trial, Error *error) {
    CsvWriter writer = {.stream = journal->file};
    for (size_t k = 0; k < journal->count; k++)
        writer_number(&writer, trial->settings[k]);
    writer_number(&writer, trial->measured);
    writer_number(&writer, trial->predicted);
    writer_end_row(&writer);
    return sync_journal(journal, error);
}
