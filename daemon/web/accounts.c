#include "daemon/web/accounts.h"

#include <crypt.h>
#include <ctype.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

enum { LONGEST_NAME = 32, SHORTEST_PASSWORD = 8, LARGEST_FILE = 1 << 20 };

char *accounts_path(const Config *config) {
    return config->web.users_file ? text_copy(config->web.users_file) : text_format("%s/web-users", config->state_dir);
}

/* With a NULL `setting`, under a new salt. Free it. */
static char *hash_of(const char *password, const char *setting) {
    char salt[CRYPT_GENSALT_OUTPUT_SIZE];
    AUTO_FREE struct crypt_data *work = NEW(struct crypt_data, 1);
    if (!setting)
        setting = crypt_gensalt_rn(NULL, 0, NULL, 0, salt, sizeof salt);
    return text_copy(setting ? crypt_rn(password, setting, work, sizeof *work) : NULL);
}

bool secrets_equal(const char *a, const char *b) {
    const size_t length = strlen(a);
    volatile unsigned difference = 0;
    if (length != strlen(b))
        return false;
    for (size_t i = 0; i < length; i++)
        difference |= (unsigned char)(a[i] ^ b[i]);
    return difference == 0;
}

bool password_matches(const char *password, const char *hash) {
    AUTO_FREE char *tried = hash_of(password, hash);
    return hash && tried && secrets_equal(tried, hash);
}

/* The hash in a line of the file, if the line is that user's. */
static const char *hash_in(const char *line, const char *name) {
    const char *colon = strchr(line, ':');
    const bool same =
        colon && (!name || (strlen(name) == (size_t)(colon - line) && !strncmp(line, name, strlen(name))));
    return same ? colon + 1 : NULL;
}

char *accounts_hash(const char *path, const char *name) {
    AUTO_FREE char *text = NULL;
    size_t size;
    Error unreadable;
    if (file_read(path, LARGEST_FILE, &text, &size, &unreadable) != OK)
        return NULL;
    for (char *rest = text, *line; (line = strtok_r(rest, "\r\n", &rest));)
        if (hash_in(line, name))
            return text_copy(hash_in(line, name));
    return NULL;
}

char *accounts_name(const char *path, const char *typed) {
    AUTO_FREE char *text = NULL;
    const char *name = typed + strspn(typed, " "), *found = NULL;
    size_t size, length = strlen(name);
    Error unreadable;
    while (length && name[length - 1] == ' ')
        length--;
    if (file_read(path, LARGEST_FILE, &text, &size, &unreadable) == OK)
        for (char *rest = text, *line; (line = strtok_r(rest, "\r\n", &rest));) {
            if (hash_in(line, typed))
                return text_copy(typed);
            if (strncasecmp(line, name, length) == 0 && line[length] == ':' && (!found || !strncmp(line, name, length)))
                found = line;
        }
    char *spelt = text_format("%.*s", (int)length, found ? found : name);
    for (char *letter = spelt; !found && *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return spelt;
}

static Status check_account(const char *name, const char *password, Error *error) {
    bool plain = name[0] && strlen(name) <= LONGEST_NAME;
    for (const char *byte = name; *byte; byte++)
        plain = plain && *byte != ':' && !iscntrl((unsigned char)*byte);
    if (!plain)
        return refuse(error, "a user's name has 1 to %d bytes, and no ':'", LONGEST_NAME);
    if (password && (strlen(password) < SHORTEST_PASSWORD || strlen(password) >= CRYPT_MAX_PASSPHRASE_SIZE))
        return refuse(error, "a password has %d to %d bytes", SHORTEST_PASSWORD, CRYPT_MAX_PASSPHRASE_SIZE - 1);
    return OK;
}

/* The dashboard runs as another user, in the group that owns the folder. */
static Status share_with_folder_group(const OutputFile *file, Error *error) {
    AUTO_FREE char *folder = text_copy(file->path);
    struct stat status;
    const int descriptor = fileno(file->stream);
    strrchr(folder, '/')[1] = '\0';
    if (stat(folder, &status) != 0 || fchmod(descriptor, S_IRUSR | S_IWUSR | S_IRGRP) != 0 ||
        (geteuid() == 0 && fchown(descriptor, status.st_uid, status.st_gid) != 0))
        return fail(error, "cannot protect %s: %m", file->path);
    return OK;
}

Status accounts_set(const char *path, const char *name, const char *password, Error *error) {
    AUTO_FREE char *text = NULL;
    AUTO(OutputFile) file = NULL;
    size_t size;
    bool found = false;
    TRY(check_account(name, password, error));
    if (access(path, F_OK) == 0)
        TRY(file_read(path, LARGEST_FILE, &text, &size, error));
    TRY(output_file_open(path, &file, error));
    if (!text)
        TRY(share_with_folder_group(file, error));
    for (char *rest = text, *line; rest && (line = strtok_r(rest, "\r\n", &rest));)
        if (hash_in(line, name))
            found = true;
        else
            fprintf(file->stream, "%s\n", line);
    if (!password)
        return found ? output_file_commit(file, error) : refuse(error, "%s has no user '%s'", path, name);
    AUTO_FREE char *hash = hash_of(password, NULL);
    if (!hash)
        return fail(error, "cannot hash the password: %m");
    fprintf(file->stream, "%s:%s\n", name, hash);
    return output_file_commit(file, error);
}
