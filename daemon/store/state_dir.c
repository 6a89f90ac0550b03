#include "daemon/store/state_dir.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/store/store.h"

char *state_dir_store_path(const char *state_dir) {
    return text_format("%s/" STORE_FILE, state_dir);
}

Status state_dir_make(const char *state_dir, Error *error) {
    AUTO_FREE char *parent = text_copy(state_dir);
    for (char *slash = strchr(parent, '/'); slash && slash[1]; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(parent, 0755);
        *slash = '/';
    }
    if (mkdir(state_dir, 0770) != 0 && errno != EEXIST)
        return fail(error, "cannot make the state directory %s: %m%s", state_dir,
                    errno == EROFS ? ". Under systemd, take `state_dir` out of the config to use /var/lib/millwatch"
                                   : "");
    return OK;
}

Status state_dir_adopt(const char *state_dir, int file, Error *error) {
    struct stat folder;
    if (fchmod(file, 0660) != 0 || stat(state_dir, &folder) != 0 ||
        (geteuid() == 0 && fchown(file, folder.st_uid, folder.st_gid) != 0))
        return fail(error, "cannot give the store to the owner of %s: %m", state_dir);
    return OK;
}

Status state_dir_make_file(const char *state_dir, const char *path, Error *error) {
    AUTO_CLOSE int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0660);
    if (file < 0)
        return errno == EEXIST ? OK : fail(error, "cannot make %s: %m", path);
    return state_dir_adopt(state_dir, file, error);
}

Status state_dir_lock(const char *state_dir, int *descriptor, Error *error) {
    AUTO_CLOSE int folder = open(state_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0 && flock(folder, LOCK_EX | LOCK_NB) == 0) {
        *descriptor = folder;
        folder = -1;
        return OK;
    }
    if (errno == EWOULDBLOCK)
        return fail(error, "a millwatchd is already running on the state directory %s", state_dir);
    return fail(error, "cannot use the state directory %s: %m", state_dir);
}
