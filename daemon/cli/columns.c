#include "daemon/cli/columns.h"

#include <math.h>
#include <stdarg.h>

#include "base/plain_text.h"
#include "base/text.h"
#include "daemon/cli/chart.h"

typedef struct {
    size_t width;
    bool right, used;
} Layout;

struct Columns {
    ARRAY(Layout) layouts;
    ARRAY(char *) cells; /* the headings first */
};

static size_t letters(const char *text) {
    size_t count = 0;
    for (; *text; text++)
        count += (*text & 0xC0) != 0x80;
    return count;
}

Columns *columns_create(const char *headings) {
    Columns *columns = NEW(Columns, 1);
    AUTO_FREE char *copy = text_copy(headings);
    for (char *rest = copy, *heading; (heading = strsep(&rest, "|"));) {
        const bool right = heading[0] == '>';
        PUSH(columns->layouts, (Layout){.width = letters(heading + right), .right = right});
        PUSH(columns->cells, text_copy(heading + right));
    }
    return columns;
}

void columns_destroy(Columns *columns) {
    if (!columns)
        return;
    for (size_t i = 0; i < columns->cells.count; i++)
        free(columns->cells.items[i]);
    free(columns->cells.items);
    free(columns->layouts.items);
    free(columns);
}

void columns_text(Columns *columns, const char *text) {
    char *cell = text_make_plain(text_copy(text ? text : ""));
    Layout *layout = &columns->layouts.items[columns->cells.count % columns->layouts.count];
    layout->width = MAX(layout->width, letters(cell));
    layout->used |= cell[0] != '\0';
    PUSH(columns->cells, cell);
}

void columns_number(Columns *columns, double number, int digits) {
    columns_text(columns, isnan(number) ? NULL : number_rounded(number, digits).text);
}

void columns_format(Columns *columns, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = text_vformat(format, arguments);
    va_end(arguments);
    columns_text(columns, text);
}

void columns_range(Columns *columns, const json_t *range, int digits) {
    const double low = json_get_number(range, "low"), high = json_get_number(range, "high");
    if (!isnan(low) && !isnan(high))
        columns_format(columns, "%s to %s", number_rounded(low, digits).text, number_rounded(high, digits).text);
    else if (!isnan(low) || !isnan(high))
        columns_format(columns, "%s %s", isnan(low) ? "max" : "min", number_rounded(fmax(low, high), digits).text);
    else
        columns_text(columns, NULL);
}

void columns_list(Columns *columns, const json_t *texts, const char *separator) {
    AUTO_FREE char *text = json_join(texts, separator);
    columns_text(columns, text);
}

static void print_row(const Columns *columns, char *const *cells, FILE *stream) {
    size_t owed = 0; /* spaces are printed only before text, so that no line ends in them */
    for (size_t i = 0; i < columns->layouts.count; i++) {
        const Layout *layout = &columns->layouts.items[i];
        if (!layout->used)
            continue;
        const size_t room = layout->width - letters(cells[i]);
        owed += layout->right ? room : 0;
        if (cells[i][0]) {
            fprintf(stream, "%*s%s", (int)owed, "", cells[i]);
            owed = 0;
        }
        owed += (layout->right ? 0 : room) + 2;
    }
    fputc('\n', stream);
}

void columns_print(const Columns *columns, FILE *stream) {
    const size_t count = columns->layouts.count;
    for (size_t first = 0; columns->cells.count > count && first + count <= columns->cells.count; first += count)
        print_row(columns, columns->cells.items + first, stream);
}

void columns_write_html(const Columns *columns, FILE *stream) {
    const size_t count = columns->layouts.count;
    fputs("<table class=\"rows\">\n", stream);
    for (size_t i = 0; i < columns->cells.count; i++) {
        const Layout *layout = &columns->layouts.items[i % count];
        const char *element = i < count ? "th" : "td";
        fputs(i % count ? "" : "<tr>", stream);
        if (layout->used) {
            fprintf(stream, "<%s%s>", element, layout->right ? " class=\"right\"" : "");
            html_write_text(stream, columns->cells.items[i]);
            fprintf(stream, "</%s>", element);
        }
        fputs((i + 1) % count ? "" : "</tr>\n", stream);
    }
    fputs("</table>\n", stream);
}
