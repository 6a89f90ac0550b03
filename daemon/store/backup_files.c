#include "daemon/store/backup_files.h"

#include <errno.h>
#include <grp.h>
#include <libgen.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "daemon/store/sql.h"

enum { LARGEST_FILE = 256 << 20 };

/* Stored by number. */
typedef enum { PLACE_CONFIG, PLACE_BESIDE_CONFIG, PLACE_STATE, PLACE_ELSEWHERE, PLACE_COUNT } Place;

char *replaced_path(const char *path) {
    for (int number = 1;; number++) {
        AUTO_FREE char *unused = text_format("%s.replaced-%d", path, number);
        if (access(unused, F_OK) != 0)
            return TAKE(unused);
    }
}

static char *folder_of(const char *path) {
    AUTO_FREE char *copy = text_copy(path);
    return text_copy(dirname(copy));
}

/* NULL unless the path is in or below the folder. */
static const char *below(const char *folder, const char *path) {
    const size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && path[length] == '/' && !strstr(path + length, "/../")
               ? path + length + 1
               : NULL;
}

static Place place_of(const SiteFiles *site, const char *path, const char **name) {
    AUTO_FREE char *folder = folder_of(site->config_path);
    if ((*name = below(site->state_dir, path)))
        return PLACE_STATE;
    if ((*name = below(folder, path)))
        return text_equal(path, site->config_path) ? PLACE_CONFIG : PLACE_BESIDE_CONFIG;
    *name = path;
    return PLACE_ELSEWHERE;
}

Status backup_files_add(Store *copy, const SiteFiles *site, CopyReport *report, Error *error) {
    TRY(sql_script(copy,
                   "CREATE TABLE files(place INTEGER NOT NULL, name TEXT NOT NULL, mode INTEGER NOT NULL, owner TEXT,"
                   " owning_group TEXT, bytes BLOB NOT NULL, UNIQUE(place, name) ON CONFLICT REPLACE)",
                   error));
    for (size_t i = 0; i < site->paths.count; i++) {
        const char *path = site->paths.items[i], *name;
        AUTO_FREE char *bytes = NULL;
        size_t size;
        struct stat file;
        Error cause;
        const Status status = stat(path, &file) == 0 ? file_read(path, LARGEST_FILE, &bytes, &size, &cause)
                                                     : refuse(&cause, "%s: %m", path);
        if (status != OK) {
            PUSH(report->left_out, text_copy(cause.message));
            continue;
        }
        const Place place = place_of(site, path, &name);
        const struct passwd *owner = getpwuid(file.st_uid);
        const struct group *group = getgrgid(file.st_gid);
        AUTO_BYTES packed = bytes_compressed(bytes, size);
        TRY(EXECUTE(copy, error, "INSERT INTO files VALUES(?, ?, ?, ?, ?, ?)", INTEGER(place), TEXT(name),
                    INTEGER(file.st_mode & ACCESSPERMS), TEXT(owner ? owner->pw_name : NULL),
                    TEXT(group ? group->gr_name : NULL), BLOB(packed)));
        PUSH(report->files, text_copy(path));
    }
    return OK;
}

typedef struct {
    mode_t mode;
    uid_t owner;
    gid_t group;
} Access;

/* Only root may give a file away; for others it stays their own. */
static bool grant(const char *path, Access access, mode_t mode) {
    return (chown(path, access.owner, access.group) == 0 || errno == EPERM) && chmod(path, mode) == 0;
}

/* Whoever may read the file may enter the folders that are made for it. */
static void make_folders(const char *path, Access access) {
    AUTO_FREE char *folder = folder_of(path);
    if (eaccess(folder, F_OK) == 0 || text_equal(folder, path))
        return;
    make_folders(folder, access);
    if (mkdir(folder, 0700) == 0)
        grant(folder, access, access.mode | (access.mode & 0444) >> 2 | 0700);
}

static Status write_file(const char *path, const Bytes *bytes, Access access, Error *error) {
    AUTO(OutputFile) file = NULL;
    AUTO_FREE char *old = replaced_path(path);
    make_folders(path, access);
    TRY(output_file_open(path, &file, error));
    if (!file->draft_path || !grant(file->draft_path, access, access.mode) ||
        (link(file->path, old) != 0 && errno != ENOENT))
        return fail(error, "cannot write %s: %m", path);
    fwrite(bytes->items, 1, bytes->count, file->stream);
    return output_file_commit(file, error);
}

static Status restore_file(const Query *row, const char *path, const Bytes *bytes, bool may_add, bool may_replace,
                           CopyReport *report, Error *error) {
    AUTO_FREE char *present = NULL;
    size_t size = 0;
    Error unread;
    if (file_read(path, LARGEST_FILE, &present, &size, &unread) == OK && size == bytes->count &&
        memcmp(present, bytes->items, size) == 0)
        return OK;
    const bool exists = eaccess(path, F_OK) == 0 || errno != ENOENT;
    if (!(exists ? may_replace : may_add)) {
        PUSH(report->left_out, text_format("%s %s", path, exists ? "differs from the backup's" : "is missing"));
        return OK;
    }
    const struct passwd *owner = getpwnam(query_text(row, 3));
    const struct group *group = getgrnam(query_text(row, 4));
    const Access access = {(mode_t)query_integer(row, 2) & ACCESSPERMS, owner ? owner->pw_uid : (uid_t)-1,
                           group ? group->gr_gid : (gid_t)-1};
    TRY(write_file(path, bytes, access, error));
    PUSH(report->files, text_copy(path));
    return OK;
}

/* A path outside the site's two folders is written only when asked. */
Status backup_files_restore(Store *backup, const SiteFiles *site, bool replace, CopyReport *report, Error *error) {
    int64_t has_files = 0;
    TRY(SELECT_INTEGER(backup, &has_files, error, "SELECT 1 FROM sqlite_schema WHERE name = 'files'"));
    if (!has_files)
        return OK;
    AUTO_FREE char *folder = site->state_dir ? text_copy(site->state_dir) : folder_of(site->config_path);
    AUTO(Query)
    rows = QUERY(backup, "SELECT * FROM files WHERE (place = ?) = ?", INTEGER(PLACE_STATE),
                 INTEGER(site->state_dir != NULL));
    AUTO_BYTES bytes = {0};
    while (query_next(rows) && query_document(rows, 5, &bytes)) {
        const Place place = (Place)query_choice(rows, 0, PLACE_COUNT);
        AUTO_FREE char *path = place == PLACE_CONFIG      ? text_copy(site->config_path)
                               : place == PLACE_ELSEWHERE ? text_copy(query_text(rows, 1))
                                                          : text_format("%s/%s", folder, query_text(rows, 1));
        TRY(restore_file(rows, path, &bytes, replace || place == PLACE_CONFIG || below(folder, path), replace, report,
                         error));
    }
    return query_status(rows, error);
}
