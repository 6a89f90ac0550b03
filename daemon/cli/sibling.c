#include "daemon/cli/sibling.h"

#include <libgen.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"

Status sibling_find(const char *name, char **path, Error *error) {
    AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
    AUTO_FREE char *found = self ? text_format("%s/%s", dirname(self), name) : NULL;
    if (!found || access(found, X_OK) != 0)
        return fail(error, "this needs the program %s beside millwatch: %m", name);
    *path = TAKE(found);
    return OK;
}

Status sibling_become(const char *const *words, Error *error) {
    AUTO_FREE char *path = NULL;
    TRY(sibling_find(words[0], &path, error));
    execv(path, (char *const *)words);
    return fail(error, "cannot start %s: %m", path);
}
