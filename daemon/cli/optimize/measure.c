#include "daemon/cli/optimize/measure.h"

#include <ctype.h>
#include <fcntl.h>
#include <math.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/plain_text.h"
#include "daemon/cli/optimize/trial_files.h"
#include "rows/cell.h"

enum { LONGEST_LINE = 200 };

static Status start_program(char *const *words, pid_t *child, FILE **output, Error *error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail(error, "cannot make a pipe: %m");
    AUTO_CLOSE int writing_end = ends[1];
    *output = memory_check(fdopen(ends[0], "r"));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, writing_end, STDOUT_FILENO);
    const int failure = posix_spawnp(child, words[0], &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    return failure ? refuse(error, "cannot run %s: %s", words[0], strerror(failure)) : OK;
}

/* The start of the last line that is not blank. */
static void read_last_line(FILE *output, char line[LONGEST_LINE]) {
    size_t length = 0;
    bool ended = true;
    for (int letter; (letter = getc(output)) != EOF;) {
        if (ended && !isspace(letter)) {
            length = 0;
            ended = false;
        }
        ended |= letter == '\n' || letter == '\r';
        if (!ended && length < LONGEST_LINE - 1)
            line[length++] = letter ? (char)letter : '?';
    }
    while (length > 0 && isspace((unsigned char)line[length - 1]))
        length--;
    line[length] = '\0';
}

Status measure_with(char *const *words, double *measured, Error *error) {
    AUTO(FILE) output = NULL;
    pid_t child = 0;
    char line[LONGEST_LINE];
    int ending = 0;
    TRY(start_program(words, &child, &output, error));
    read_last_line(output, line);
    if (waitpid(child, &ending, 0) < 0)
        return fail(error, "cannot wait for %s: %m", words[0]);
    if (WIFSIGNALED(ending))
        return fail(error, "%s was ended by a signal (%s)", words[0], strsignal(WTERMSIG(ending)));
    if (WEXITSTATUS(ending) != 0)
        return fail(error, "%s failed with status %d", words[0], WEXITSTATUS(ending));
    const Cell cell = cell_read(line);
    if (cell.form == CELL_EMPTY)
        return fail(error, "%s printed no number", words[0]);
    if (!cell_is_number(cell) || cell.form == CELL_COMMA_OR_GROUP || fabs(cell.value) > LARGEST_MAGNITUDE)
        return fail(error, "%s printed '%s' last, which is not one number such as 12.5", words[0],
                    text_make_plain(line));
    *measured = cell.value;
    return OK;
}
