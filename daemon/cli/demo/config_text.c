#include "daemon/cli/demo/config_text.h"

#include <math.h>

#include "drivers/sim/plant_server.h"

#define HEAD                                                                                                           \
    "# A simulated plant, whose clock runs 120 times as fast.\n"                                                       \
    "state_dir: state\n"                                                                                               \
    "web: {listen: \"127.0.0.1:%d\"}\n"                                                                                \
    "alerts: {on_delay: 1s, off_delay: 1s}\n"                                                                          \
    "links:\n"                                                                                                         \
    "  simulated_plc: {tcp: \"127.0.0.1:%d\", unit_id: 1, period: 250ms, timeout: 2s}\n"                               \
    "tags:\n"

static const char press_line[] =
    "  core_resin: {expr: 5.07 * core_glue / core_feed, when: core_feed > 2, units: \"%\"}\n"
    "  mat_density: {expr: 132300 * (core_feed + surface_feed) / thickness / line_speed, when: line_speed > 50, units: "
    "kg/m3}\n"
    "  output: {expr: 120 * 0.00756 * thickness * line_speed, units: m3/h}\n"
    "  core_flow: {expr: 120 * 50.7 * core_glue, units: kg/h}\n"
    "  resin_flow: {expr: 120 * 50.7 * (core_glue + surface_glue), units: kg/h}\n"
    "lines:\n"
    "  " DEMO_LINE ":\n"
    "    speed: {tag: line_speed, to_m_per_s: 0.12}\n"
    "    running: run\n"
    "    settle: {start: 2500ms, change: 1s}\n"
    "    stations:\n"
    "      {blender: {at_m: 0, plus: 3s}, former: {at_m: 0}, press: {from_m: 50, to_m: 92}, saw: {at_m: 120}}\n"
    "    product: {tag: recipe, at: former}\n"
    "    order: {tag: order, at: former}\n"
    "    stack: {tag: stack, at: saw}\n"
    "    volume: {tag: output}\n"
    "    resin: {tag: resin_flow, dose: core_resin, dosed_flow: core_flow, price: 0.5}\n"
    "    holds: {ships_after: 4min, next_to_a_test: 15s}\n"
    "    sampled_at: saw\n"
    "    period: 500ms\n"
    "    inputs:\n"
    "      - {tag: core_resin, at: blender, adjust: {range: [6, 10]}}\n"
    "      - {tag: core_current, at: blender}\n"
    "      - {tag: hardener, at: blender}\n"
    "      - {tag: moisture, at: blender}\n"
    "      - {tag: mat_density, at: former}\n"
    "      - {tag: press_temperature, at: press}\n"
    "      - {time_in: press}\n";

static const char belt_template[] =
    "templates:\n"
    "  belt:\n"
    "    running: mode > 0\n"
    "    settle: {start: 5s}\n"
    "    monitors:\n"
    "      power:\n"
    "        {target: {tag: power}, inputs: [drive_speed, load, ambient], period: 500ms, baseline: {learn: 80min}}\n"
    "      gearbox:\n"
    "        target: {tag: gearbox_temperature}\n"
    "        inputs: [{tag: power, average: 20s}, {tag: power, name: slow_power, average: 60s}, ambient]\n"
    "        period: 500ms\n"
    "        baseline: {learn: 80min}\n"
    "      speed:\n"
    "        {target: {tag: speed}, inputs: [drive_speed], period: 500ms, baseline: {learn: 80min}, limits: {low: 1}}\n"
    "    tags:\n";

/* Those without noise are codes, which stand still. */
static void write_tags(FILE *out, const char *indent, const Signal *signals, size_t count) {
    for (const Signal *signal = signals; signal < signals + count; signal++) {
        const char *type = signal->type == TYPE_FLOAT32 ? "float32" : signal->type == TYPE_INT16 ? "int16" : "uint16";
        fprintf(out, "%s%s: {holding: %d, type: %s, scale: %g, ", indent, signal->name, signal->address, type,
                signal->scale);
        if (signal->noise > 0)
            fprintf(out, "units: \"%s\"}\n", signal->units);
        else
            fputs("steady: true}\n", out);
    }
}

static void write_products(FILE *out) {
    fputs("    products:\n", out);
    for (const PressProduct *product = press_products; product < press_products + PRESS_PRODUCT_COUNT; product++)
        fprintf(out, "      %s: {codes: %d}\n", product->name, product->code);
    fputs("    properties:\n", out);
    for (size_t i = 0; i < PROPERTY_COUNT; i++)
        fprintf(out, "      %s: {units: \"%s\"%s}\n", property_tests[i].name, property_tests[i].units,
                i == BOND ? ", alerts: {action: Check the core blender's glue flow and the dryer.}" : "");
    fputs("    specification:\n", out);
    for (const PressProduct *product = press_products; product < press_products + PRESS_PRODUCT_COUNT; product++) {
        fprintf(out, "      %s:\n", product->name);
        for (size_t i = 0; i < PROPERTY_COUNT; i++) {
            const Range limits = product_limits(product, (BoardProperty)i);
            fprintf(out, "        %s:\n", property_tests[i].name);
            if (isfinite(limits.low))
                fprintf(out, "          low: %g\n", limits.low);
            if (isfinite(limits.high))
                fprintf(out, "          high: %g\n", limits.high);
        }
    }
}

char *demo_config_text(int plant_port, int web_port) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = memory_check(open_memstream(&text, &size));
    fprintf(out, HEAD, web_port, plant_port);
    write_tags(out, "  ", press_signals, PRESS_SIGNAL_COUNT);
    fputs(press_line, out);
    write_products(out);
    for (int belt = 0; belt < DEMO_BELTS; belt++)
        fprintf(out, "  cv%02d: {template: belt, unit_id: %d}\n", belt + 1, FIRST_BELT_UNIT + belt);
    fputs(belt_template, out);
    write_tags(out, "      ", conveyor_signals, CONVEYOR_SIGNAL_COUNT);
    fclose(out);
    return text;
}
