#include "config/config.h"

#include "tests/support/testing.h"

#define LINE                                                                                                           \
    "tags: {resin: {}, heat: {}, recipe: {}}\n"                                                                        \
    "lines:\n"                                                                                                         \
    "  press:\n"                                                                                                       \
    "    product: {tag: recipe}\n"                                                                                     \
    "    products: {thin: {codes: [1]}, wet: {codes: [2]}}\n"                                                          \
    "    inputs: [resin, heat]\n"                                                                                      \
    "    lab: {reported_after: 2h, columns: {id: Board}}\n"                                                            \
    "    properties:\n"                                                                                                \
    "      IB: {units: MPa}\n"                                                                                         \
    "      TS: {units: '%', inputs: [resin], lab: {reported_after: 26h, columns: {value: [a, b]}}}\n"                  \
    "      density: {limits: {low: 500}}\n"

/* The mistakes, or NULL. */
static char *load(const char *specification, Config **config) {
    AUTO_FREE char *yaml = text_format("%s    specification: %s\n", LINE, specification);
    char *mistakes = NULL;
    return config_parse("/site/mill.yaml", yaml, strlen(yaml), config, &mistakes) == OK ? NULL : mistakes;
}

static Config *loaded(const char *specification) {
    Config *config = NULL;
    const char *mistakes = load(specification, &config);
    if (mistakes)
        fail_msg("%s", mistakes);
    return config;
}

static const MonitorConfig *monitor(const Config *config, const char *name) {
    return &config->monitors.items[config_find_monitor(config, name)];
}

TEST(a_property_takes_from_its_line_what_it_leaves_out) {
    AUTO(Config) config = loaded("{}");
    const MonitorConfig *bond = monitor(config, "press.IB"), *swelling = monitor(config, "press.TS");
    assert_int_equal(bond->kind, MONITOR_LAB);
    assert_int_equal(bond->inputs.count, 2);
    assert_int_equal(bond->lab.reported_after, 2 * HOUR);
    assert_int_equal(swelling->inputs.count, 1);
    assert_int_equal(swelling->lab.reported_after, 26 * HOUR);
    assert_string_equal(swelling->lab.id_column, "Board");
    assert_int_equal(swelling->lab.value_columns.count, 2);
}

TEST(a_table_reads_alike_inline_and_from_sheets) {
    const char *const tables[] = {
        "{thin: {IB: {low: 0.35}, TS: {}}, wet: {IB: {low: 0.45}, TS: {high: 10}, density: {low: 600, high: 700}}}",
        scratch_file("a.csv", "mm,Product,IB min (N/mm2),max TS,Density_low,Density_high\n"
                              "16,thin,0.35,-,,\n18,wet,0.45,10,600,700\n"),
        scratch_file("b.csv", "Sorte;IB;TS [%];density\nthin;≥ 0,35;–;\nwet;>=0,45;max. 10 %;600 - 700\n")};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        AUTO(Config) config = loaded(tables[i]);
        assert_near(config_limits(monitor(config, "press.IB"), "thin").low, 0.35, 0);
        assert_near(config_limits(monitor(config, "press.IB"), "wet").low, 0.45, 0);
        assert_true(isinf(config_limits(monitor(config, "press.TS"), "thin").high));
        assert_int_equal(monitor(config, "press.TS")->limits.products.count, 2);
        assert_near(config_limits(monitor(config, "press.TS"), "wet").high, 10, 0);
        assert_near(config_limits(monitor(config, "press.density"), "thin").low, 500, 0);
        assert_near(config_limits(monitor(config, "press.density"), "wet").low, 600, 0);
        assert_near(config_limits(monitor(config, "press.density"), "wet").high, 700, 0);
    }
}

TEST(a_limit_that_is_unclear_or_would_be_lost_is_a_mistake) {
    const char *const cases[][2] = {
        {"{thin: {BI: {low: 1}}}", "the line has no property 'BI'"},
        {"{thick: {IB: {low: 1}}}", "the line has no product 'thick'"},
        {"{thin: {IB: {low: 2, high: 1}}}", "must be under the high one"},
        {scratch_file("c.csv", "product,IB,TS max\nthin,0.35,14\n"), "c.csv:2: '0.35' is no clear limit for IB"},
        {scratch_file("d.csv", "product,IB min,TS max\nthin,<0.35,14\n"), "no clear limit"},
        {scratch_file("e.csv", "product,IB min,ST max\nthin,0.35,14\n"), "has no column 'TS'"},
        {scratch_file("f.csv", "product,IB min,TS max\nthin,0.35,14\nthin,0.4,14\n"), "has limits for 'IB' already"},
        {scratch_file("i.csv", "product,IB min (kPa),TS max\nthin,350,14\n"), "write its limits in MPa"},
        {scratch_file("j.csv", "product,IB,TS max\nthin,>= 350 kPa,14\n"), "no clear limit for IB"},
        {scratch_file("h.csv", "product,IB min,TS max\nthin,,14\n"), "'IB min' is empty"},
        {scratch_file("g.csv", "product,IB min,IB low,TS max\nthin,0.35,0.3,14\n"), "another column gives too"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Config *config = NULL;
        AUTO_FREE char *mistakes = load(cases[i][0], &config);
        assert_non_null(mistakes);
        assert_contains(mistakes, cases[i][1]);
    }
}

TEST(a_mistake_names_its_own_sheet_among_those_of_many_lines) {

    enum { LINES = 1000 };
    AUTO_FREE char *yaml = NULL, *mistakes = NULL;
    size_t size;
    FILE *text = open_memstream(&yaml, &size);
    scratch_file("right.csv", "product,IB min\nthin,0.35\n");
    scratch_file("wrong.csv", "product,IB min\nthin,<0.35\n");
    fputs("tags: {resin: , recipe: }\n"
          "templates: {t: {product: {tag: recipe}, inputs: [resin], properties: {IB: }}}\n"
          "lines:\n",
          text);
    for (int i = 1; i <= LINES; i++)
        fprintf(text, "  l%d: {template: t, specification: %s.csv}\n", i, i < LINES ? "right" : "wrong");
    fclose(text);
    Config *config = NULL;
    assert_int_equal(config_parse(scratch_path("many.yaml"), yaml, size, &config, &mistakes), REFUSED);
    assert_contains(mistakes, "wrong.csv:2: '<0.35' is no clear limit");
}

RUN_TESTS(CASE(a_property_takes_from_its_line_what_it_leaves_out), CASE(a_table_reads_alike_inline_and_from_sheets),
          CASE(a_limit_that_is_unclear_or_would_be_lost_is_a_mistake),
          CASE(a_mistake_names_its_own_sheet_among_those_of_many_lines))
