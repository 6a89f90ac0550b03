#include "config/config.h"

#include "tests/support/testing.h"

#define LINK "links: {plc: {tcp: 127.0.0.1:1502, unit_id: 1}}\n"
#define TAG(keys) LINK "tags: {a: {" keys "}}\n"
#define FORMULA(text) "tags:\n  {a: , b: {expr: '" text "'}}\n"
#define MONITOR(keys) "tags: {a: , b: }\nmonitors: {m: {" keys "}}\n"
#define LAB_MONITOR(keys) MONITOR("target: lab, inputs: [a], " keys)
#define LINE(keys) "tags: {a: , b: }\nlines: {l: {" keys "}}\n"
#define SPEED "speed: {tag: a, to_m_per_s: 1}, "

static char *mistakes_in(const char *yaml) {
    Config *config = NULL;
    char *mistakes = NULL;
    if (config_parse("m.yaml", yaml, strlen(yaml), &config, &mistakes) != REFUSED)
        fail_msg("accepted: %.300s", yaml);
    return mistakes;
}

/* Each is one mistake, on line 2, and gives one message. */
static const struct {
    const char *yaml, *words;
} cases[] = {
    {TAG("holding: 012"), "leading zero"},
    {TAG("holding: 1, scale: 00.5"), "leading zero"},
    {TAG("holding: 1, scael: 2"), "did you mean 'scale'?"},
    {TAG("holding: 1, scale: 0,1"), "decimal point"},
    {TAG("holding: 1, scale: nan"), "not a number"},
    {TAG("holding: 1, scale: 0"), "cannot be 0"},
    {TAG("holding:1"), "space after the colon"},
    {TAG("holding: 1, holding: 2"), "repeated"},
    {TAG("holding: 1, input: 2"), "either holding or input"},
    {TAG("holding: 1.5"), "whole number"},
    {TAG("holding: 65536"), "from 0 to 65535"},
    {TAG("holding: 65535, type: float32"), "past the last"},
    {TAG("holding: [1]"), "single value"},
    {TAG("holding: "), "no value"},
    {TAG("modicon: 40000"), "five or six digits"},
    {TAG("modicon: 20001"), "five or six digits"},
    {TAG("holding: 1, type: int8"), "the choices are uint16, int16"},
    {TAG("holding: 1, bit: 16"), "from 0 to 15"},
    {TAG("holding: 1, type: float32, bit: 1"), "to a float"},
    {TAG("holding: 1, type: text"), "registers is missing"},
    {TAG("coil: 1, type: int16"), "to a coil"},
    {TAG("holding: 1, invalid: [0x10000]"), "16 bits"},
    {TAG("holding: 1, invalid: [-32769]"), "16 bits"},
    {TAG("holding: 1, valid: [5, 1]"), "lower number"},
    {TAG("holding: 1, period: 1500ms"), "multiple"},
    {TAG("holding: 1, period: 5"), "not a duration"},
    {TAG("holding: 1, link: pcl"), "did you mean 'plc'?"},
    {TAG("holding: 1, when: a > 1"), "without expr"},
    {TAG("link: plc"), "without an address"},
    {TAG("rate: {of: a, per: 1h}"), "derived from itself"},
    {"links: {plc: {tcp: 127.0.0.1}}\ntags: {a: {holding: 1}}", "unit_id is missing"},
    {"links: {bus: {serial: {device: x}}}\ntags: {a: {holding: 1, unit_id: 0}}", "broadcast"},
    {"links:\n  bus: {serial: {device: x, baud: 9601}}\ntags: {a: {holding: 1}}", "9600"},
    {"links:\n  plc: {period: 1s}", "one of tcp"},
    {"links:\n  plc: {tcp: 127.0.0.1, period: 5ms}", "must be from"},
    {"links:\n  plc: {tcp: '127.0.0.010:502'}", "not an address"},
    {"links:\n  plc: {tcp: '::1:502'}", "not an address"},
    {"links:\n  plc: {tcp: '127.0.0.1:70000'}", "needs a port"},
    {"links: {a: {tcp: localhost},\n  b: {tcp: 'localhost:502'}}", "this port already"},
    {"tags: {a: }\nlinks: {plc: {tcp: localhost, heartbeat: a}}", "that this link polls"},
    {FORMULA("a = 1"), "cannot assign"},
    {FORMULA("a += 1"), "cannot assign"},
    {FORMULA("84,5 * a"), "decimal point"},
    {FORMULA("a and a"), "&&"},
    {FORMULA("a & 1"), "no operator"},
    {FORMULA("rnd() + a"), "no function 'rnd'"},
    {FORMULA("(a"), "parentheses"},
    {FORMULA("a *"), "missing or out of place"},
    {FORMULA("2a"), "not a number"},
    {FORMULA("1 + 1"), "at least one tag"},
    {FORMULA("A"), "did you mean 'a'?"},
    {"tags: {a: {expr: b},\n  b: {expr: a}}", "derived from itself"},
    {"tags: {a: {type: text},\n  b: {expr: a}}", "text tag"},
    {"tags: {a: ,\n  \"b\\e[2J\": }", "printable"},
    {MONITOR("inputs: [a]"), "target is missing"},
    {MONITOR("target: a, inputs: [b]"), "lab, or {tag: NAME}"},
    {MONITOR("target: lab, inputs: []"), "inputs is empty"},
    {MONITOR("target: lab, inputs: [a, {tag: a, delay: 1s}]"), "two inputs"},
    {MONITOR("target: {tag: a}, inputs: [a]"), "is the target"},
    {MONITOR("target: lab, inputs: [{tag: a, at: saw}]"), "needs a line"},
    {MONITOR("target: lab, inputs: [{tag: a, adjust: {effect: up}}]"), "adjust needs the range"},
    {MONITOR("target: {tag: a}, baseline: {from: 2026-01-01}"), "a later to"},
    {LAB_MONITOR("limits: {low: 2, high: 1}"), "under the high one"},
    {LAB_MONITOR("limits: {products: {x: {low: 1}}}"), "need a line with product"},
    {MONITOR("target: {tag: a}, drift: {least_shift: 3 kW}"), "such as 2.5 or 3%"},
    {MONITOR("target: {tag: a}, drift: {least_shift: -3%}"), "such as 2.5 or 3%"},
    {LAB_MONITOR("baseline: {learn: 1d}"), "the lab measures"},
    {LAB_MONITOR("line: l"), "there are no lines"},
    {LINE("stations: {saw: {at_m: 1}}"), "need the line's speed"},
    {LINE("speed: {tag: a}"), "to_m_per_s is missing"},
    {LINE(SPEED "stations: {press: {from_m: 9, to_m: 1}}"), "greater than"},
    {LINE(SPEED "stations: {former: {at_m: 0}}, product: {tag: b, at: fromer}"), "did you mean 'former'?"},
    {LINE("product: {tag: b}, products: {x: {codes: 1}, y: {codes: 1.0}}"), "belongs to product 'x'"},
    {LINE("template: belt"), "no template"},
    {"tags: {l.a: }\nlines: {l: {tags: {a: }}}", "first given at m.yaml:1"},
    {"lines: {a: {template: t}, b: {template: t}}\ntemplates: {t: {runing: x}}", "did you mean 'running'?"},
    {"\ntimezone: Europe/Warsow", "unknown"},
    {"\nstore: {max_raw_size: 2}", "not a size"},
    {"\nweb: {key_file: k}", "needs certificate_file"},
    {"\nmqtt: {broker: localhost, topic: a/#}", "cannot have"},
    {"tags:\n\ta: ", "not tabs"},
    {"tags:\n  a: *b", "alias"},
    {"tags:\n  a: &a {<<: *a}", "alias"},
    {"tags:\n  a: {<<: 3}", "alias of a map"},
    {"tags:\n  a: !include b", "quote a text"},
    {"tags:\n  a: {units: \xB0}", "UTF-8"},
    {"tags:\n---\nlinks:", "second YAML document"},
};

