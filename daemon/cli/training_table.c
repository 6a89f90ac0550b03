#include "daemon/cli/training_table.h"

#include <math.h>

#include "daemon/cli/table_options.h"
#include "drivers/table/table.h"

typedef enum { ROLE_OPEN, ROLE_TARGET, ROLE_IGNORED, ROLE_PINNED } Role;

typedef struct {
    const Table *table;
    const TableOptions *options;
    Role *roles;              /* for each column */
    size_t *inputs, *targets; /* columns */
    size_t input_count, target_count;
} Selection;

static Status assign_role(const Invocation *invocation, const char *option, Role role, Selection *selection,
                          Error *error) {
    const Table *table = selection->table;
    const char *name = NULL;
    for (size_t i = 0, column = 0; (name = option_repeat(invocation, option, i)); i++) {
        TRY(table_require(table, name, &column, error));
        const Column *found = &table->columns[column];
        if (selection->roles[column] != ROLE_OPEN && selection->roles[column] != role)
            return refuse(error, "'%s' can be only one of --target, --ignore and --pin", name);
        if (role != ROLE_IGNORED && (found->kind == COLUMN_TEXT || found->missing == table->row_count))
            return refuse(error, "%s: --%s needs a column of numbers, and '%s' is none", table->path, option, name);
        if (role == ROLE_TARGET && selection->roles[column] == ROLE_OPEN)
            selection->targets[selection->target_count++] = column;
        selection->roles[column] = role;
    }
    return OK;
}

static Status select_columns(const Invocation *invocation, Selection *selection, Error *error) {
    const Table *table = selection->table;
    if (table->row_count == 0)
        return refuse(error, "%s: too few rows to train on: there are none below the header", table->path);
    TRY(assign_role(invocation, "target", ROLE_TARGET, selection, error));
    TRY(assign_role(invocation, "ignore", ROLE_IGNORED, selection, error));
    TRY(assign_role(invocation, "pin", ROLE_PINNED, selection, error));
    for (size_t column = 0; column < table->column_count; column++) {
        const Column *found = &table->columns[column];
        const Role role = selection->roles[column];
        if (role == ROLE_PINNED || (role == ROLE_OPEN && found->kind == COLUMN_NUMBER))
            selection->inputs[selection->input_count++] = column;
        else if (role == ROLE_OPEN && found->kind == COLUMN_TEXT)
            table_note(selection->options, "%s: '%s' holds text, so it is no input", table->path, found->name);
    }
    if (selection->input_count == 0)
        return refuse(error, "%s: no other column holds numbers, so there is no input", table->path);
    return OK;
}

static const Column *first_gap(const Table *table, const size_t *columns, size_t count, size_t row) {
    for (size_t k = 0; k < count; k++)
        if (isnan(table->columns[columns[k]].values[row]))
            return &table->columns[columns[k]];
    return NULL;
}

static Status complete_rows(const Selection *selection, bool skip, size_t *rows, size_t *count, Error *error) {
    const Table *table = selection->table;
    const Column *worst = NULL;
    for (size_t row = 0; row < table->row_count; row++) {
        const Column *gap = first_gap(table, selection->targets, selection->target_count, row);
        gap = gap ? gap : first_gap(table, selection->inputs, selection->input_count, row);
        if (!gap)
            rows[(*count)++] = row;
        else if (!skip)
            return refuse(error,
                          "%s:%zu: '%s' has no number here (%zu of %zu rows have none): --skip-incomplete leaves such "
                          "rows out, and --ignore a column",
                          table->path, table->lines[row], gap->name, gap->missing, table->row_count);
        else if (!worst || gap->missing > worst->missing)
            worst = gap;
    }
    if (worst)
        table_note(selection->options, "%s: left out %zu of %zu rows as incomplete; '%s' has no number in %zu",
                   table->path, table->row_count - *count, table->row_count, worst->name, worst->missing);
    return OK;
}

static void copy_columns(const Table *table, const size_t *columns, size_t width, const size_t *rows, size_t count,
                         char **names, double *matrix) {
    for (size_t k = 0; k < width; k++) {
        const Column *column = &table->columns[columns[k]];
        free(names[k]);
        names[k] = text_copy(column->name);
        for (size_t i = 0; i < count; i++)
            matrix[i * width + k] = column->values[rows[table->newest_first ? count - 1 - i : i]];
    }
}

Status read_training_table(const Invocation *invocation, Dataset **rows, bool **pinned, Error *error) {
    TableOptions options;
    AUTO(Table) table = NULL;
    TRY(invocation_table_options(invocation, &options, error));
    TRY(table_read(invocation->operands.items[0], &options, &table, error));
    AUTO_FREE Role *roles = NEW(Role, table->column_count);
    AUTO_FREE size_t *inputs = NEW(size_t, table->column_count), *targets = NEW(size_t, table->column_count);
    Selection selection = {table, &options, roles, inputs, targets, 0, 0};
    TRY(select_columns(invocation, &selection, error));

    AUTO_FREE size_t *kept = NEW(size_t, table->row_count);
    size_t count = 0;
    TRY(complete_rows(&selection, option_given(invocation, "skip-incomplete"), kept, &count, error));
    Dataset *read = *rows = dataset_create(count, selection.input_count, NULL, selection.target_count, NULL);
    copy_columns(table, inputs, read->inputs, kept, count, read->input_names, read->x);
    copy_columns(table, targets, read->outputs, kept, count, read->output_names, read->y);
    *pinned = NEW(bool, read->inputs);
    for (size_t k = 0; k < read->inputs; k++)
        (*pinned)[k] = roles[inputs[k]] == ROLE_PINNED;
    return OK;
}
