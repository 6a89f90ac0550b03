/* Copying a store out while it is in use, with the site's files, and putting a copy back. */
#pragma once

#include "config/config.h"
#include "daemon/store/store.h"

/* Where a site's files are. Those in or below these places are restored relative to them. */
typedef struct {
    const char *config_path, *state_dir;
    TextList paths; /* to back up */
} SiteFiles;

/* Empty when zeroed. */
typedef struct {
    int64_t bytes;
    size_t damaged_blocks; /* copied as they are; all else in the copy is usable */
    char *loss;            /* that the store has suffered and nobody has accepted, or NULL */
    bool unrelated;        /* the earlier backup has a record that this store does not continue */
    char *path;            /* of a backup; of a restore, where the store that was there went, or NULL */
    TextList files;        /* copied */
    TextList left_out;     /* each with the cause */
} CopyReport;

void copy_report_free(CopyReport *report);
#define AUTO_COPY_REPORT __attribute__((cleanup(copy_report_free))) CopyReport

/* The file appears whole or not at all. It may replace an earlier backup, and nothing else; a copy with damage or a
 * loss in it, or one that lacks that backup's record, goes beside it instead. */
Status store_backup(Store *store, const SiteFiles *site, const char *path, CopyReport *report, Error *error);

/* Fails while the service runs. The store that was there is renamed. */
Status store_restore(const char *state_dir, const char *path, CopyReport *report, Error *error);

/* Puts back the backup's files that are missing; with `replace` also those that differ, keeping the old ones beside
 * them. Without a `state_dir` it does those outside it, and with one those inside. */
Status store_restore_files(const char *path, const SiteFiles *site, bool replace, CopyReport *report, Error *error);
