#include <errno.h>
#include <malloc.h>
#include <sys/stat.h>

#include "base/file.h"
#include "daemon/cli/current_store.h"
#include "daemon/cli/hold_table.h"
#include "daemon/cli/lab_import.h"
#include "daemon/cli/replay/charts.h"
#include "daemon/cli/replay/feeder.h"
#include "daemon/cli/replay/holds.h"
#include "daemon/cli/replay/implied_config.h"
#include "daemon/cli/replay/production.h"
#include "daemon/cli/replay/progress.h"
#include "daemon/cli/replay/recorded.h"
#include "daemon/cli/replay/summary.h"
#include "daemon/cli/replay/trial.h"
#include "daemon/cli/table_options.h"
#include "daemon/engine/signals/dependencies.h"
#include "daemon/store/holds.h"
#include "daemon/store/lab.h"
#include "daemon/store/notes.h"
#include "daemon/store/samples.h"

typedef struct {
    const Invocation *invocation;
    TableOptions table;
    Time start, first, last; /* the latter two of the history */
    bool implied;            /* there is no config but the one that the columns imply */
    Config *config;
    HistoryFiles *files; /* the samples come from these, or from the store */
    Store *store;
    StoreArchive *stored;
    Playback *playback;
    Archive archive;
    OutputFile *estimates, *alerts, *holds;
    Holds all_holds;
    ScoredResults *verified; /* for each monitor */
    Outcome *outcome;
    Trial *trial;
    Agreement agreement;
} Replay;

static void replay_destroy(Replay *replay) {
    playback_destroy(replay->playback);
    outcome_destroy(replay->outcome);
    trial_destroy(replay->trial);
    for (size_t i = 0; replay->verified && i < replay->config->monitors.count; i++)
        free(replay->verified[i].items);
    free(replay->verified);
    holds_free(&replay->all_holds);
    output_file_destroy(replay->holds);
    output_file_destroy(replay->alerts);
    output_file_destroy(replay->estimates);
    store_archive_destroy(replay->stored);
    store_close(replay->store);
    history_files_destroy(replay->files);
    config_destroy(replay->config);
    free(replay);
}
DEFINE_AUTO(Replay, replay_destroy)

static Status settle_start(Replay *replay, Time first, Time last, Error *error) {
    replay->start = replay->first = first;
    replay->last = last;
    TRY(option_time(replay->invocation, "start", &replay->start, error));
    if (first > last)
        return refuse(error, "there are no samples to replay");
    if (replay->start > last)
        return refuse(error, "--start is after the history's end, %s", time_local(last).text);
    replay->start = MAX(replay->start, first);
    return OK;
}

static Status check_columns(const Replay *replay, Error *error) {
    const Config *config = replay->config;
    AUTO_FREE char *unmatched = history_files_unmatched(replay->files);
    AUTO_FREE bool *needed = tags_of_monitors(config);
    if (unmatched)
        table_note(&replay->table, "columns that match no tag: %s", unmatched);
    size_t found = 0;
    for (size_t i = 0; i < config->tags.count; i++) {
        const TagConfig *tag = &config->tags.items[i];
        if (!needed[i] || tag_is_derived(tag))
            continue;
        if (history_files_find(replay->files, tag->name) != NONE ||
            (tag->history_name && history_files_find(replay->files, tag->history_name) != NONE))
            found++;
        else
            table_note(&replay->table, "the history has no column for tag %s", tag->name);
    }
    return found ? OK
                 : refuse(error, "the history has none of the tags that the monitors read; `history:` names a "
                                 "tag's column");
}

static Status open_files(Replay *replay, Error *error) {
    const Invocation *invocation = replay->invocation;
    TRY(history_files_open(invocation->operands.items, invocation->operands.count, &replay->table, &replay->files,
                           error));
    TRY(settle_start(replay, history_files_first(replay->files), history_files_last(replay->files), error));
    if (replay->implied)
        TRY(implied_config(invocation, &replay->table, replay->files, replay->start, &replay->config, error));
    history_files_bind(replay->files, replay->config);
    return replay->implied ? OK : check_columns(replay, error);
}

static Status open_store(Replay *replay, Error *error) {
    Time first, last;
    TRY(open_current_store(replay->config, &replay->store, error));
    TRY(require_settled(replay->store, replay->config, error));
    replay->stored = store_archive_create(replay->store, replay->config);
    replay->archive = store_archive(replay->stored);
    TRY(store_sample_span(replay->store, &first, &last, error));
    return settle_start(replay, first, last, error);
}