TEST(each_mistake_is_named_once_with_its_line) {
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *mistakes = mistakes_in(cases[i].yaml);
        const bool follows_on = text_equal(cases[i].words, "quote a text");
        if (strncmp(mistakes, "m.yaml:2: ", 10) != 0 || !strstr(mistakes, cases[i].words) ||
            (strchr(mistakes, '\n')[1] && !follows_on))
            fail_msg("%s\ngave\n%s", cases[i].yaml, mistakes);
    }
}

TEST(all_mistakes_come_at_once_in_the_files_order) {
    AUTO_FREE char *mistakes = mistakes_in("monitors: {m: {target: lab, inputs: [glu]}}\n"
                                           "tags: {glue: {holding: 01}}\n"
                                           "links: {plc: {tcp: localhost, unit_id: 256}}\n"
                                           "colour: red\n");
    const char *line = mistakes;
    for (int number = 1; number <= 4; number++, line = strchr(line, '\n') + 1)
        assert_int_equal(line[strlen("m.yaml:")], '0' + number);
    assert_string_equal(line, "");
}

TEST(a_non_breaking_space_is_pointed_at) {
    AUTO_FREE char *mistakes = mistakes_in("tags:\n  a: {units:\xC2\xA0mm}\n");
    assert_contains(mistakes, "m.yaml:2: this line has a non-breaking space");
}

