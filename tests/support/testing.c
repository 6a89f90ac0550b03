#include <ftw.h>

#include "base/file.h"
#include "tests/support/testing.h"

static char folder[] = "/tmp/millwatch-test-XXXXXX";
static ARRAY(char *) paths;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_folder(void) {
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name) {
    if (paths.count == 0) {
        assert_non_null(mkdtemp(folder));
        atexit(remove_folder);
    }
    PUSH(paths, text_format("%s/%s", folder, name));
    return paths.items[paths.count - 1];
}

const char *scratch_file(const char *name, const char *text) {
    const char *path = scratch_path(name);
    assert_ok(file_write(path, text, strlen(text), &error));
    return path;
}
