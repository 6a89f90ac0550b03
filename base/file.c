#include "base/file.h"

#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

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

Status output_file_open(const char *path, OutputFile **file, Error *error) {
    AUTO(OutputFile) opened = NEW(OutputFile, 1);
    struct stat existing;
    const bool exists = lstat(path, &existing) == 0;
    opened->path = text_copy(path);
    if (text_equal(path, "-")) {
        opened->stream = stdout;
    } else if (exists && !S_ISREG(existing.st_mode)) {
        opened->stream = fopen(path, "we");
    } else {
        opened->draft_path = text_format("%s.%d.part", path, (int)getpid());
        opened->stream = fopen(opened->draft_path, "wxe");
        if (opened->stream && exists)
            fchmod(fileno(opened->stream), existing.st_mode & ACCESSPERMS);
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
