#include "daemon/cli/import_log.h"

#include "base/wall_clock.h"
#include "daemon/cli/ask.h"
#include "daemon/cli/columns.h"
#include "daemon/cli/current_store.h"
#include "daemon/store/import.h"

static void print_imports(const json_t *imports) {
    AUTO(Columns) table = columns_create(">ID|MADE AT|BY|FROM|TO|>SAMPLES|>LAB RESULTS|STATE|FILES");
    for (size_t i = 0; i < json_array_size(imports); i++) {
        const json_t *import = json_array_get(imports, i);
        columns_number(table, json_get_number(import, "id"), 15);
        columns_text(table, reply_time_local(import, "time").text);
        columns_text(table, json_get_text(import, "author"));
        columns_text(table, reply_time_local(import, "from").text);
        columns_text(table, reply_time_local(import, "to").text);
        columns_number(table, json_get_number(import, "samples"), 15);
        columns_number(table, json_get_number(import, "lab_results"), 15);
        columns_text(table, json_get_text(import, "undone")     ? "undone"
                            : json_get_flag(import, "finished") ? NULL
                                                                : "cut short");
        columns_text(table, json_get_text(import, "files"));
    }
    columns_print(table, stdout);
}

static Status list(const Invocation *invocation, const Config *config, Error *error) {
    AUTO(Store) store = NULL;
    AUTO(json_t) imports = NULL;
    TRY(store_open(config->state_dir, STORE_READ, &store, error));
    TRY(store_imports(store, &imports, error));
    if (invocation->json)
        json_print(imports, stdout);
    else if (json_array_size(imports))
        print_imports(imports);
    else
        puts("No import is on record.");
    return OK;
}

static Status undo(const Invocation *invocation, const Config *config, Error *error) {
    AUTO(Store) store = NULL;
    AUTO(json_t) report = json_object();
    UndoCounts counts = {0};
    bool runs;
    TRY(request_set_id(report, option_text(invocation, "undo"), error));
    TRY(open_existing_store(config, &store, error));
    TRY(store_import_undo(store, json_get_integer(report, "id", 0), wall_clock_now(), command_author(), &counts,
                          error));
    TRY(refresh_service(config, &runs, error));
    json_object_update_new(
        report, json_pack("{sI sI}", "samples", (json_int_t)counts.samples, "lab_results", (json_int_t)counts.results));
    if (invocation->json)
        json_print(report, stdout);
    else
        printf("Took back %zu samples and %zu lab results. Models that learnt from them are trained again.\n",
               counts.samples, counts.results);
    return OK;
}

Status import_log_run(const Invocation *invocation, Error *error) {
    AUTO(Config) config = NULL;
    const bool undoes = option_given(invocation, "undo");
    if (invocation->operands.count || option_given(invocation, "lab") || option_given(invocation, "dry-run") ||
        (undoes && option_given(invocation, "list")))
        return refuse(error, "--list and --undo cannot be combined with each other, with files or with --dry-run");
    TRY(invocation_essentials(invocation, &config, error));
    return (undoes ? undo : list)(invocation, config, error);
}
