#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/wall_clock.h"
#include "daemon/cli/ask.h"
#include "daemon/cli/current_store.h"
#include "daemon/publish/slots.h"
#include "daemon/service/control.h"
#include "daemon/store/backup.h"
#include "daemon/web/accounts.h"
#include "rows/text_source.h"

static json_t *texts_json(const TextList *texts) {
    json_t *array = json_array();
    for (size_t i = 0; i < texts->count; i++)
        json_array_append_new(array, json_from_text(texts->items[i]));
    return array;
}

static void print_report(const Invocation *invocation, const char *path, const CopyReport *report, bool restored) {
    const char *set_aside = restored ? report->path : NULL;
    if (invocation->json) {
        AUTO(json_t) result =
            json_pack("{so sI sI so so so}", "file", json_from_text(path), "bytes", (json_int_t)report->bytes,
                      "damaged_blocks", (json_int_t)report->damaged_blocks, "set_aside", json_from_text(set_aside),
                      "files", texts_json(&report->files), "left_out", texts_json(&report->left_out));
        json_print(result, stdout);
        return;
    }
    printf("%s %s (%s MB).\n", restored ? "Restored the store from" : "Copied the store to", path,
           number_rounded((double)report->bytes / 1e6, 3).text);
    if (set_aside)
        printf("The store that was there is now %s.\n", set_aside);
    for (size_t i = 0; i < report->files.count; i++)
        printf("%s %s\n", restored ? "Restored" : "With", report->files.items[i]);
    for (size_t i = 0; i < report->left_out.count; i++)
        fprintf(stderr, "millwatch: %s: %s\n", restored ? "not restored without --all" : "not in the backup",
                report->left_out.items[i]);
}

static Status report_damage(const char *path, const CopyReport *report, Error *error) {
    if (report->unrelated)
        return fail(error,
                    "the copy was made as %s, since the earlier backup holds a record that this store lacks: "
                    "restore that backup, or move it away if the store is meant to start afresh",
                    path);
    if (report->loss)
        return fail(error, "the copy was made as %s, but %s; see 'millwatch settle'", path, report->loss);
    if (report->damaged_blocks == 0)
        return OK;
    return fail(
        error,
        "the copy was made, but %zu blocks of samples or estimates in %s are damaged: check the disk, then import "
        "those times again or accept the loss with 'millwatch settle --loss'",
        report->damaged_blocks, path);
}

static void add_path(TextList *paths, const char *path) {
    AUTO_FREE char *file = path ? path_without_sheet(path) : NULL;
    if (file && text_find(file, (const char *const *)paths->items, paths->count) == NONE)
        PUSH(*paths, TAKE(file));
}

/* All that the config names, the dashboard's users and the HMI's addresses. Of a config with mistakes, only itself is
 * known. */
static TextList site_paths(const Config *essentials, CopyReport *report) {
    AUTO(Config) config = NULL;
    AUTO_FREE char *mistakes = NULL;
    AUTO_FREE char *slots = slots_path(essentials->state_dir);
    TextList paths = {0};
    add_path(&paths, essentials->path);
    add_path(&paths, access(slots, F_OK) == 0 ? slots : NULL);
    if (config_load(essentials->path, &config, &mistakes) != OK) {
        PUSH(report->left_out, text_copy("the files that the config names, as it has mistakes"));
        return paths;
    }
    AUTO_FREE char *users = accounts_path(config);
    add_path(&paths, access(users, F_OK) == 0 ? users : NULL);
    const char *const named[] = {
        config->web.users_file, config->web.certificate_file,  config->web.key_file, config->mqtt.password_file,
        config->mqtt.ca_file,   config->mqtt.certificate_file, config->mqtt.key_file};
    for (size_t i = 0; i < COUNT_OF(named); i++)
        add_path(&paths, named[i]);
    for (size_t i = 0; i < config->lines.count; i++)
        add_path(&paths, config->lines.items[i].specification_file);
    for (size_t i = 0; i < config->tag_list_files.count; i++)
        add_path(&paths, config->tag_list_files.items[i]);
    for (size_t i = 0; i < config->monitors.count; i++)
        for (size_t k = 0; k < config->monitors.items[i].model_files.count; k++)
            add_path(&paths, config->monitors.items[i].model_files.items[k]);
    return paths;
}

