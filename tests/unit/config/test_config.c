#include "base/wall_clock.h"
#include "config/config.h"
#include "config/expression.h"
#include "tests/support/configs.h"

#include "tests/support/testing.h"

#define LINK "links:\n  plc: {tcp: 127.0.0.1:1502, unit_id: 1}\n"

static const TagConfig *tag_named(const Config *config, const char *name) {
    const size_t tag = config_find_tag(config, name);
    assert_true(tag != NONE);
    return &config->tags.items[tag];
}

TEST(an_empty_file_gives_the_defaults) {
    AUTO(Config) config = config_from_text("# nothing\nlinks:\ntags:\n");
    assert_string_equal(config->state_dir, "/var/lib/millwatch");
    assert_int_equal(config->alerts.on_delay, 30 * SECOND);
    assert_int_equal(config->store.max_raw_bytes, 2000000000);
    assert_string_equal(config->web.listen.host, "127.0.0.1");
    assert_null(config->mqtt.broker.host);
    assert_int_equal(config_find_tag(config, "any"), NONE);
}

TEST(the_simple_form) {
    AUTO(Config)
    config = config_from_text(
        "\xEF\xBB\xBFstate_dir: state\r\n"
        "links:\r\n"
        "  plc: {tcp: \"[::1]:1502\", period: 1s, timeout: 500ms, order: DCBA}\r\n"
        "  bus: {serial: {device: /dev/ttyUSB0, baud: 19200, parity: even}, period: 10s}\n"
        "tags:\n"
        "  resin: {expr: \"84.5 * glue / chips\", when: \"chips > 20\"}\n"
        "  glue: {link: plc, unit_id: 1, holding: 100, type: float32, order: CDAB, units: L/min, valid: [0, 200]}\n"
        "  moisture: {link: bus, unit_id: 3, input: 8, type: int16, scale: 0.1, invalid: [0x8000, -1]}\n"
        "  chips: {link: plc, unit_id: 1, modicon: 40017, history: DB10_ChipFlow}\n"
        "monitors:\n"
        "  bond:\n"
        "    target: lab\n"
        "    inputs: [moisture, {tag: resin, delay: 4min, average: 30s}]\n"
        "    models: [ib-svr.json]\n"
        "    limits: {low: 0.35}\n"
        "    alerts: {on_delay: 1s}\n"
        "alerts: {on_delay: 10s, off_delay: 5min}\n");
    assert_string_equal(config->state_dir, "/etc/state");
    assert_string_equal(config->links.items[0].endpoint.host, "::1");
    assert_int_equal(config_find_tag(config, "resin"), 2);
    assert_int_equal(tag_named(config, "glue")->width, 2);
    assert_int_equal(tag_named(config, "glue")->order, ORDER_CDAB);
    assert_int_equal(tag_named(config, "chips")->order, ORDER_DCBA);
    assert_int_equal(tag_named(config, "chips")->address, 16);
    assert_int_equal(tag_named(config, "moisture")->invalid[1], 0xFFFF);
    const MonitorConfig *bond = &config->monitors.items[0];
    assert_int_equal(bond->period, 10 * SECOND);
    assert_int_equal(bond->inputs.items[1].delay, 4 * MINUTE);
    assert_string_equal(bond->model_files.items[0], "/etc/ib-svr.json");
    assert_true(bond->limits.all.low == 0.35 && isinf(bond->limits.all.high));
    assert_int_equal(bond->alerts.on_delay, SECOND);
    assert_true(bond->alerts.delays_given);
    assert_int_equal(bond->alerts.off_delay, 5 * MINUTE);
}

