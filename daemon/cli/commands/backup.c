#include <sys/stat.h>
#include <time.h>

#include "base/wall_clock.h"
#include "daemon/cli/ask.h"
#include "daemon/cli/current_store.h"
#include "daemon/service/control.h"
#include "daemon/store/backup.h"

static void print_report(const Invocation *invocation, const char *done, const char *path, CopyReport report,
                         const char *set_aside) {
    if (invocation->json) {
        AUTO(json_t) result =
            json_pack("{so sI sI so}", "file", json_from_text(path), "bytes", (json_int_t)report.bytes,
                      "damaged_blocks", (json_int_t)report.damaged_blocks, "set_aside", json_from_text(set_aside));
        json_print(result, stdout);
        return;
    }
    printf("%s %s (%s MB).\n", done, path, number_rounded((double)report.bytes / 1e6, 3).text);
    if (set_aside)
        printf("The store that was there is now %s.\n", set_aside);
}

static Status report_damage(const char *path, CopyReport report, Error *error) {
    if (report.damaged_blocks == 0)
        return OK;
    return fail(error, "the copy was made, but %zu blocks of samples or estimates in %s are damaged: check the disk",
                report.damaged_blocks, path);
}

static char *backup_path(const char *named) {
    struct stat found;
    if (stat(named, &found) != 0 || !S_ISDIR(found.st_mode))
        return text_copy(named);
    const Time now = wall_clock_now();
    const time_t seconds = (time_t)((now + zone_offset(now)) / SECOND);
    struct tm fields;
    char name[64];
    strftime(name, sizeof name, "millwatch-%Y-%m-%d-%H%M%S.db", gmtime_r(&seconds, &fields));
    return text_format("%s/%s", named, name);
}

static Status back_up(const Invocation *invocation, const Config *config, Error *error) {
    AUTO_FREE char *path = backup_path(invocation->operands.items[0]);
    CopyReport report;
    AUTO(Store) store = NULL;
    TRY(open_current_store(config, &store, error));
    TRY(store_backup(store, path, &report, error));
    print_report(invocation, "Copied the store to", path, report, NULL);
    return report_damage(path, report, error);
}

static Status restore(const Invocation *invocation, const Config *config, Error *error) {
    const char *path = invocation->operands.items[0];
    AUTO_FREE char *set_aside = NULL;
    CopyReport report;
    if (control_service_runs(config->state_dir))
        return fail(error, "the service is running: stop it first, with `systemctl stop millwatch`");
    TRY(store_restore(config->state_dir, path, &report, &set_aside, error));
    print_report(invocation, "Restored the store from", path, report, set_aside);
    return report_damage(path, report, error);
}

static Status run(const Invocation *invocation, Error *error) {
    AUTO(Config) config = NULL;
    TRY(invocation_essentials(invocation, &config, error));
    return (option_given(invocation, "restore") ? restore : back_up)(invocation, config, error);
}

static const Option options[] = {
    {"restore", NULL, "put FILE in the store's place, keeping the old store beside it; stop the service first"},
    {0},
};

const Command command_backup = {
    .name = "backup",
    .summary = "Copy the store while the service runs, or restore a copy",
    .usage = "FILE|DIRECTORY\n--restore FILE",
    .description = "The copy is one consistent file with all history, lab results, alerts and models. In a directory\n"
                   "it is named after the date. It replaces an earlier backup of that name, but no other file.",
    .options = options,
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
