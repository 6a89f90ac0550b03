#include "daemon/cli/report.h"

#include <math.h>
#include <stdarg.h>

#include "base/file.h"
#include "base/text.h"
#include "daemon/cli/chart.h"

struct Report {
    FILE *stream;
    char *text;
    size_t size;
    ARRAY(bool) right_aligned; /* for each column of the open table */
    size_t cells;
};

static const char style[] =
    "body{font:15px/1.45 system-ui,sans-serif;color:#1c2430;background:#fff;max-width:980px;margin:2em auto;padding:0 "
    "1em}"
    "h1{font-size:1.6em}h2{font-size:1.2em;margin-top:1.6em;border-bottom:1px solid #d9dee5}"
    "pre{background:#f4f6f8;padding:1em;font-size:13px;white-space:pre-wrap}"
    ".warning{background:#fff4e0;border-left:4px solid #d9822b;padding:.5em 1em}"
    "table{border-collapse:collapse;margin:1em 0;font-variant-numeric:tabular-nums}"
    "th,td{padding:.2em .8em;text-align:left;border-bottom:1px solid #e6e9ee}.right{text-align:right}"
    "figure{margin:1em 0;break-inside:avoid}figcaption{font-weight:600}"
    ".narrow{display:inline-block;vertical-align:top;width:min(100%,470px);margin-right:12px}"
    "svg{width:100%;height:auto;font-size:12px}svg text{fill:#4a5565}"
    ".legend{font-size:13px;color:#4a5565}.legend span{margin-right:1.2em}"
    ".legend i{display:inline-block;width:14px;height:8px;margin-right:.4em}"
    ".bars{width:100%}.bars td{border:0;padding:.15em .5em .15em 0;overflow-wrap:anywhere}"
    ".bars div{height:14px;background:#1f6fb2;print-color-adjust:exact}.bars .muted div{background:#b8c0cb}";

void html_write_text(FILE *stream, const char *text) {
    for (; text && *text; text++)
        if (strchr("&<>\"'", *text))
            fprintf(stream, "&#%d;", *text);
        else
            fputc(*text, stream);
}

static void write_element(const Report *report, const char *tag, const char *attributes, const char *text) {
    fprintf(report->stream, "<%s%s>", tag, attributes);
    html_write_text(report->stream, text);
    fprintf(report->stream, "</%s>\n", tag);
}

__attribute__((format(printf, 4, 0))) static void
write_formatted(const Report *report, const char *tag, const char *attributes, const char *format, va_list arguments) {
    AUTO_FREE char *text = NULL;
    if (vasprintf(&text, format, arguments) < 0)
        memory_check(NULL);
    write_element(report, tag, attributes, text);
}

/* Whatever is not a cell ends the open table. */
static void end_table(Report *report) {
    if (report->right_aligned.count)
        fputs("</table>\n", report->stream);
    report->right_aligned.count = report->cells = 0;
}

Report *report_create(const char *title) {
    Report *report = NEW(Report, 1);
    report->stream = memory_check(open_memstream(&report->text, &report->size));
    fprintf(report->stream,
            "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
            "<meta name=\"viewport\" content=\"width=device-width\">\n<style>%s</style>\n",
            style);
    write_element(report, "title", "", title);
    write_element(report, "h1", "", title);
    return report;
}

void report_destroy(Report *report) {
    if (!report)
        return;
    fclose(report->stream);
    free(report->text);
    free(report->right_aligned.items);
    free(report);
}

void report_heading(Report *report, const char *format, ...) {
    end_table(report);
    va_list arguments;
    va_start(arguments, format);
    write_formatted(report, "h2", "", format, arguments);
    va_end(arguments);
}

void report_paragraph(Report *report, const char *format, ...) {
    end_table(report);
    va_list arguments;
    va_start(arguments, format);
    write_formatted(report, "p", "", format, arguments);
    va_end(arguments);
}

void report_warning(Report *report, const char *text) {
    end_table(report);
    write_element(report, "p", " class=\"warning\"", text);
}

void report_preformatted(Report *report, const char *text) {
    end_table(report);
    write_element(report, "pre", "", text);
}

static const char *alignment(bool right) {
    return right ? " class=\"right\"" : "";
}

void report_table(Report *report, const char *headings) {
    end_table(report);
    fputs("<table>\n<tr>", report->stream);
    AUTO_FREE char *copy = text_copy(headings);
    for (char *rest = copy, *heading; (heading = strsep(&rest, "|"));) {
        const bool right = heading[0] == '>';
        PUSH(report->right_aligned, right);
        write_element(report, "th", alignment(right), heading + right);
    }
}

void report_cell(Report *report, const char *format, ...) {
    const size_t column = report->cells++ % report->right_aligned.count;
    if (column == 0)
        fputs("<tr>", report->stream);
    va_list arguments;
    va_start(arguments, format);
    write_formatted(report, "td", alignment(report->right_aligned.items[column]), format, arguments);
    va_end(arguments);
}

void report_chart(Report *report, const Chart *chart) {
    end_table(report);
    fputs(chart->square || chart->narrow ? "<figure class=\"narrow\">" : "<figure>", report->stream);
    write_element(report, "figcaption", "", chart->title);
    chart_write(report->stream, chart);
    fputs("</figure>\n", report->stream);
}

void report_bars(Report *report, const char *title, const Bar *bars, size_t count) {
    end_table(report);
    double longest = 0;
    for (size_t i = 0; i < count; i++)
        longest = fmax(longest, bars[i].value);
    fputs("<figure class=\"narrow\">", report->stream);
    write_element(report, "figcaption", "", title);
    fputs("<table class=\"bars\">\n", report->stream);
    for (const Bar *bar = bars; bar < bars + count; bar++) {
        fputs(bar->muted ? "<tr class=\"muted\">" : "<tr>", report->stream);
        write_element(report, "td", "", bar->label);
        fprintf(report->stream, "<td style=\"width:50%%\"><div style=\"width:%.1f%%\"></div></td>",
                bar->value > 0 ? 100 * bar->value / longest : 0);
        write_element(report, "td", alignment(true), number_rounded(bar->value, 3).text);
    }
    fputs("</table></figure>\n", report->stream);
}

Status report_save(Report *report, const char *path, Error *error) {
    end_table(report);
    fputs("</html>\n", report->stream);
    fflush(report->stream);
    return file_write(path, report->text, report->size, error);
}
