/* Values, read as the table of keys says. */
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <strings.h>
#include <time.h>

#include "base/wall_clock.h"
#include "config/loader.h"

const char *read_text(Loader *loader, const Node *node, const char *what) {
    if (!node)
        return NULL;
    if (node->kind == NODE_TEXT && node->text[0])
        return node->text;
    if (node->kind == NODE_LIST || node->kind == NODE_MAP)
        COMPLAIN(loader, node, "%s takes a single value, not a %s", what, node->kind == NODE_LIST ? "list" : "map");
    else
        COMPLAIN(loader, node, "%s has no value; give one, or leave it out", what);
    return NULL;
}

char *read_path(Loader *loader, const Node *node, const char *what) {
    const char *text = read_text(loader, node, what);
    if (!text)
        return NULL;
    AUTO_FREE char *path = text[0] == '/' ? text_copy(text) : text_format("%s/%s", loader->folder, text);
    return arena_text(loader->config->memory, path);
}

const char *read_name(Loader *loader, const Node *node, const char *what, size_t longest) {
    const char *name = read_text(loader, node, what);
    if (!name)
        return NULL;
    size_t printable = 0;
    while (name[printable] && !iscntrl((unsigned char)name[printable]))
        printable++;
    if (!name[printable] && printable <= longest)
        return name;
    COMPLAIN(loader, node, "%s '%.80s' must be printable text of at most %zu bytes", what, name, longest);
    return NULL;
}

size_t read_map(Loader *loader, const Node *node, const char *what, size_t most) {
    if (!node || node->kind == NODE_EMPTY)
        return 0;
    if (node->kind != NODE_MAP)
        COMPLAIN(loader, node, "%s takes a map, with 'name: ...' for each entry", what);
    else if (node->count > most)
        COMPLAIN(loader, node, "%s has %u entries, past the limit of %zu", what, node->count, most);
    return node->kind == NODE_MAP && node->count <= most ? node->count : 0;
}

const Node *read_list(Loader *loader, const Node *node, const char *what, size_t most, size_t *count) {
    *count = !node || node->kind == NODE_EMPTY ? 0 : node->kind == NODE_LIST ? node->count : 1;
    if (*count > most) {
        COMPLAIN(loader, node, "%s has %zu items, past the limit of %zu", what, *count, most);
        *count = 0;
    }
    return node && node->kind == NODE_LIST ? node->items : node;
}

size_t read_one_of(Loader *loader, const Node *map, const char *const *names) {
    size_t found = NONE;
    for (size_t i = 0; names[i]; i++) {
        const Node *value = node_get(map, names[i]);
        if (value && found != NONE)
            COMPLAIN(loader, value, "give either %s or %s, not both", names[found], names[i]);
        else if (value)
            found = i;
    }
    return found;
}

void forbid_keys(Loader *loader, const Node *map, const char *const *names, const char *reason) {
    for (size_t i = 0; names[i]; i++) {
        const Node *value = node_get(map, names[i]);
        if (value)
            COMPLAIN(loader, value, "%s does not apply %s", names[i], reason);
    }
}

const Node *require_key(Loader *loader, const Node *map, const char *key, const char *reason) {
    const Node *value = node_get(map, key);
    if (!value)
        COMPLAIN(loader, map, "%s is missing: %s", key, reason);
    return value;
}

/* Other YAML readers take 012 for ten, and people mean twelve or a Modicon coil. */
static bool refuse_leading_zero(Loader *loader, const Node *node, const char *what) {
    const char *digits = node->text + (node->text[0] == '-' || node->text[0] == '+');
    const bool padded = digits[0] == '0' && isdigit((unsigned char)digits[1]);
    if (padded)
        COMPLAIN(loader, node, "%s: '%.80s' has a leading zero, which may mean octal; write it without", what,
                 node->text);
    return padded;
}

bool read_number(Loader *loader, const Node *node, const char *what, double *number) {
    const char *text = read_text(loader, node, what);
    if (!text || refuse_leading_zero(loader, node, what))
        return false;
    if (number_parse(text, number))
        return true;
    COMPLAIN(loader, node, "%s: '%.80s' is not a number%s", what, text,
             strchr(text, ',') ? "; write a decimal point, and no thousands mark" : "");
    return false;
}