static char *backup_path(const char *named) {
    struct stat found;
    if (stat(named, &found) != 0 || !S_ISDIR(found.st_mode))
        return text_copy(named);
    AUTO_FREE char *prefix = text_format("%s/millwatch-", named);
    output_drafts_remove(prefix);
    const Time now = wall_clock_now();
    const time_t seconds = (time_t)((now + zone_offset(now)) / SECOND);
    struct tm fields;
    char name[64];
    strftime(name, sizeof name, "millwatch-%Y-%m-%d-%H%M%S.db", gmtime_r(&seconds, &fields));
    return text_format("%s/%s", named, name);
}

static Status back_up(const Invocation *invocation, Error *error) {
    AUTO(Config) config = NULL;
    AUTO(Store) store = NULL;
    AUTO_COPY_REPORT report = {0};
    TRY(invocation_essentials(invocation, &config, error));
    TRY(open_current_store(config, &store, error));
    AUTO_FREE char *path = backup_path(invocation->operands.items[0]);
    __attribute__((cleanup(text_list_free))) TextList paths = site_paths(config, &report);
    TRY(store_backup(store, &(SiteFiles){config->path, config->state_dir, paths}, path, &report, error));
    print_report(invocation, report.path, &report, false);
    return report_damage(report.path, &report, error);
}

static Status require_stopped(const Invocation *invocation, Error *error) {
    AUTO(Config) config = NULL;
    Error no_config;
    if (config_load_essentials(invocation->config_path, &config, &no_config) == OK &&
        control_service_runs(config->state_dir))
        return fail(error, "the service is running: stop it first, with `systemctl stop millwatch`");
    return OK;
}

/* The config comes first, as it says where the store goes. */
static Status restore(const Invocation *invocation, Error *error) {
    const char *path = invocation->operands.items[0];
    const bool all = option_given(invocation, "all");
    AUTO(Config) config = NULL;
    AUTO_COPY_REPORT report = {0};
    TRY(require_stopped(invocation, error));
    TRY(store_restore_files(path, &(SiteFiles){.config_path = invocation->config_path}, all, &report, error));
    TRY(invocation_essentials(invocation, &config, error));
    TRY(store_restore(config->state_dir, path, &report, error));
    TRY(store_restore_files(path, &(SiteFiles){.state_dir = config->state_dir}, all, &report, error));
    print_report(invocation, path, &report, true);
    return report_damage(path, &report, error);
}

static Status run(const Invocation *invocation, Error *error) {
    if (option_given(invocation, "all") && !option_given(invocation, "restore"))
        return refuse(error, "--all goes with --restore: a backup always has the site's files");
    return (option_given(invocation, "restore") ? restore : back_up)(invocation, error);
}

static const Option options[] = {
    {"restore", NULL, "put FILE in the store's place, keeping the old store beside it; stop the service first"},
    {"all", NULL, "with --restore: also replace the config and other files that differ, as on a new PC"},
    {0},
};

const Command command_backup = {
    .name = "backup",
    .summary = "Copy the store while the service runs, or restore a copy",
    .usage = "FILE|DIRECTORY\n--restore FILE [--all]",
    .description = "Copies the store while the service runs, or restores a copy. The backup is one file with all\n"
                   "history, lab results, alerts and models, the config, and the files that the config names. In a\n"
                   "directory, it is named after the date and time. It replaces an earlier backup of the same name,\n"
                   "but no other kind of file. A damaged copy never replaces a backup.",
    .options = options,
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