static Status open_sources(Replay *replay, Error *error) {
    const Invocation *invocation = replay->invocation;
    const bool from_files = invocation->operands.count > 0, targets = option_given(invocation, "target");
    replay->implied = from_files && !invocation->config_given && (targets || option_given(invocation, "lab"));
    if (!replay->implied && (targets || option_given(invocation, "ignore") || option_given(invocation, "running")))
        return refuse(error,
                      "--target, --ignore and --running are for history files without a config, which names its own");
    if (option_given(invocation, "as-recorded") && (from_files || option_given(invocation, "lab")))
        return refuse(error, "--as-recorded repeats the service's own store, so it takes no files");
    if (!replay->implied)
        TRY(invocation_config(invocation, &replay->config, error));
    if (replay->config && replay->config->monitors.count == 0)
        return refuse(error, "%s has no monitors; without a config, give --lab or --target", replay->config->path);
    TRY(invocation_table_options(invocation, &replay->table, error));
    return from_files ? open_files(replay, error) : open_store(replay, error);
}

/* Otherwise the summary would only say how many more results the monitor needs. */
static void note_lack_of_results(const Replay *replay, size_t monitor) {
    const char *name = replay->config->monitors.items[monitor].name;
    const LabResults *results = &replay->outcome->results;
    size_t count = 0;
    Time from = NEVER, to = NO_TIME;
    for (size_t i = 0; i < results->count; i++) {
        const Time sampled = results->items[i].sampled;
        if (results->items[i].monitor != monitor)
            continue;
        if (sampled >= replay->first && sampled <= replay->last)
            return;
        count++;
        from = MIN(from, sampled);
        to = MAX(to, sampled);
    }
    if (count == 0)
        table_note(&replay->table, "%s has no lab results to learn from or to be scored on: give them with --lab",
                   name);
    else
        table_note(&replay->table,
                   "none of the %zu lab results of %s, from %s to %s, falls within the history, from %s to %s", count,
                   name, time_local(from).text, time_local(to).text, time_local(replay->first).text,
                   time_local(replay->last).text);
}

static Status read_results(Replay *replay, Error *error) {
    LabResults *results = &replay->outcome->results;
    if (replay->store && !option_given(replay->invocation, "lab")) {
        for (size_t i = 0; i < replay->config->monitors.count; i++)
            TRY(store_lab_list(replay->store, replay->config,
                               (LabQuery){.monitor = replay->config->monitors.items[i].name, .current = true}, results,
                               error));
        lab_results_sort(results);
        for (size_t i = 0; i < results->count; i++)
            results->items[i].replaces = 0;
    } else {
        TRY(lab_read_sheets(replay->invocation, replay->config, &replay->table, results, NULL, error));
        TRY(lab_admit_afresh(replay->config, results, error));
    }
    for (size_t i = 0; i < replay->config->monitors.count; i++)
        if (replay->config->monitors.items[i].kind == MONITOR_LAB)
            note_lack_of_results(replay, i);
    return OK;
}

static Status protect_inputs(const Replay *replay, Error *error) {
    const Invocation *invocation = replay->invocation;
    static const char *const outputs[] = {"out", "alerts", "holds", "production", "report"};
    for (size_t i = 0; i < COUNT_OF(outputs); i++) {
        const char *path = option_text(invocation, outputs[i]), *lab;
        TRY(replay->implied ? refuse_same_file(path, invocation->config_path, error)
                            : refuse_site_file(path, replay->config, error));
        TRY(refuse_same_file(path, option_text(invocation, "events"), error));
        for (size_t k = 0; k < i; k++)
            TRY(refuse_same_file(path, option_text(invocation, outputs[k]), error));
        for (size_t k = 0; k < invocation->operands.count; k++)
            TRY(refuse_same_file(path, invocation->operands.items[k], error));
        for (size_t k = 0; (lab = option_repeat(invocation, "lab", k)); k++) {
            AUTO_FREE char *monitor = NULL;
            TRY(refuse_same_file(path, lab_option_split(lab, &monitor), error));
        }
    }
    return OK;
}

static Status open_output(const Invocation *invocation, const char *option, OutputFile **file, Error *error) {
    const char *path = option_text(invocation, option);
    return path ? output_file_open(path, file, error) : OK;
}