TEST(a_line_with_stations_and_products) {
    AUTO(Config)
    config = config_from_text(
        "tags: {speed: , run: , recipe: , glue: , resin: {expr: 2 * glue}, platen: }\n"
        "lines:\n"
        "  press1:\n"
        "    speed: {tag: speed, to_m_per_s: 0.001}\n"
        "    running: run && speed > 50\n"
        "    stations: {blender: {at_m: 0, plus: 6min}, press: {from_m: 50, to_m: 92}, saw: {at_m: 120}}\n"
        "    product: {tag: recipe, at: press}\n"
        "    products: {P2-18: {codes: [104, 9104]}, P2-22: }\n"
        "monitors:\n"
        "  bond:\n"
        "    line: press1\n"
        "    target: lab\n"
        "    sampled_at: saw\n"
        "    inputs: [{tag: resin, at: blender, adjust: {range: [6, 10], effect: up}}, {time_in: press}]\n"
        "    limits: {high: 2, products: {P2-18: {low: 0.35}}}\n"
        "    lab: {columns: {time: [Date, Cut], value: IB, id: Sample}, only: {Test: no}, reported_after: 4h}\n");
    const LineConfig *line = &config->lines.items[0];
    const MonitorConfig *bond = &config->monitors.items[0];
    assert_true(line->stations.items[2].from_m == 120 && line->stations.items[2].to_m == 120);
    assert_true(line->products.items[0].codes.items[1] == 9104);
    assert_true(line->products.items[1].codes.items[0] == text_code("P2-22"));
    assert_int_equal(tag_named(config, "glue")->line, 0);
    assert_int_equal(tag_named(config, "platen")->line, NONE);
    assert_string_equal(bond->inputs.items[1].name, "time_in_press");
    assert_true(bond->inputs.items[0].adjust.allowed && !bond->inputs.items[1].adjust.allowed);
    assert_true(config_limits(bond, "P2-18").low == 0.35 && config_limits(bond, "P2-18").high == 2);
    assert_true(isinf(config_limits(bond, NULL).low) && isinf(config_limits(bond, "").low));
    assert_string_equal(bond->lab.only.items[0].value, "no");
}

TEST(templates_resolve_names_in_the_line_first) {
    AUTO(Config)
    config = config_from_text(LINK "tags: {ambient: {holding: 0}, speed: {holding: 1}}\n"
                                   "lines:\n"
                                   "  cv01: {template: belt, unit_id: 7}\n"
                                   "  cv02: {template: belt, address_offset: 20, tags: {ambient: {input: 5}}}\n"
                                   "templates:\n"
                                   "  belt:\n"
                                   "    tags: {speed: {holding: 100}, power: {holding: 113, units: kW}}\n"
                                   "    running: speed > 0.2\n"
                                   "    monitors: {power: {target: {tag: power}, inputs: [speed, ambient]}}\n");
    assert_int_equal(tag_named(config, "cv01.power")->unit_id, 7);
    assert_int_equal(tag_named(config, "cv02.power")->address, 133);
    assert_int_equal(config->lines.items[1].running.tags.items[0], config_find_tag(config, "cv02.speed"));
    const MonitorConfig *first = &config->monitors.items[config_find_monitor(config, "cv01.power")];
    const MonitorConfig *second = &config->monitors.items[config_find_monitor(config, "cv02.power")];
    assert_int_equal(first->inputs.items[1].tag, config_find_tag(config, "ambient"));
    assert_int_equal(second->inputs.items[1].tag, config_find_tag(config, "cv02.ambient"));
    assert_string_equal(second->units, "kW");
    assert_false(second->alerts.delays_given);
    assert_int_equal(second->line, config_find_line(config, "cv02"));
}

TEST(own_keys_beat_merged_ones_and_earlier_merges_beat_later) {
    AUTO(Config)
    config = config_from_text(LINK "anchors: [&float {type: float32, scale: 2}, &wide {type: int64, offset: 3}]\n"
                                   "tags: {a: {<<: [*float, *wide], holding: 0, scale: 5, invalid: -9999}}\n");
    const TagConfig *tag = tag_named(config, "a");
    assert_true(tag->type == TYPE_FLOAT32 && tag->scale == 5 && tag->offset == 3);
    assert_int_equal(tag->invalid[0], 0xC61C3C00);
}

