#include "daemon/web/logins.h"

#include <pthread.h>
#include <xxhash.h>

#include "base/random.h"
#include "base/wall_clock.h"
#include "daemon/web/accounts.h"

enum { MAX_SESSIONS = 256, FAILURE_BUCKETS = 64, FAILURES_A_MINUTE = 10 };

typedef struct {
    char *token, *name, *hash;
    Time expires;
} Session;

typedef struct {
    Time since;
    int count;
} Failures;

struct Logins {
    char *accounts_path;
    pthread_mutex_t sessions_lock;
    Session sessions[MAX_SESSIONS];
    pthread_mutex_t hashing_lock;       /* a hash takes 16 MB, so there is one at a time */
    Failures failures[FAILURE_BUCKETS]; /* by name, whether or not it is a user's */
};

Logins *logins_create(const char *accounts_path) {
    Logins *logins = NEW(Logins, 1);
    logins->accounts_path = text_copy(accounts_path);
    pthread_mutex_init(&logins->sessions_lock, NULL);
    pthread_mutex_init(&logins->hashing_lock, NULL);
    return logins;
}

static void session_end(Session *session) {
    free(session->token);
    free(session->name);
    free(session->hash);
    *session = (Session){0};
}

void logins_destroy(Logins *logins) {
    if (!logins)
        return;
    for (size_t i = 0; i < MAX_SESSIONS; i++)
        session_end(&logins->sessions[i]);
    free(logins->accounts_path);
    free(logins);
}

static char *start_session(Logins *logins, const char *name, const char *hash) {
    unsigned long long bits[3];
    random_secret(bits, sizeof bits);
    char *token = text_format("%016llx%016llx%016llx", bits[0], bits[1], bits[2]);
    pthread_mutex_lock(&logins->sessions_lock);
    Session *oldest = logins->sessions;
    for (Session *session = logins->sessions; session < logins->sessions + MAX_SESSIONS; session++)
        oldest = session->expires < oldest->expires ? session : oldest;
    session_end(oldest);
    *oldest = (Session){text_copy(token), text_copy(name), text_copy(hash), boot_clock_now() + LOGIN_LASTS};
    pthread_mutex_unlock(&logins->sessions_lock);
    return token;
}

LoginVerdict logins_try(Logins *logins, const char *typed, const char *password, char **token) {
    AUTO_FREE char *name = accounts_name(logins->accounts_path, typed);
    AUTO_FREE char *hash = accounts_hash(logins->accounts_path, name);
    Failures *failures = &logins->failures[XXH3_64bits(name, strlen(name)) % FAILURE_BUCKETS];
    LoginVerdict verdict = LOGIN_THROTTLED;
    pthread_mutex_lock(&logins->hashing_lock);
    if (boot_clock_now() - failures->since > MINUTE)
        *failures = (Failures){boot_clock_now(), 0};
    if (failures->count < FAILURES_A_MINUTE)
        verdict = password_matches(password, hash) ? LOGIN_ACCEPTED : LOGIN_WRONG;
    failures->count += verdict == LOGIN_WRONG;
    pthread_mutex_unlock(&logins->hashing_lock);
    if (verdict == LOGIN_ACCEPTED && token)
        *token = start_session(logins, name, hash);
    return verdict;
}

static Session *find_session(Logins *logins, const char *token) {
    for (Session *session = logins->sessions; token && session < logins->sessions + MAX_SESSIONS; session++)
        if (session->expires > boot_clock_now() && secrets_equal(session->token, token))
            return session;
    return NULL;
}

char *logins_user(Logins *logins, const char *token) {
    pthread_mutex_lock(&logins->sessions_lock);
    const Session *session = find_session(logins, token);
    AUTO_FREE char *hash = session ? accounts_hash(logins->accounts_path, session->name) : NULL;
    char *name = session && text_equal(hash, session->hash) ? text_copy(session->name) : NULL;
    pthread_mutex_unlock(&logins->sessions_lock);
    return name;
}

void logins_end(Logins *logins, const char *token) {
    pthread_mutex_lock(&logins->sessions_lock);
    Session *session = find_session(logins, token);
    if (session)
        session_end(session);
    pthread_mutex_unlock(&logins->sessions_lock);
}