static Status play(Replay *replay, Error *error) {
    if (option_given(replay->invocation, "as-recorded"))
        return replay_recorded(replay->store, replay->outcome, &replay->agreement, error);
    PlaybackOptions options = outcome_listener(replay->outcome);
    TRY(outcome_park_estimates(replay->outcome, replay->last, error));
    options.one_config = options.replayed = true;
    options.results = &replay->outcome->results;
    options.follow_rows = replay->implied;
    options.archive = replay->store ? &replay->archive : NULL;
    if (replay->store)
        TRY(store_changes(replay->store, NEVER, &options.changes, error));
    TRY(playback_create(replay->config, &options, &replay->playback, error));
    replay->archive = *playback_archive(replay->playback);
    Feeder feeder = {.playback = replay->playback, .results = &replay->outcome->results, .last = replay->start};
    feeder.questioning = option_given(replay->invocation, "lab") ? replay->config : NULL;
    trial_connect(replay->trial, feeder_take, &feeder);
    Progress progress = {trial_take, replay->trial, replay->start, replay->last, 0};
    const Status status = replay->files ? history_files_stream(replay->files, progress_take, &progress, error)
                                        : replay->archive.read(replay->archive.context, NULL, replay->start,
                                                               replay->last, progress_take, &progress, error);
    feeder_finish(&feeder);
    progress_finish(&progress);
    TRY(status);
    return outcome_recall_estimates(replay->outcome, error);
}

static Status gather_holds(Replay *replay, Error *error) {
    if (replay->playback)
        replay->all_holds = playback_finish(replay->playback);
    else
        TRY(store_holds(replay->store, (HoldQuery){.from = replay->start}, &replay->all_holds, error));
    replay->outcome->holds = &replay->all_holds;
    if (replay->holds)
        write_timely_holds(&(CsvWriter){.stream = replay->holds->stream}, replay->outcome->holds, replay->start);
    return OK;
}

static Status save_models(const Replay *replay, const char *folder, Error *error) {
    if (mkdir(folder, ACCESSPERMS) != 0 && errno != EEXIST)
        return refuse(error, "cannot make %s: %m", folder);
    for (size_t i = 0; i < replay->config->monitors.count; i++) {
        const ModelSet *set = replay->outcome->monitors[i].last_set;
        AUTO_FREE char *path = text_format("%s/%s.json", folder, replay->config->monitors.items[i].name);
        for (char *slash = path + strlen(folder) + 1; (slash = strchr(slash, '/'));)
            *slash = '_';
        if (set)
            TRY(model_set_save(set, path, error));
        fprintf(stderr, set ? "millwatch: wrote %s\n" : "millwatch: no models were trained for %s\n", path);
    }
    return OK;
}

static Status score(Replay *replay, json_t *summary, Error *error) {
    AUTO(FrameJob) filled = NULL;
    replay->verified = NEW(ScoredResults, replay->config->monitors.count);
    for (size_t i = 0; i < replay->config->monitors.count; i++) {
        TRY(verify_results(replay->outcome, i, &replay->archive, &filled, &replay->verified[i], error));
        json_object_update_missing_new(
            json_object_get(json_object_get(summary, "monitors"), replay->config->monitors.items[i].name),
            score_monitor(replay->outcome, i, &replay->verified[i]));
        outcome_page_out(replay->outcome, i);
    }
    json_object_set_new(summary, "holds", score_holds(replay->outcome));
    if (option_given(replay->invocation, "as-recorded"))
        json_object_set_new(summary, "as_recorded",
                            json_pack("{sI sI}", "compared", (json_int_t)replay->agreement.compared, "different",
                                      (json_int_t)replay->agreement.different));
    return OK;
}

static Status write_report(const Replay *replay, const json_t *summary, const char *path, Error *error) {
    AUTO(Report) report = report_create("millwatch replay");
    report_printed(report, print_summary, summary);
    for (size_t i = 0; i < replay->config->monitors.count; i++)
        chart_monitor(report, replay->outcome, i, &replay->verified[i],
                      json_object_get(json_object_get(summary, "monitors"), replay->config->monitors.items[i].name));
    report_holds(report, replay->outcome);
    return report_save(report, path, error);
}

