#include "base/wall_clock.h"

#include <time.h>

#include "base/memory.h"

static Time clock_now(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec / 1000;
}

Time wall_clock_now(void) {
    return clock_now(CLOCK_REALTIME);
}

Time boot_clock_now(void) {
    return clock_now(CLOCK_BOOTTIME);
}

#define ZONE_FOLDER "/usr/share/zoneinfo/"

bool zone_exists(const char *name) {
    AUTO_FREE char *path = text_format(ZONE_FOLDER "%s", name);
    AUTO(FILE) file = strstr(name, "..") ? NULL : fopen(path, "re");
    char magic[4];
    return file && fread(magic, sizeof magic, 1, file) == 1 && memcmp(magic, "TZif", sizeof magic) == 0;
}

char *zone_name(void) {
    const char *name = getenv("TZ");
    AUTO_FREE char *file = name ? NULL : realpath("/etc/localtime", NULL);
    if (file && strncmp(file, ZONE_FOLDER, strlen(ZONE_FOLDER)) == 0)
        name = file + strlen(ZONE_FOLDER);
    return name && zone_exists(name) ? text_copy(name) : NULL;
}

Status zone_use(const char *name, Error *error) {
    /* glibc would take an unknown zone for UTC. */
    if (name && !zone_exists(name))
        return refuse(error, "unknown time zone '%.80s': use a name such as Europe/Warsaw or UTC", name);
    if (name && !text_equal(name, getenv("TZ")))
        setenv("TZ", name, 1);
    zone_refresh();
    return OK;
}

void zone_refresh(void) {
    tzset();
}

Duration zone_offset(Time wall) {
    const time_t seconds = (time_t)(time_floor(wall, SECOND) / SECOND);
    struct tm fields = {0};
    localtime_r(&seconds, &fields);
    return fields.tm_gmtoff * SECOND;
}

size_t zone_readings(Time local, Time readings[2]) {
    const Duration before = zone_offset(local - DAY), after = zone_offset(local + DAY);
    size_t count = 0;
    if (before == after || zone_offset(local - before) == before)
        readings[count++] = local - before;
    if (before != after && zone_offset(local - after) == after)
        readings[count++] = local - after;
    return count;
}