TEST(modicon_numbers_name_a_table_and_count_from_one) {
    AUTO(Config) config =
        config_from_text(LINK "tags: {a: {modicon: 00017}, b: {modicon: 10001}, c: {modicon: 365536}}\n");
    assert_true(tag_named(config, "a")->source == SOURCE_COIL && tag_named(config, "a")->address == 16);
    assert_true(tag_named(config, "b")->source == SOURCE_DISCRETE && tag_named(config, "b")->address == 0);
    assert_true(tag_named(config, "c")->source == SOURCE_INPUT && tag_named(config, "c")->address == 65535);
}

TEST(a_rate_knows_where_its_counter_wraps) {
    AUTO(Config) config =
        config_from_text(LINK "tags: {flow: {rate: {of: total, per: 1h}}, total: {holding: 0, scale: 0.5}}\n");
    assert_int_equal(tag_named(config, "flow")->derivation->rate.counter, 0);
    assert_true(tag_named(config, "flow")->derivation->rate.wraps_at == 32768);
}

TEST(times_are_in_the_configs_zone_and_the_processes_stays) {
    assert_ok(zone_use("UTC", &error));
    AUTO(Config)
    config = config_from_text("timezone: Asia/Tokyo\ntags: {a: }\nmonitors:\n"
                              "  m: {target: {tag: a}, baseline: {from: 2026-01-02, to: 2026-02-01}}\n");
    assert_string_equal(time_iso(config->monitors.items[0].baseline.from).text, "2026-01-01T15:00:00Z");
    assert_int_equal(zone_offset(0), 0);
}

static double value_of(const char *formula, double a, double iron) {
    AUTO_FREE char *yaml = text_format("tags: {a: , '%% Iron': {period: 1d}, x: {expr: '%s'}}", formula);
    AUTO(Config) config = config_from_text(yaml);
    AUTO(Expression) expression = expression_create(&tag_named(config, "x")->derivation->expression);
    return expression_evaluate(expression, (double[]){a, iron});
}

TEST(formulas_evaluate) {
    assert_near(value_of("1e2 * a / `% Iron` - .5", 3, 4), 74.5, 1e-12);
    assert_near(value_of("max (a, 1, -a) + sqrt(`% Iron`)", -3, 4), 5, 1e-12);
    assert_near(value_of("!a && `% Iron` != 3 ? 7 : 8", 0, 4), 7, 0);
    assert_near(value_of("a && `% Iron`", 0.5, 0.25), 1, 0);
    assert_near(value_of("-a^2", 3, 0), -9, 0);
    assert_true(isnan(value_of("a > 1 || `% Iron` > 1", 5, NAN)));
}

TEST(the_essentials_survive_other_mistakes) {
    const char *path = scratch_file("broken.yaml", "tags: {a: [}\r\nstate_dir: /srv/mill # here\r\ntimezone: UTC\r\n");
    AUTO(Config) config = NULL;
    assert_ok(config_load_essentials(path, &config, &error));
    assert_string_equal(config->state_dir, "/srv/mill");
    assert_string_equal(config->timezone, "UTC");
    AUTO(Config) zoneless = NULL;
    assert_ok(config_load_essentials(scratch_file("zone.yaml", "timezone: Mars\n"), &zoneless, &error));
    assert_string_equal(zoneless->timezone, "Mars");
    path = scratch_file("worse.yaml", "state_dir: \"/srv\n");
    assert_error(config_load_essentials(path, &config, &error), REFUSED, "state_dir");
}

RUN_TESTS(CASE(an_empty_file_gives_the_defaults), CASE(the_simple_form), CASE(a_line_with_stations_and_products),
          CASE(templates_resolve_names_in_the_line_first),
          CASE(own_keys_beat_merged_ones_and_earlier_merges_beat_later),
          CASE(modicon_numbers_name_a_table_and_count_from_one), CASE(a_rate_knows_where_its_counter_wraps),
          CASE(times_are_in_the_configs_zone_and_the_processes_stays), CASE(formulas_evaluate),
          CASE(the_essentials_survive_other_mistakes))
