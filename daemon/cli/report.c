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
};

static const char style[] =
    "body{font:15px/1.45 system-ui,sans-serif;color:#1c2430;background:#fff;max-width:980px;margin:2em auto;padding:0 "
    "1em}"
    "h1{font-size:1.6em}h2{font-size:1.2em;margin-top:1.6em;border-bottom:1px solid #d9dee5}"
    "pre{background:#f4f6f8;padding:1em;font-size:13px;white-space:pre-wrap}"
    ".warning{background:#fff4e0;border-left:4px solid #d9822b;padding:.5em 1em}"
    "table{border-collapse:collapse;margin:1em 0;font-variant-numeric:tabular-nums}"
    ".rows{font-size:13px}.rows tr{break-inside:avoid}.rows th{text-align:left;font-size:11px;vertical-align:bottom}"
    ".rows td,.rows th{padding:.2em .9em .2em 0;border-bottom:1px solid #d9dee5}"
    "@media print,(max-width:900px){.rows{font-size:10px}.rows th{font-size:8px}}"
    ".right,.rows .right{text-align:right;white-space:nowrap}h2{break-after:avoid}"
    "figure{margin:1em 0;break-inside:avoid}figcaption{font-weight:600}"
    ".narrow{display:inline-block;vertical-align:top;width:min(100%,470px);margin-right:12px}"
    "svg{width:100%;height:auto;font-size:12px}svg text{fill:#4a5565}"
    ".legend{font-size:13px;color:#4a5565}.legend span{margin-right:1.2em}"
    ".legend i{display:inline-block;width:14px;height:8px;margin-right:.4em}"
    ".bars{width:100%}.bars td{padding:.15em .5em .15em 0;overflow-wrap:anywhere}"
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

__attribute__((format(printf, 3, 0))) static void write_formatted(const Report *report, const char *tag,
                                                                  const char *format, va_list arguments) {
    AUTO_FREE char *text = text_vformat(format, arguments);
    write_element(report, tag, "", text);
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
    free(report);
}

void report_heading(Report *report, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_formatted(report, "h2", format, arguments);
    va_end(arguments);
}

void report_paragraph(Report *report, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_formatted(report, "p", format, arguments);
    va_end(arguments);
}

void report_warning(Report *report, const char *text) {
    write_element(report, "p", " class=\"warning\"", text);
}

void report_preformatted(Report *report, const char *text) {
    write_element(report, "pre", "", text);
}

void report_printed(Report *report, void (*print)(const json_t *, FILE *), const json_t *subject) {
    AUTO_FREE char *text = NULL;
    size_t size;
    FILE *stream = memory_check(open_memstream(&text, &size));
    print(subject, stream);
    fclose(stream);
    report_preformatted(report, text);
}

void report_table(Report *report, const Columns *columns) {
    columns_write_html(columns, report->stream);
}

void report_chart(Report *report, const Chart *chart) {
    fputs(chart->square || chart->narrow ? "<figure class=\"narrow\">" : "<figure>", report->stream);
    write_element(report, "figcaption", "", chart->title);
    chart_write(report->stream, chart);
    fputs("</figure>\n", report->stream);
}

void report_bars(Report *report, const char *title, const Bar *bars, size_t count) {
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
        write_element(report, "td", " class=\"right\"", number_rounded(bar->value, 3).text);
    }
    fputs("</table></figure>\n", report->stream);
}

Status report_save(Report *report, const char *path, Error *error) {
    fputs("</html>\n", report->stream);
    fflush(report->stream);
    return file_write(path, report->text, report->size, error);
}
