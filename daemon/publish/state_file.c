#include "daemon/publish/state_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

#include "base/file.h"
#include "daemon/store/state_dir.h"

char *state_file_path(const char *state_dir, const char *name) {
    return text_format("%s/publish/%s", state_dir, name);
}

Status state_folder_lock(const char *state_dir, int *lock, Error *error) {
    AUTO_FREE char *path = state_file_path(state_dir, "");
    TRY(state_dir_make(state_dir, error));
    TRY(state_dir_make(path, error));
    AUTO_CLOSE int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return fail(error, "cannot open %s: %m", path);
    if (flock(folder, LOCK_EX | LOCK_NB) != 0)
        return fail(error, "another 'millwatch publish' is running for %s", state_dir);
    *lock = folder;
    folder = -1;
    return OK;
}

Status state_file_read(const char *state_dir, const char *name, json_t **content, Error *error) {
    AUTO_FREE char *path = state_file_path(state_dir, name);
    AUTO(FILE) file = fopen(path, "re");
    if (!file && errno != ENOENT)
        return fail(error, "cannot read %s: %m", path);
    AUTO(json_t) read = file ? json_loadf(file, JSON_REJECT_DUPLICATES, NULL) : json_object();
    if (!json_is_object(read))
        return refuse(error, "%s is damaged: restore it, or delete it to start afresh", path);
    *content = TAKE(read);
    return OK;
}

Status state_file_write(const char *state_dir, const char *name, const json_t *content, Error *error) {
    AUTO_FREE char *path = state_file_path(state_dir, name);
    AUTO(OutputFile) file = NULL;
    TRY(output_file_open(path, &file, error));
    json_print(content, file->stream);
    return output_file_commit(file, error);
}