static Status finish(Replay *replay, Error *error) {
    const Outcome *outcome = replay->outcome;
    AUTO(json_t)
    summary = json_pack("{so so so s{}}", "start", json_from_time(outcome->start), "end", json_from_time(outcome->end),
                        "alerts_a_week", alerts_a_week(outcome, outcome->raised), "monitors");
    for (size_t i = 0; i < replay->config->monitors.count; i++)
        json_object_set_new(json_object_get(summary, "monitors"), replay->config->monitors.items[i].name,
                            json_object());
    /* What needs the engine comes first, so that scoring can use its memory. */
    trial_score(replay->trial, outcome, replay->playback, summary);
    TRY(gather_holds(replay, error));
    TRY(score(replay, summary, error));
    FILE *stream = stdout;
    OutputFile *const files[] = {replay->estimates, replay->alerts, replay->holds};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (files[i]) {
            TRY(output_file_commit(files[i], error));
            stream = files[i]->stream == stdout ? stderr : stream;
        }
    if (option_given(replay->invocation, "report"))
        TRY(write_report(replay, summary, option_text(replay->invocation, "report"), error));
    if (option_given(replay->invocation, "production"))
        TRY(write_production(outcome, &replay->archive, option_text(replay->invocation, "production"), error));
    if (option_given(replay->invocation, "save-models"))
        TRY(save_models(replay, option_text(replay->invocation, "save-models"), error));
    (replay->invocation->json ? json_print : print_summary)(summary, stream);
    return OK;
}

static Status run(const Invocation *invocation, Error *error) {
    /* A training's matrices go back to the system, and leave no holes. A frame job's traces stay for the next job. */
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    mallopt(M_TRIM_THRESHOLD, 4 << 20);
    AUTO(Replay) replay = NEW(Replay, 1);
    replay->invocation = invocation;
    TRY(open_sources(replay, error));
    TRY(protect_inputs(replay, error));
    TRY(trial_create(invocation, &replay->table, replay->config, replay->start, replay->last, &replay->trial, error));
    TRY(open_output(invocation, "out", &replay->estimates, error));
    TRY(open_output(invocation, "alerts", &replay->alerts, error));
    TRY(open_output(invocation, "holds", &replay->holds, error));
    replay->outcome =
        outcome_create(replay->config, replay->start, replay->estimates ? replay->estimates->stream : NULL,
                       replay->alerts ? replay->alerts->stream : NULL);
    TRY(read_results(replay, error));
    TRY(play(replay, error));
    TRY(finish(replay, error));
    if (replay->stored)
        report_damage(replay->stored);
    return OK;
}

const Command command_replay = {
    .name = "replay",
    .summary = "Show what would have been estimated from a history, and how well",
    .usage = "HISTORY... --start TIME --lab FILE\nHISTORY... --start TIME --target COLUMN\n"
             "-c CONFIG [HISTORY...] --start TIME [--lab [MONITOR=]FILE]\n--as-recorded",
    .description = "Shows what the service would have estimated, from history files or, if you name none, from the\n"
                   "store. The rows before --start are used for training. After that, each lab result becomes known\n"
                   "only when it was reported. For a lab target, the replay says whether the sensors predict better\n"
                   "than each product's recent results. With no config, every other column is an input, and there\n"
                   "is one estimate for each row.",
    .options = (const Option[]){{"start", "TIME", "where estimating begins (default: the first row)"},
                                {"lab", "[MONITOR=]FILE", "lab results, by default as time,reported,value; may repeat"},
                                {"target", "COLUMN", "a measured target to watch; may repeat"},
                                {"ignore", "COLUMN", "not an input; may repeat"},
                                {"running", "FORMULA", "when the machine runs, such as 'speed > 0.2'"},
                                {"events", "FILE", "known faults and repairs, as start,end,label"},
                                {"step", "[MONITOR=]SIZE", "add a step to a measured target, such as 3 or 5%"},
                                {"creep", "[MONITOR=]SIZE", "add a fault that grows by that much every 30 days"},
                                {"onset", "TIME", "when the added faults begin (default: halfway from --start)"},
                                {"out", "FILE", "write each period's estimate as CSV"},
                                {"alerts", "FILE", "write the alerts as CSV"},
                                {"holds", "FILE", "write the board that would have been on hold as CSV"},
                                {"report", "FILE.html", "write the scores with charts"},
                                {"production", "FILE.html", "write the page of `millwatch report`"},
                                {"save-models", "DIR", "write each monitor's last models, for use under `models:`"},
                                {"as-recorded", NULL, "repeat the service's own configs, events and models"},
                                {0}},
    .shared_options = table_option_list,
    .max_operands = NONE,
    .run = run,
};
