/* Format 1 had one series for each name, whatever its definition. The configs of its starts give the definitions. */
#include "daemon/store/migrate_1.h"

#include <sys/stat.h>

#include "daemon/store/definitions/definitions.h"
#include "daemon/store/log.h"
#include "daemon/store/migrate_clock.h"
#include "daemon/store/retime.h"
#include "daemon/store/sql.h"

typedef struct {
    Time time;
    char *path, *text;
} OldConfig;

typedef struct {
    ARRAY(OldConfig) edits;
    Time last_start;
} OldConfigs;

static void old_configs_free(OldConfigs *configs) {
    for (size_t i = 0; i < configs->edits.count; i++) {
        free(configs->edits.items[i].path);
        free(configs->edits.items[i].text);
    }
    free(configs->edits.items);
}

static void collect_config(void *context, const Start *start) {
    OldConfigs *configs = context;
    configs->last_start = start->time;
    if (!configs->edits.count || !text_equal(configs->edits.items[configs->edits.count - 1].text, start->config_text))
        PUSH(configs->edits, (OldConfig){start->time, text_copy(start->config_path), text_copy(start->config_text)});
}

static Status load_heirs(Store *store, const char *table, Time since, IdMap *heirs, Error *error) {
    AUTO_FREE char *sql = text_format("SELECT old.id, new.id FROM %s AS old JOIN %s AS new ON new.id = old.heir"
                                      " WHERE new.since = ? AND old.since < new.since ORDER BY 1",
                                      table, table);
    AUTO(Query) rows = QUERY(store, sql, INTEGER(since));
    while (query_next(rows)) {
        while ((int64_t)heirs->count < query_integer(rows, 0))
            PUSH(*heirs, 0);
        PUSH(*heirs, (uint32_t)query_integer(rows, 1));
    }
    return query_status(rows, error);
}

/* What was stored after an edit belongs to the series that the edit began. */
static Status split_series(Store *store, Time edited, Error *error) {
    __attribute__((cleanup(renumbering_free))) Renumbering heirs = {.from = edited};
    TRY(load_heirs(store, "tags", edited, &heirs.tags, error));
    TRY(load_heirs(store, "monitors", edited, &heirs.monitors, error));
    if (!heirs.tags.count && !heirs.monitors.count)
        return OK;
    TRY(EXECUTE(store, error,
                "UPDATE tags SET first = ?1, polled = old.polled, imported = old.imported FROM tags AS old"
                " WHERE old.heir = tags.id AND tags.since = ?1",
                INTEGER(edited)));
    TRY(EXECUTE(store, error,
                "UPDATE lab SET monitor = new.name FROM monitors AS old JOIN monitors AS new ON new.id = old.heir"
                " WHERE new.since = ?1 AND lab.monitor = old.name AND reported >= ?1",
                INTEGER(edited)));
    TRY(sql_script(store, "UPDATE monitors SET asked = 0 WHERE asked AND name NOT IN (SELECT monitor FROM lab)",
                   error));
    return store_renumber(store, &heirs, error);
}

static Status follow_edit(Store *store, const Config *config, Time edited, Error *error) {
    AUTO_EFFECTS effects = {0};
    /* A series that had no samples yet just takes the new definition. */
    TRY(EXECUTE(store, error, "CREATE TABLE later AS SELECT id, first FROM tags WHERE first >= ?", INTEGER(edited)));
    TRY(sql_script(store, "UPDATE tags SET first = NULL WHERE id IN (SELECT id FROM later)", error));
    TRY(store_follow_config(store, config, FOLLOW_WHOLE, edited, &effects, error));
    TRY(sql_script(store, "UPDATE tags SET first = later.first FROM later WHERE later.id = tags.id; DROP TABLE later",
                   error));
    return split_series(store, edited, error);
}

/* The store has no copy of a tag list. If one was saved after the last start, what it said then is not known. */
static Status doubt_listed_tags(Store *store, const Config *config, const char *text, Time last_start, Error *error) {
    bool edited = false;
    for (size_t i = 0; i < config->tag_list_files.count; i++) {
        struct stat file;
        edited |= stat(config->tag_list_files.items[i], &file) == 0 &&
                  file.st_mtim.tv_sec * SECOND + file.st_mtim.tv_nsec / 1000 > last_start;
    }
    AUTO(Query)
    doubt = QUERY(store, "UPDATE tags SET source = 'as its tag list had it before the upgrade'"
                         " WHERE name = ? AND heir IS NULL AND polled AND source <> ''");
    for (size_t i = 0; edited && i < config->tags.count; i++) {
        const char *name = config->tags.items[i].name, *dot = strrchr(name, '.');
        AUTO_FREE char *key = text_format(" %s:", name);
        AUTO_FREE char *key_in_line = text_format(" %s:", dot ? dot + 1 : name);
        if (!strstr(text, key) && !strstr(text, key_in_line))
            TRY(RUN_WITH(doubt, error, TEXT(name)));
    }
    return OK;
}

Status migrate_from_format_1(Store *store, Error *error) {
    __attribute__((cleanup(old_configs_free))) OldConfigs configs = {0};
    TRY(migrate_clock_steps(store, error));
    TRY(store_starts(store, NONE, collect_config, &configs, error));
    for (size_t i = 0; i < configs.edits.count; i++) {
        const OldConfig *old = &configs.edits.items[i];
        AUTO(Config) config = NULL;
        AUTO_FREE char *mistakes = NULL;
        /* Without it, as when a tag list is gone, the next config is taken to be the one that the record was made
         * under. */
        if (config_parse(old->path, old->text, strlen(old->text), &config, &mistakes) != OK)
            continue;
        TRY(follow_edit(store, config, old->time, error));
        if (i + 1 == configs.edits.count)
            TRY(doubt_listed_tags(store, config, old->text, configs.last_start, error));
    }
    return OK;
}
