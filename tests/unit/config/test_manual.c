/* Keeps millwatch.yaml(5) in step with the table of keys. */
#include "base/file.h"
#include "config/keys.h"

#include "tests/support/testing.h"

static char *read_manual(void) {
    char *manual;
    size_t size;
    assert_ok(file_read(SOURCE_DIR "/docs/man/millwatch.yaml.5.scd", 1 << 20, &manual, &size, &error));
    return manual;
}

static char *text_until(const char *start, const char *end) {
    return strndup(start, strstr(start + 1, end) ? (size_t)(strstr(start + 1, end) - start) : strlen(start));
}

/* An entry is a line of starred keys, and an indented paragraph. */
static char *next_entry(const char **rest) {
    while ((*rest = strstr(*rest, "\n\n*"))) {
        *rest += 2;
        if ((*rest)[strcspn(*rest, "\n") + 1] == '\t')
            return text_until(*rest, "\n\n");
    }
    return NULL;
}

static void check_entry(const Key *key, const char *entry) {
    AUTO_FREE char *stated = text_format("Default: %s.", key->fallback ? key->fallback : "");
    if (key->fallback)
        assert_contains(entry, stated);
    else if (strstr(entry, "Default:"))
        fail_msg("the manual gives %s a default, and the table does not", key->name);
    for (size_t i = 0; key->choices && key->choices[i]; i++)
        assert_contains(entry, key->choices[i]);
}

static void check_section(const char *manual, const char *title, const Key *keys) {
    AUTO_FREE char *heading = text_format("\n## %s\n", title);
    assert_contains(manual, heading);
    AUTO_FREE char *section = text_until(strstr(manual, heading), "\n#");
    size_t described = 0, count = 0;
    const char *rest = section;
    for (char *entry; (entry = next_entry(&rest)); free(entry)) {
        AUTO_FREE char *names = text_until(entry, "\n");
        for (const char *name = strtok(names, "*, "); name; name = strtok(NULL, "*, "), described++) {
            if (!keys_find(keys, name))
                fail_msg("the manual has %s under %s, and the table does not", name, title);
            check_entry(keys_find(keys, name), entry);
        }
    }
    for (const Key *key = keys; key->name; key++, count++) {
        const bool described_elsewhere =
            key->keys == product_limit_keys || text_equal(key->name, "templates") || text_equal(key->name, "defaults");
        if (key->keys && !described_elsewhere)
            check_section(manual, key->name, key->keys);
    }
    if (described != count)
        fail_msg("the manual describes %zu keys under %s, and the table has %zu", described, title, count);
}

TEST(the_manual_has_every_key_with_its_default_and_choices_and_no_other) {
    AUTO_FREE char *manual = read_manual();
    check_section(manual, "The top level", config_keys);
}

RUN_TESTS(CASE(the_manual_has_every_key_with_its_default_and_choices_and_no_other))