bool read_whole(Loader *loader, const Node *node, const char *what, bool *negative, uint64_t *size) {
    const char *text = read_text(loader, node, what);
    if (!text || refuse_leading_zero(loader, node, what))
        return false;
    const char *digits = text + (text[0] == '-' || text[0] == '+');
    char *end;
    errno = 0;
    const uint64_t parsed = strtoull(digits, &end, 0);
    if (!isdigit((unsigned char)digits[0]) || *end || errno) {
        COMPLAIN(loader, node, "%s: '%.80s' is not a whole number, such as 12 or 0x0C", what, text);
        return false;
    }
    *negative = text[0] == '-';
    *size = parsed;
    return true;
}

static ShortText bound_text(const Key *key, double bound) {
    if (key->type == KEY_DURATION)
        return duration_text(duration_from_seconds(bound));
    ShortText text = number_text(key->type == KEY_SIZE ? bound / 1e6 : bound);
    if (key->type == KEY_SIZE)
        strcat(text.text, "MB");
    return text;
}

static bool in_range(Loader *loader, const Node *node, const Key *key, double value) {
    if (value >= key->low && value <= key->high)
        return true;
    if (key->high >= 1e15 && value < key->low)
        COMPLAIN(loader, node, "%s is %.80s; it must be at least %s", key->name, node->text,
                 bound_text(key, key->low).text);
    else
        COMPLAIN(loader, node, "%s is %.80s; it must be from %s to %s", key->name, node->text,
                 bound_text(key, key->low).text, bound_text(key, key->high).text);
    return false;
}

static size_t read_choice(Loader *loader, const Node *node, const Key *key) {
    const char *text = read_text(loader, node, key->name);
    if (!text)
        return NONE;
    for (size_t i = 0; key->choices[i]; i++)
        if (strcasecmp(text, key->choices[i]) == 0)
            return i;
    Alternatives choices = {.written = ""}; /* a near miss such as int8 or 9601 is no slip of the finger */
    for (size_t i = 0; key->choices[i]; i++)
        alternatives_offer(&choices, key->choices[i]);
    COMPLAIN(loader, node, "%s cannot be '%.80s'; %s", key->name, text, alternatives_text(&choices, "choices"));
    return NONE;
}

static void read_set(Loader *loader, const Node *node, const Key *key, unsigned *set) {
    size_t count;
    const Node *items = read_list(loader, node, key->name, MAX_LIST_ITEMS, &count);
    for (size_t i = 0; i < count; i++) {
        const size_t choice = read_choice(loader, &items[i], key);
        *set |= choice == NONE ? 0 : 1U << choice;
    }
}

static void read_flag(Loader *loader, const Node *node, const Key *key, bool *flag) {
    const Key words = {.name = key->name, .choices = NAMES("false", "true", "no", "yes", "off", "on")};
    const size_t choice = read_choice(loader, node, &words);
    if (choice != NONE)
        *flag = choice % 2;
}

static void read_integer(Loader *loader, const Node *node, const Key *key, int *integer) {
    bool negative;
    uint64_t size;
    if (!read_whole(loader, node, key->name, &negative, &size))
        return;
    const double value = negative ? -(double)size : (double)size;
    if ((!key->choices || read_choice(loader, node, key) != NONE) && in_range(loader, node, key, value))
        *integer = (int)value;
}

static bool read_ranged_number(Loader *loader, const Node *node, const Key *key, double *number) {
    double value;
    if (!read_number(loader, node, key->name, &value) || !in_range(loader, node, key, value))
        return false;
    *number = value;
    return true;
}

static void read_range(Loader *loader, const Node *node, const Key *key, Range *range) {
    if (node->kind != NODE_LIST || node->count != 2) {
        COMPLAIN(loader, node, "%s takes two numbers, as in [0, 2.5]; null leaves an end open", key->name);
        return;
    }
    double ends[2] = {-INFINITY, INFINITY};
    for (size_t i = 0; i < 2; i++)
        if (node->items[i].kind != NODE_EMPTY && !read_number(loader, &node->items[i], key->name, &ends[i]))
            return;
    if (ends[0] < ends[1])
        *range = (Range){ends[0], ends[1]};
    else
        COMPLAIN(loader, node, "%s must go from a lower number to a higher one", key->name);
}

