#include "daemon/cli/columns.h"
#include "daemon/cli/command.h"
#include "daemon/cli/sibling.h"
#include "daemon/publish/hmi_map.h"
#include "drivers/modbus/point.h"

static void print_map(const Config *config, const json_t *map) {
    AUTO(Columns) columns = columns_create(">Wire address|>Modicon|Type|>Registers|Monitor|Value");
    size_t index;
    json_t *field;
    json_array_foreach (map, index, field) {
        const int address = (int)json_get_integer(field, "address", 0);
        columns_format(columns, "%d", address);
        columns_format(columns, "%d", 400001 + address);
        columns_text(columns, json_get_text(field, "type"));
        columns_format(columns, "%.0f", json_get_number(field, "registers"));
        columns_text(columns, json_get_text(field, "monitor"));
        columns_text(columns, json_get_text(field, "name"));
    }
    columns_print(columns, stdout);
    printf("\nRead them as holding or input registers, with any unit id. Floats are in the order %s.\n",
           order_name(config->hmi.order));
}

static Status run_publish(const Invocation *invocation, Error *error) {
    if (!option_given(invocation, "map"))
        return sibling_become((const char *[]){"millwatch-publish", invocation->config_path, NULL}, error);
    AUTO(Config) config = NULL;
    TRY(invocation_config(invocation, &config, error));
    AUTO(json_t) slots = NULL;
    TRY(slots_load(config, false, &slots, error));
    AUTO(json_t) map = hmi_map_list(config, slots);
    if (invocation->json)
        json_print(map, stdout);
    else
        print_map(config, map);
    return OK;
}

const Command command_publish = {
    .name = "publish",
    .summary = "Pass estimates and alerts on to an MQTT broker, and serve them to an HMI over Modbus TCP",
    .usage = "[--map]",
    .description = "Sends estimates, alerts and holds to an MQTT broker, and serves them to an HMI over Modbus TCP,\n"
                   "as the config's mqtt and hmi sections say. It runs beside the service until it is stopped.",
    .options = (const Option[]){{"map", NULL, "only list the HMI's registers"}, {0}},
    .run = run_publish,
};
