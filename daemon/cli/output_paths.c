#include <sys/stat.h>

#include "base/file.h"
#include "daemon/cli/command.h"
#include "daemon/store/state_dir.h"

static bool is_same_new_file(const char *a, const char *b) {
    AUTO_FREE char *folder_a = text_format("%.*s.", (int)(basename(a) - a), a);
    AUTO_FREE char *folder_b = text_format("%.*s.", (int)(basename(b) - b), b);
    return text_equal(basename(a), basename(b)) && files_same(folder_a, folder_b);
}

Status refuse_same_file(const char *output, const char *other, Error *error) {
    struct stat found;
    if (!output || !other || text_equal(output, "-"))
        return OK;
    const bool same = stat(output, &found) != 0 ? is_same_new_file(output, other)
                                                : S_ISREG(found.st_mode) && files_same(output, other);
    return same ? refuse(error, "writing %s would overwrite %s: choose another name", output, other) : OK;
}

Status refuse_site_file(const char *output, const Config *config, Error *error) {
    AUTO_FREE char *store = state_dir_store_path(config->state_dir);
    TRY(refuse_same_file(output, config->path, error));
    return refuse_same_file(output, store, error);
}