static char *repeated(const char *start, const char *format, size_t count) {
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    fputs(start, stream);
    for (size_t i = 0; i < count; i++)
        fprintf(stream, format, i + 1, i, i, i);
    fclose(stream);
    return text;
}

TEST(bombs_and_sizes_past_the_limits_are_refused) {
    static const struct {
        const char *start, *format;
        size_t count;
        const char *words;
    } bombs[] = {
        {"a0: &a0 [x]\n", "a%1$zu: &a%1$zu [*a%2$zu, *a%2$zu, *a%2$zu]\n", 60, "aliases written out"},
        {"a0: &a0 {x: 1}\n", "a%1$zu: &a%1$zu {<<: *a%2$zu, k%1$zu: *a%2$zu}\n", 60, "aliases written out"},
        {"a: ", "[", 100000, "nested deeper"},
        {"state_dir: ", "%zu", 5000, "at most 4096 bytes"},
        {"", "%%TAG !t%zu! x\n", 1000, "tags are not used"},
        {"links:\n", "  l%1$zu: {tcp: 'localhost:%1$zu'}\n", 300, "past the limit of 256"},
        {"tags:\n  t0:\n", "  t%zu: {expr: t%zu}\n", 150, "100 steps"},
        {"tags:\n", "  t%zu: {expr: x%zu}\n", 300, "only 200 are listed"},
    };
    for (size_t i = 0; i < COUNT_OF(bombs); i++) {
        AUTO_FREE char *yaml = repeated(bombs[i].start, bombs[i].format, bombs[i].count);
        AUTO_FREE char *mistakes = mistakes_in(yaml);
        assert_contains(mistakes, bombs[i].words);
    }
}

TEST(a_template_cannot_multiply_past_the_limit) {
    AUTO_FREE char *template = repeated("templates:\n t:\n  tags:\n", "   t%zu: {units: x, steady: no}\n", 2000);
    AUTO_FREE char *lines = repeated("lines:\n", " l%zu: {template: t}\n", 1000);
    AUTO_FREE char *yaml = text_format("%s%s", template, lines), *mistakes = mistakes_in(yaml);
    assert_contains(mistakes, "templates written out");
}

static Status load_with_list(const char *csv, Config **config, char **mistakes) {
    scratch_file("tags.csv", csv);
    return config_load(scratch_file("list.yaml", LINK "tag_lists: {file: tags.csv, ignore: Cabinet,\n"
                                                      "  defaults: {type: int16}}\n"),
                       config, mistakes);
}

TEST(a_tag_list_reads_as_a_spreadsheet_saves_it) {
    AUTO(Config) config = NULL;
    AUTO_FREE char *mistakes = NULL;
    if (load_with_list("\xEF\xBB\xBFName; Holding ;Type;Scale;Invalid;valid_high;Cabinet;Comment\r\n"
                       "glue;100,0;FLOAT32;;;200,5;K1;main\r\n"
                       "moisture;8;;0,001;0x8000 -1;;K2;\r\n",
                       &config, &mistakes) != OK)
        fail_msg("%s", mistakes);
    const TagConfig *glue = &config->tags.items[0], *moisture = &config->tags.items[1];
    assert_true(glue->type == TYPE_FLOAT32 && glue->address == 100 && glue->scale == 1);
    assert_true(isinf(glue->valid.low) && glue->valid.high == 200.5);
    assert_true(moisture->type == TYPE_INT16 && moisture->scale == 0.001 && moisture->invalid_count == 2);
}

TEST(a_tag_lists_mistakes_name_its_own_lines) {
    Config *config = NULL;
    AUTO_FREE char *mistakes = NULL;
    assert_int_equal(
        load_with_list("name;holding;scale;ofset;SCALE\na;1;1,234;\nb;012;;\na;3;;\nc;4;1.000;\n", &config, &mistakes),
        REFUSED);
    assert_contains(mistakes, "tags.csv:1: the column 'ofset'");
    assert_contains(mistakes, "tags.csv:1: the column 'SCALE' is repeated");
    assert_contains(mistakes, "tags.csv:2: scale");
    assert_contains(mistakes, "tags.csv:3: holding");
    assert_contains(mistakes, "tags.csv:4: tag 'a' is repeated");
    assert_contains(mistakes, "tags.csv:5: between semicolons, the point in 1.000");
}

RUN_TESTS(CASE(each_mistake_is_named_once_with_its_line), CASE(all_mistakes_come_at_once_in_the_files_order),
          CASE(a_non_breaking_space_is_pointed_at), CASE(bombs_and_sizes_past_the_limits_are_refused),
          CASE(a_template_cannot_multiply_past_the_limit), CASE(a_tag_list_reads_as_a_spreadsheet_saves_it),
          CASE(a_tag_lists_mistakes_name_its_own_lines))
