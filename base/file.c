#include "base/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/random.h"
#include "base/text.h"

Status file_read(const char *path, size_t limit, char **bytes, size_t *size, Error *error) {
    AUTO(FILE) file = fopen(path, "re");
    if (!file)
        return refuse(error, "%s: %m", path);
    AUTO_FREE char *buffer = NULL;
    size_t used = 0, capacity = 0;
    while (used == capacity && used <= limit) {
        capacity = MIN(capacity * 2 + 65536, limit + 1);
        RESIZE(buffer, capacity + 1);
        used += fread(buffer + used, 1, capacity - used, file);
    }
    if (ferror(file))
        return refuse(error, "%s: %m", path);
    if (used > limit)
        return refuse(error, "%s: larger than the limit of %s MB", path,
                      number_rounded((double)limit / 0x1p20, 3).text);
    buffer[used] = '\0';
    *bytes = TAKE(buffer);
    *size = used;
    return OK;
}

bool files_same(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* A link to a file leads to the file that is to be replaced. /dev/stdout and its kin stand for open streams instead. */
static char *follow_link(const char *path) {
    struct stat link, target;
    const bool follow = lstat(path, &link) == 0 && S_ISLNK(link.st_mode) && stat(path, &target) == 0 &&
                        S_ISREG(target.st_mode) && strncmp(path, "/dev/std", strlen("/dev/std")) != 0 &&
                        !strstr(path, "/fd/");
    char *resolved = follow ? realpath(path, NULL) : NULL;
    return resolved ? resolved : text_copy(path);
}

/* Whoever could read the old file can read the new one. Only root may give a file away, so others keep the group. */
static bool inherit_access(int file, const struct stat *old) {
    const bool owned = fchown(file, geteuid() == 0 ? old->st_uid : (uid_t)-1, old->st_gid) == 0;
    return fchmod(file, old->st_mode & ACCESSPERMS) == 0 && owned;
}

#define HEX "[0-9a-f]"

/* A draft is locked for as long as it is being written. SQLite keeps a journal beside one. */
void output_drafts_remove(const char *prefix) {
    const char *slash = strrchr(prefix, '/'), *start = slash ? slash + 1 : prefix;
    AUTO_FREE char *path = text_format("%.*s.", (int)(start - prefix), prefix);
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (strncmp(entry->d_name, start, strlen(start)) != 0 ||
            fnmatch("*." HEX HEX HEX HEX HEX HEX HEX HEX ".part", entry->d_name, 0) != 0)
            continue;
        AUTO_CLOSE int draft = openat(dirfd(folder), entry->d_name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
        if (draft < 0 || flock(draft, LOCK_SH | LOCK_NB) != 0)
            continue;
        AUTO_FREE char *journal = text_format("%s-journal", entry->d_name);
        unlinkat(dirfd(folder), journal, 0);
        unlinkat(dirfd(folder), entry->d_name, 0);
    }
    if (folder)
        closedir(folder);
}

Status output_file_open(const char *path, OutputFile **file, Error *error) {
    AUTO(OutputFile) opened = NEW(OutputFile, 1);
    struct stat existing;
    opened->path = follow_link(path);
    const bool exists = lstat(opened->path, &existing) == 0;
    if (text_equal(path, "-")) {
        opened->stream = stdout;
    } else if (exists && !S_ISREG(existing.st_mode)) {
        opened->stream = fopen(path, "we");
    } else {
        /* Not the process's id: after a power cut it comes again, and meets the draft that it left. */
        unsigned draft;
        random_secret(&draft, sizeof draft);
        opened->draft_path = text_format("%s.%08x.part", opened->path, draft);
        AUTO_FREE char *prefix = text_format("%s.", opened->path);
        output_drafts_remove(prefix);
        opened->stream = fopen(opened->draft_path, "wxe");
        if (opened->stream)
            flock(fileno(opened->stream), LOCK_EX | LOCK_NB);
        if (opened->stream && exists)
            inherit_access(fileno(opened->stream), &existing);
    }
    if (!opened->stream)
        return refuse(error, "cannot write %s: %m", path);
    *file = TAKE(opened);
    return OK;
}

static bool sync_folder_of(const char *path) {
    AUTO_FREE char *copy = text_copy(path);
    AUTO_CLOSE int folder = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return folder < 0 || fsync(folder) == 0;
}

Status output_file_commit(OutputFile *file, Error *error) {
    bool written = fflush(file->stream) == 0 && !ferror(file->stream);
    if (written && file->draft_path)
        written =
            fsync(fileno(file->stream)) == 0 && rename(file->draft_path, file->path) == 0 && sync_folder_of(file->path);
    return written ? OK : fail(error, "cannot write %s: %m", file->path);
}

void output_file_destroy(OutputFile *file) {
    if (!file)
        return;
    if (file->stream && file->stream != stdout)
        fclose(file->stream);
    if (file->stream && file->draft_path)
        unlink(file->draft_path);
    free(file->draft_path);
    free(file->path);
    free(file);
}

Status file_write(const char *path, const void *bytes, size_t size, Error *error) {
    AUTO(OutputFile) file = NULL;
    TRY(output_file_open(path, &file, error));
    fwrite(bytes, 1, size, file->stream);
    return output_file_commit(file, error);
}

Status temporary_file_open(FILE **file, Error *error) {
    const char *folder = getenv("TMPDIR") ? getenv("TMPDIR") : "/var/tmp";
    AUTO_FREE char *path = text_format("%s/millwatch-XXXXXX", folder);
    const int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0)
        return fail(error, "cannot make a temporary file in %s (TMPDIR names another folder): %m", folder);
    unlink(path);
    *file = memory_check(fdopen(descriptor, "w+"));
    return OK;
}
