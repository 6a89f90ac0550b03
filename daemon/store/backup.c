#include "daemon/store/backup.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "daemon/store/connection.h"
#include "daemon/store/schema.h"
#include "daemon/store/sql.h"
#include "daemon/store/state_dir.h"

static Status count_damaged_blocks(Store *store, size_t *count, Error *error) {
    AUTO(Query) blocks = QUERY(store, "SELECT samples FROM raw UNION ALL SELECT estimates FROM raw"
                                      " UNION ALL SELECT samples FROM means UNION ALL SELECT samples FROM imported"
                                      " UNION ALL SELECT estimates FROM summaries");
    while (query_next(blocks)) {
        bool damaged = false;
        size_t size;
        const void *bytes = query_blob(blocks, 0, &size);
        read_block(bytes, size, &damaged);
        *count += damaged;
    }
    return query_status(blocks, error);
}

static Status verify(const char *path, CopyReport *report, Error *error) {
    AUTO(Store) copy = NULL;
    TRY(connection_open(path, STORE_READ, &copy, error));
    TRY(schema_check_pages(copy, NULL, error));
    *report = (CopyReport){0};
    TRY(SELECT_INTEGER(copy, &report->bytes, error,
                       "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"));
    return count_damaged_blocks(copy, &report->damaged_blocks, error);
}

static Status copy_to_draft(Store *source, const OutputFile *file, CopyReport *report, Error *error) {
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
    return verify(draft, report, error);
}

static Status open_backup(const char *path, Store **store, Error *error) {
    AUTO_FREE char *real_path = realpath(path, NULL);
    if (!real_path)
        return refuse(error, "%s: %m", path);
    AUTO(Store) opened = NULL;
    int64_t format = 0;
    TRY(connection_open(real_path, STORE_READ, &opened, error));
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

Status store_backup(Store *store, const char *path, CopyReport *report, Error *error) {
    AUTO(OutputFile) file = NULL;
    TRY(check_replaceable(path, store, error));
    TRY(output_file_open(path, &file, error));
    TRY(copy_to_draft(store, file, report, error));
    return output_file_commit(file, error);
}

/* The log goes with it: left behind, it would be applied to the restored store. */
static Status move_store(const char *from, const char *to, Error *error) {
    static const char *const endings[] = {"", "-wal", "-shm"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        AUTO_FREE char *old_path = text_format("%s%s", from, endings[i]);
        AUTO_FREE char *new_path = text_format("%s%s", to, endings[i]);
        if (rename(old_path, new_path) != 0 && errno != ENOENT)
            return fail(error, "cannot rename %s: %m", old_path);
    }
    return OK;
}

static char *unused_path(const char *store_path) {
    for (int number = 1;; number++) {
        AUTO_FREE char *path = text_format("%s.replaced-%d", store_path, number);
        if (access(path, F_OK) != 0)
            return TAKE(path);
    }
}

/* SQLite keeps its log beside the file that a link leads to. Free the result. */
static char *behind_links(const char *path) {
    char *real_path = realpath(path, NULL);
    return real_path ? real_path : text_copy(path);
}

Status store_restore(const char *state_dir, const char *path, CopyReport *report, char **set_aside, Error *error) {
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
    TRY(copy_to_draft(backup, file, report, error));
    TRY(state_dir_adopt(state_dir, fileno(file->stream), error));
    AUTO_FREE char *old_path = unused_path(store_path);
    const bool existed = store_exists(state_dir);
    TRY(move_store(store_path, old_path, error));
    TRY(output_file_commit(file, error));
    output_file_destroy(TAKE(file));
    AUTO(Store) restored = NULL;
    TRY(store_open(state_dir, STORE_WRITE, &restored, error));
    *set_aside = existed ? TAKE(old_path) : NULL;
    return OK;
}
