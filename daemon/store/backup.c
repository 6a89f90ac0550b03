#include "daemon/store/backup.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "daemon/store/backup_files.h"
#include "daemon/store/connection.h"
#include "daemon/store/damage.h"
#include "daemon/store/notes.h"
#include "daemon/store/schema.h"
#include "daemon/store/sql.h"
#include "daemon/store/state_dir.h"
#include "daemon/store/witness.h"

void copy_report_free(CopyReport *report) {
    free(report->path);
    free(report->loss);
    text_list_free(&report->files);
    text_list_free(&report->left_out);
}

/* A backup gets the site's files. A restored store must lose them, secrets and all, as more people can read it. */
static Status finish_copy(const char *path, const SiteFiles *site, CopyReport *report, Error *error) {
    AUTO(Store) copy = NULL;
    TRY(connection_open(path, true, &copy, error));
    TRY(sql_script(copy, "PRAGMA journal_mode = OFF; PRAGMA secure_delete = ON; DROP TABLE IF EXISTS files", error));
    if (site)
        TRY(backup_files_add(copy, site, report, error));
    TRY(schema_check_pages(copy, NULL, error));
    TRY(SELECT_INTEGER(copy, &report->bytes, error,
                       "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"));
    return store_count_damaged(copy, &report->damaged_blocks, error);
}

static Status copy_to_draft(Store *source, const OutputFile *file, const SiteFiles *site, CopyReport *report,
                            Error *error) {
    if (!file->draft_path)
        return refuse(error, "%s is not a plain file", file->path);
    /* A FAT memory stick has no modes to set. */
    if (fchmod(fileno(file->stream), 0600) != 0 && errno != EPERM)
        return fail(error, "cannot write %s: %m", file->path);
    /* SQLite would take a name that starts with "file:" for a URI. */
    AUTO_FREE char *draft = realpath(file->draft_path, NULL);
    if (!draft)
        return fail(error, "cannot write %s: %m", file->path);
    if (EXECUTE(source, error, "VACUUM INTO ?", TEXT(draft)) != OK)
        return fail(error, "cannot copy %s to %s: %s", source->path, file->path, sqlite3_errmsg(source->database));
    return finish_copy(draft, site, report, error);
}

static Status open_backup(const char *path, Store **store, Error *error) {
    AUTO_FREE char *real_path = realpath(path, NULL);
    if (!real_path)
        return refuse(error, "%s: %m", path);
    AUTO(Store) opened = NULL;
    int64_t format = 0;
    TRY(connection_open(real_path, false, &opened, error));
    TRY(schema_check(opened, error));
    TRY(SELECT_INTEGER(opened, &format, error, "PRAGMA user_version"));
    if (format == 0)
        return sql_damaged(opened, "it is empty", error);
    *store = TAKE(opened);
    return OK;
}

static Status check_replaceable(const char *path, const Store *store, Error *error) {
    struct stat found;
    AUTO(Store) earlier = NULL;
    if (files_same(path, store->path))
        return refuse(error, "%s is the store itself: name another file", path);
    if (stat(path, &found) == 0 && (!S_ISREG(found.st_mode) || open_backup(path, &earlier, error) != OK))
        return refuse(error, "%s exists and is not an earlier backup: name another file", path);
    return OK;
}

/* A store that was begun afresh has another id, and one restored from an older backup has fewer lab entries. */
static Status find_if_unrelated(Store *store, const char *path, bool *unrelated, Error *error) {
    AUTO(Store) earlier = NULL;
    if (access(path, F_OK) != 0)
        return OK;
    TRY(open_backup(path, &earlier, error));
    int64_t ids[2] = {0}, entries[2] = {0};
    for (size_t i = 0; i < 2; i++) {
        Store *one = i ? earlier : store;
        StoreAge age;
        TRY(schema_age(one, &age, error));
        TRY(SELECT_INTEGER(one, &entries[i], error, "SELECT max(id) FROM lab"));
        if (age == STORE_CURRENT)
            TRY(SELECT_INTEGER(one, &ids[i], error, "SELECT store FROM commits"));
    }
    *unrelated = (ids[1] && ids[0] != ids[1]) || entries[0] < entries[1];
    return OK;
}

