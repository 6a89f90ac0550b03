#include "daemon/cli/page.h"

#include <stdarg.h>

#include "base/plain_text.h"
#include "base/text.h"

Page page_start(const char *path, const char *title) {
    const Page page = {path ? report_create(title) : NULL};
    if (!path)
        page_text(page, "%s", title);
    return page;
}

Status page_finish(Page page, const char *path, Error *error) {
    AUTO(Report) report = page.report;
    return report ? report_save(report, path, error) : OK;
}

__attribute__((format(printf, 3, 0))) static void write_text(Page page, bool heading, const char *format,
                                                             va_list arguments) {
    AUTO_FREE char *text = text_vformat(format, arguments);
    if (page.report)
        (heading ? report_heading : report_paragraph)(page.report, "%s", text);
    else
        printf("%s%s\n", heading ? "\n" : "", text_make_plain(text));
}

void page_heading(Page page, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_text(page, true, format, arguments);
    va_end(arguments);
}

void page_text(Page page, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_text(page, false, format, arguments);
    va_end(arguments);
}

void page_table(Page page, Columns *table) {
    if (page.report)
        report_table(page.report, table);
    else
        columns_print(table, stdout);
    columns_destroy(table);
}