static void read_duration(Loader *loader, const Node *node, const Key *key, Duration *duration) {
    const char *text = read_text(loader, node, key->name);
    Duration value;
    Error error;
    if (text && duration_parse(text, &value, &error) != OK)
        COMPLAIN(loader, node, "%s: %s", key->name, error.message);
    else if (text && in_range(loader, node, key, duration_seconds(value)))
        *duration = value;
}

static void read_size(Loader *loader, const Node *node, const Key *key, int64_t *bytes) {
    static const struct {
        const char *name;
        double bytes;
    } units[] = {{"kB", 1e3},     {"MB", 1e6},     {"GB", 1e9},     {"TB", 1e12},
                 {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}};
    const char *text = read_text(loader, node, key->name);
    if (!text)
        return;
    char *unit;
    const double amount = strtod(text, &unit);
    for (size_t i = 0; i < COUNT_OF(units) && isdigit((unsigned char)text[0]); i++)
        if (strcasecmp(unit + strspn(unit, " "), units[i].name) == 0) {
            if (in_range(loader, node, key, amount * units[i].bytes))
                *bytes = (int64_t)(amount * units[i].bytes);
            return;
        }
    COMPLAIN(loader, node, "%s: '%.80s' is not a size: write a number and kB, MB, GB or TB, as in 2GB", key->name,
             text);
}

/* The zone belongs to the whole process, and a config that is being loaded may yet be refused. */
static Status parse_time_in_zone(const char *text, const char *zone, Time *time, Error *error) {
    AUTO_FREE char *before = text_copy(getenv("TZ"));
    if (!zone || text_equal(zone, before) || !zone_exists(zone))
        return time_parse(text, time, error);
    TRY(zone_use(zone, error));
    const Status status = time_parse(text, time, error);
    if (before)
        setenv("TZ", before, 1);
    else
        unsetenv("TZ");
    tzset();
    return status;
}

static void read_time(Loader *loader, const Node *node, const Key *key, Time *time) {
    const char *text = read_text(loader, node, key->name);
    Error error;
    if (text && parse_time_in_zone(text, loader->config->timezone, time, &error) != OK)
        COMPLAIN(loader, node, "%s: %s", key->name, error.message);
}

static void read_endpoint(Loader *loader, const Node *node, const Key *key, Endpoint *endpoint) {
    const char *text = read_text(loader, node, key->name);
    Endpoint parsed;
    Error error;
    if (!text)
        return;
    if (endpoint_parse(text, (int)key->low, &parsed, &error) != OK) {
        COMPLAIN(loader, node, "%s: %s", key->name, error.message);
        return;
    }
    *endpoint = (Endpoint){arena_text(loader->config->memory, parsed.host), parsed.port};
    free(parsed.host);
}

static char *read_kept_text(Loader *loader, const Node *node, const Key *key) {
    if (key->type == KEY_PATH || key->type == KEY_PATHS)
        return read_path(loader, node, key->name);
    const size_t choice = key->choices ? read_choice(loader, node, key) : NONE;
    const char *text = !key->choices    ? read_text(loader, node, key->name)
                       : choice == NONE ? NULL
                                        : key->choices[choice];
    return arena_text(loader->config->memory, text);
}

static void read_texts(Loader *loader, const Node *node, const Key *key, TextList *texts) {
    size_t count;
    const Node *items = read_list(loader, node, key->name, MAX_LIST_ITEMS, &count);
    ARENA_RESERVE(loader->config->memory, *texts, count);
    for (size_t i = 0; i < count; i++)
        PUSH(*texts, read_kept_text(loader, &items[i], key));
}

static void read_numbers(Loader *loader, const Node *node, const Key *key, NumberList *numbers) {
    size_t count;
    const Node *items = read_list(loader, node, key->name, MAX_LIST_ITEMS, &count);
    ARENA_RESERVE(loader->config->memory, *numbers, count);
    for (size_t i = 0; i < count; i++)
        numbers->count += read_ranged_number(loader, &items[i], key, &numbers->items[numbers->count]);
}

