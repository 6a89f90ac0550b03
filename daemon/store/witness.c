#include "daemon/store/witness.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/memory.h"
#include "daemon/store/state_dir.h"

/* One line of a fixed length, written over in place, so that a full disk does not hinder it. */
typedef struct {
    char text[19 + 1 + 19 + 1 + 16 + 1 + 1];
} Line;

static Line line_of(Witness witness) {
    Line line = {""};
    const int length =
        snprintf(line.text, sizeof line.text, "%019" PRId64 " %019" PRId64 " ", witness.commits, witness.last_result);
    snprintf(line.text + length, sizeof line.text - (size_t)length, "%016" PRIx64 "\n",
             (uint64_t)XXH3_64bits(line.text, (size_t)length));
    return line;
}

Status witness_open(const char *state_dir, int *descriptor, Error *error) {
    AUTO_FREE char *path = text_format("%s/" WITNESS_FILE, state_dir);
    TRY(state_dir_make_file(state_dir, path, error));
    const int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return fail(error, "cannot open %s: %m", path);
    *descriptor = file;
    return OK;
}

Witness witness_read(const char *state_dir) {
    AUTO_FREE char *path = text_format("%s/" WITNESS_FILE, state_dir);
    AUTO_CLOSE int file = open(path, O_RDONLY | O_CLOEXEC);
    Line line = {""};
    if (read(file, line.text, sizeof line.text - 1) <= 0)
        return (Witness){0};
    char *rest;
    Witness witness = {.commits = strtoll(line.text, &rest, 10)};
    witness.last_result = strtoll(rest, NULL, 10);
    const bool plausible = witness.commits > 0 && witness.last_result >= 0;
    return plausible && text_equal(line.text, line_of(witness).text) ? witness : (Witness){0};
}

bool witness_write(int descriptor, Witness witness) {
    const Line line = line_of(witness);
    return pwrite(descriptor, line.text, sizeof line.text - 1, 0) == sizeof line.text - 1 && fdatasync(descriptor) == 0;
}
