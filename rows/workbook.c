#include "rows/workbook.h"

#include "base/json.h"
#include "rows/names.h"

enum { MAX_SHEETS = 1000, MAX_FORMATS = 1 << 17, MAX_STRING_BYTES = 64 << 20 };

typedef struct {
    char *name, *part;
    bool hidden;
} Sheet;

typedef struct {
    Workbook book;
    json_t *parts;        /* by the id of a relationship, and by the last word of its type */
    json_t *format_codes; /* by id */
    ARRAY(Sheet) sheets;
    bool in_cell_formats, in_phonetics;
} Contents;

static void contents_release(Contents *contents) {
    for (size_t i = 0; i < contents->sheets.count; i++) {
        free(contents->sheets.items[i].name);
        free(contents->sheets.items[i].part);
    }
    free(contents->sheets.items);
    free(contents->book.formats.items);
    free(contents->book.strings.items);
    free(contents->book.string_starts.items);
    json_decref(contents->parts);
    json_decref(contents->format_codes);
}

static const char *part_of(const Contents *contents, const char *key) {
    return json_string_value(json_object_get(contents->parts, key));
}

static Status start_relationship(void *context, const char *name, const char **attributes, Error *error) {
    Contents *contents = context;
    const char *target = xml_attribute(attributes, "Target"), *type = strrchr(xml_attribute(attributes, "Type"), '/');
    if (!text_equal(name, "Relationship") || !type)
        return OK;
    if (json_object_size(contents->parts) > 4 * MAX_SHEETS || strlen(target) > 1000)
        return refuse(error, "more than the limit of %d sheets", MAX_SHEETS);
    AUTO_FREE char *part = target[0] == '/' ? text_copy(target + 1) : text_format("xl/%s", target);
    json_object_set_new(contents->parts, type, json_string(part));
    if (!text_equal(type, "/chartsheet"))
        json_object_set_new(contents->parts, xml_attribute(attributes, "Id"), json_string(part));
    return OK;
}

static Status start_in_workbook(void *context, const char *name, const char **attributes, Error *error) {
    Contents *contents = context;
    if (text_equal(name, "workbookPr"))
        contents->book.from_1904 |= is_one_of(xml_attribute(attributes, "date1904"), "1|true");
    if (text_equal(name, "calcPr"))
        contents->book.never_calculated = is_one_of(xml_attribute(attributes, "fullCalcOnLoad"), "1|true");
    const char *part = text_equal(name, "sheet") ? part_of(contents, xml_attribute(attributes, "id")) : NULL;
    if (part)
        PUSH(contents->sheets, (Sheet){text_format("%.200s", xml_attribute(attributes, "name")), text_copy(part),
                                       is_one_of(xml_attribute(attributes, "state"), "hidden|veryhidden")});
    return contents->sheets.count > MAX_SHEETS ? refuse(error, "more than the limit of %d sheets", MAX_SHEETS) : OK;
}

static Status start_in_styles(void *context, const char *name, const char **attributes, Error *error) {
    Contents *contents = context;
    const ShortText id = number_text((double)strtoul(xml_attribute(attributes, "numFmtId"), NULL, 10));
    if (text_equal(name, "numFmt")) {
        const char *code = xml_attribute(attributes, "formatCode");
        json_object_set_new(contents->format_codes, id.text, json_stringn_nocheck(code, strnlen(code, 255)));
    }
    contents->in_cell_formats |= text_equal(name, "cellXfs");
    if (contents->in_cell_formats && text_equal(name, "xf")) {
        const char *code = json_string_value(json_object_get(contents->format_codes, id.text));
        PUSH(contents->book.formats, code ? cell_format_parse(code) : cell_format_built_in(strtoul(id.text, NULL, 10)));
    }
    if (contents->book.formats.count + json_object_size(contents->format_codes) > MAX_FORMATS)
        return refuse(error, "more than the limit of %d cell formats", MAX_FORMATS);
    return OK;
}

void letters_append(Letters *letters, const char *text) {
    for (; *text; text++) {
        const bool escaped = *text == '_' && strncmp(text, "_x000", 5) == 0 && text[5] && text[6] == '_';
        PUSH(*letters, escaped || (unsigned char)*text < ' ' ? ' ' : *text);
        text += escaped ? 6 : 0;
    }
}