Status store_backup(Store *store, const SiteFiles *site, const char *path, CopyReport *report, Error *error) {
    AUTO(OutputFile) file = NULL;
    AUTO_FREE char *loss = NULL;
    TRY(check_replaceable(path, store, error));
    TRY(find_if_unrelated(store, path, &report->unrelated, error));
    TRY(store_find_loss(store, &loss, error));
    if (!loss)
        TRY(store_open_note(store, NOTE_LOSS, &loss, error));
    TRY(output_file_open(path, &file, error));
    TRY(copy_to_draft(store, file, site, report, error));
    report->loss = TAKE(loss);
    const bool spares_earlier =
        (report->damaged_blocks || report->loss || report->unrelated) && access(path, F_OK) == 0;
    report->path =
        spares_earlier ? text_format("%s.%s", file->path, report->unrelated ? "other" : "damaged") : text_copy(path);
    if (spares_earlier) {
        TRY(check_replaceable(report->path, store, error));
        free(file->path);
        file->path = text_copy(report->path);
    }
    return output_file_commit(file, error);
}

/* The log goes with it: left behind, it would be applied to the restored store. */
static Status move_store(const char *from, const char *to, Error *error) {
    static const char *const endings[] = {"", "-wal", "-shm", "-journal"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        AUTO_FREE char *old_path = text_format("%s%s", from, endings[i]);
        AUTO_FREE char *new_path = text_format("%s%s", to, endings[i]);
        if (rename(old_path, new_path) != 0 && errno != ENOENT)
            return fail(error, "cannot rename %s: %m", old_path);
    }
    return OK;
}

/* SQLite keeps its log beside the file that a link leads to. Free the result. */
static char *behind_links(const char *path) {
    char *real_path = realpath(path, NULL);
    return real_path ? real_path : text_copy(path);
}

/* Between the two marks in the witness nothing opens the store, so a restore that is cut short cannot go unnoticed. */
static Status swap_stores(const char *state_dir, OutputFile *file, CopyReport *report, Error *error) {
    AUTO_CLOSE int witness = -1;
    AUTO_FREE char *old_path = replaced_path(file->path);
    const bool existed = access(file->path, F_OK) == 0;
    TRY(witness_open(state_dir, &witness, error));
    if (!witness_write(witness, (Witness){.commits = RESTORING}))
        return fail(error, "cannot write %s/" WITNESS_FILE ": %m", state_dir);
    TRY(move_store(file->path, old_path, error));
    TRY(output_file_commit(file, error));
    if (!witness_write(witness, (Witness){0}))
        return fail(error, "cannot write %s/" WITNESS_FILE ": %m", state_dir);
    report->path = existed ? TAKE(old_path) : NULL;
    return OK;
}

Status store_restore(const char *state_dir, const char *path, CopyReport *report, Error *error) {
    AUTO_FREE char *store_name = state_dir_store_path(state_dir);
    AUTO_FREE char *store_path = behind_links(store_name);
    AUTO(Store) backup = NULL;
    AUTO(OutputFile) file = NULL;
    AUTO_CLOSE int lock = -1;
    if (files_same(path, store_path))
        return refuse(error, "%s is the store itself: name a backup", path);
    TRY(open_backup(path, &backup, error));
    TRY(state_dir_make(state_dir, error));
    TRY(error_context(state_dir_lock(state_dir, &lock, error), error, "cannot restore"));
    TRY(output_file_open(store_path, &file, error));
    TRY(copy_to_draft(backup, file, NULL, report, error));
    TRY(state_dir_adopt(state_dir, fileno(file->stream), error));
    TRY(swap_stores(state_dir, file, report, error));
    output_file_destroy(TAKE(file));
    AUTO(Store) restored = NULL;
    TRY(store_open(state_dir, STORE_OWN, &restored, error));
    /* A commit, so that the witness knows of this store. */
    TRY(store_begin(restored, error));
    return store_end(restored, OK, error);
}

Status store_restore_files(const char *path, const SiteFiles *site, bool replace, CopyReport *report, Error *error) {
    AUTO(Store) backup = NULL;
    TRY(open_backup(path, &backup, error));
    return backup_files_restore(backup, site, replace, report, error);
}