/* False if the value is wrong. */
static bool read_value(Loader *loader, const Node *node, const Key *key, void *field) {
    const size_t before = MISTAKE_COUNT(loader);
    switch (key->type) {
    case KEY_TEXT:
    case KEY_PATH:
    case KEY_WORD:
        *(char **)field = read_kept_text(loader, node, key);
        break;
    case KEY_CHOICE: {
        const size_t choice = read_choice(loader, node, key);
        if (choice != NONE)
            *(unsigned *)field = (unsigned)choice;
        break;
    }
    case KEY_SET:
        read_set(loader, node, key, field);
        break;
    case KEY_FLAG:
        read_flag(loader, node, key, field);
        break;
    case KEY_INTEGER:
        read_integer(loader, node, key, field);
        break;
    case KEY_NUMBER:
    case KEY_LOW:
    case KEY_HIGH:
        read_ranged_number(loader, node, key, field);
        break;
    case KEY_RANGE:
        read_range(loader, node, key, field);
        break;
    case KEY_DURATION:
        read_duration(loader, node, key, field);
        break;
    case KEY_SIZE:
        read_size(loader, node, key, field);
        break;
    case KEY_TIME:
        read_time(loader, node, key, field);
        break;
    case KEY_ENDPOINT:
        read_endpoint(loader, node, key, field);
        break;
    case KEY_TEXTS:
    case KEY_PATHS:
        read_texts(loader, node, key, field);
        break;
    case KEY_NUMBERS:
        read_numbers(loader, node, key, field);
        break;
    case KEY_SECTION:
        return read_section(loader, node, key->name, key->keys, field);
    case KEY_OTHER:
        break;
    }
    return MISTAKE_COUNT(loader) == before;
}

static void leave_unset(const Key *key, void *field) {
    if (key->type == KEY_INTEGER)
        *(int *)field = -1;
    else if (key->type == KEY_NUMBER)
        *(double *)field = NAN;
    else if (key->type == KEY_LOW || key->type == KEY_HIGH)
        *(double *)field = key->type == KEY_LOW ? -INFINITY : INFINITY;
    else if (key->type == KEY_RANGE)
        *(Range *)field = (Range){-INFINITY, INFINITY};
    else if (key->type == KEY_DURATION || key->type == KEY_TIME)
        *(int64_t *)field = key->type == KEY_TIME ? NO_TIME : -1;
}

void read_defaults(Loader *loader, const Key *keys, void *target) {
    for (const Key *key = keys; key->name; key++) {
        void *field = (char *)target + key->offset;
        if (key->type == KEY_SECTION)
            read_defaults(loader, key->keys, field);
        else if (key->fallback)
            read_value(loader, &(Node){.kind = NODE_TEXT, .text = key->fallback}, key, field);
        else
            leave_unset(key, field);
    }
}

static void tell_unknown_key(Loader *loader, const Node *name, const char *what, const Key *keys) {
    Alternatives known = {.written = name->text};
    for (const Key *key = keys; key->name; key++)
        alternatives_offer(&known, key->name);
    const bool bare = name[1].kind == NODE_EMPTY;
    const char *advice = bare && isdigit((unsigned char)name->text[0]) ? "write a decimal point, not a comma"
                         : bare && strchr(name->text, ':')             ? "put a space after the colon"
                                                                       : alternatives_text(&known, "keys");
    COMPLAIN(loader, name, "%s has no key '%.80s'; %s", what, name->text, advice);
}

bool read_section(Loader *loader, const Node *node, const char *what, const Key *keys, void *target) {
    if (!node || node->kind == NODE_EMPTY)
        return true;
    if (node->kind != NODE_MAP) {
        COMPLAIN(loader, node, "%s takes a map of keys, such as {%s: ...}", what, keys[0].name);
        return false;
    }
    bool right = true;
    for (size_t i = 0; i < node->count; i++) {
        const Key *key = keys_find(keys, node_key(node, i)->text);
        if (!key)
            tell_unknown_key(loader, node_key(node, i), what, keys);
        if (!key || !read_value(loader, node_value(node, i), key, (char *)target + key->offset))
            right = false;
    }
    return right;
}
