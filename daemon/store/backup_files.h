/* The site's files in a backup, as a table beside the store's own. */
#pragma once

#include "daemon/store/backup.h"

Status backup_files_add(Store *copy, const SiteFiles *site, CopyReport *report, Error *error);
Status backup_files_restore(Store *backup, const SiteFiles *site, bool replace, CopyReport *report, Error *error);

/* "PATH.replaced-N", to free. */
char *replaced_path(const char *path);