static Status start_in_strings(void *context, const char *name, const char **attributes, Error *error) {
    (void)attributes, (void)error;
    Contents *contents = context;
    contents->in_phonetics |= text_equal(name, "rPh");
    if (text_equal(name, "si"))
        PUSH(contents->book.string_starts, (uint32_t)contents->book.strings.count);
    return OK;
}

static Status end_in_strings(void *context, const char *name, const char *text, Error *error) {
    Contents *contents = context;
    contents->in_phonetics &= !text_equal(name, "rPh");
    if (text_equal(name, "t") && !contents->in_phonetics)
        letters_append(&contents->book.strings, text);
    if (text_equal(name, "si"))
        PUSH(contents->book.strings, '\0');
    if (contents->book.strings.count + sizeof(uint32_t) * contents->book.string_starts.count > MAX_STRING_BYTES)
        return refuse(error, "its texts take more than the limit of %d MB: save it as CSV", MAX_STRING_BYTES >> 20);
    return OK;
}

static Status read_contents(Contents *contents, Error *error) {
    const Archive *archive = contents->book.archive;
    TRY(xml_part_read(archive, "xl/_rels/workbook.xml.rels", (XmlHandler){start_relationship, .context = contents},
                      error));
    TRY(xml_part_read(archive, "xl/workbook.xml", (XmlHandler){start_in_workbook, .context = contents}, error));
    const char *styles = part_of(contents, "/styles"), *strings = part_of(contents, "/sharedStrings");
    if (styles)
        TRY(xml_part_read(archive, styles, (XmlHandler){start_in_styles, .context = contents}, error));
    if (strings)
        TRY(xml_part_read(archive, strings, (XmlHandler){start_in_strings, end_in_strings, contents, NULL}, error));
    return OK;
}

static Status refuse_choice(const Contents *contents, const char *cause, Error *error) {
    char list[500] = "";
    for (size_t i = 0, used = 0; i < contents->sheets.count && used < sizeof list - 70; i++)
        used +=
            (size_t)snprintf(list + used, sizeof list - used, "%s%.60s", i ? ", " : "", contents->sheets.items[i].name);
    return refuse(error, "%s: name one with --sheet NAME, or write the file as FILE.xlsx#NAME. The sheets are %s",
                  cause, list);
}

static Status find_sheet(const Contents *contents, const char *name, const Sheet **sheet, Error *error) {
    for (size_t i = 0; i < contents->sheets.count; i++)
        if (column_names_match(name, contents->sheets.items[i].name)) {
            *sheet = &contents->sheets.items[i];
            return OK;
        }
    AUTO_FREE char *cause = text_format("no sheet is called '%.80s'", name);
    return refuse_choice(contents, cause, error);
}

/* A sheet with a table is chosen over a cover, notes or an empty one. */
static Status choose_sheet(const Contents *contents, const char *path, const TableOptions *options,
                           const Sheet **chosen, Error *error) {
    size_t counts[SHEET_TABLE + 1] = {0};
    SheetContent best = SHEET_EMPTY;
    for (size_t i = 0; i < contents->sheets.count && counts[SHEET_TABLE] < 2; i++) {
        const Sheet *sheet = &contents->sheets.items[i];
        SheetContent content = SHEET_EMPTY;
        if (!sheet->hidden)
            TRY(sheet_examine(&contents->book, sheet->part, &content, error));
        counts[content]++;
        *chosen = content > best ? sheet : *chosen;
        best = MAX(best, content);
    }
    if (!*chosen)
        return refuse(error, "the workbook's visible sheets are empty");
    if (counts[best] > 1)
        return refuse_choice(contents, "several sheets may hold the table", error);
    if (counts[SHEET_TABLE] && counts[SHEET_TEXT])
        table_note(options, "%s: only the sheet '%s' is read, as the others hold no table", path, (*chosen)->name);
    return OK;
}

Status workbook_write(const Archive *archive, const char *path, const TableOptions *options, FILE *out, bool *from_1904,
                      Error *error) {
    __attribute__((cleanup(contents_release)))
    Contents contents = {.book.archive = archive, .parts = json_object(), .format_codes = json_object()};
    const Sheet *sheet = NULL;
    TRY(read_contents(&contents, error));
    TRY(options->sheet ? find_sheet(&contents, options->sheet, &sheet, error)
                       : choose_sheet(&contents, path, options, &sheet, error));
    *from_1904 = contents.book.from_1904;
    return sheet ? sheet_write(&contents.book, sheet->part, out, error) : FAILED;
}
