#include "rows/xml_part.h"

#include "base/text.h"

enum { PIECE = 65536, MAX_BYTES_BETWEEN_TAGS = 1 << 20, MAX_DEPTH = 100 };

typedef struct {
    const Libraries *libraries;
    XML_Parser parser;
    XmlHandler handler;
    Status status;
    Error *error;
    size_t depth, bytes_since_tag;
    ARRAY(char) text;
} Reading;

static const char *local_name(const char *name) {
    const char *colon = strchr(name, ':');
    return colon ? colon + 1 : name;
}

const char *xml_attribute(const char **attributes, const char *name) {
    for (; *attributes; attributes += 2)
        if (text_equal(local_name(attributes[0]), name))
            return attributes[1];
    return "";
}

static void after_tag(Reading *reading, Status status) {
    reading->text.count = reading->bytes_since_tag = 0;
    reading->status = status;
    if (status != OK)
        reading->libraries->XML_StopParser(reading->parser, XML_FALSE);
}

static void on_start(void *context, const char *name, const char **attributes) {
    Reading *reading = context;
    if (++reading->depth > MAX_DEPTH)
        after_tag(reading, refuse(reading->error, NOT_WHOLE));
    else if (reading->status == OK)
        after_tag(reading,
                  reading->handler.start(reading->handler.context, local_name(name), attributes, reading->error));
}

static void on_end(void *context, const char *name) {
    Reading *reading = context;
    reading->depth--;
    if (reading->status != OK || !reading->handler.end)
        return;
    PUSH(reading->text, '\0');
    after_tag(reading,
              reading->handler.end(reading->handler.context, local_name(name), reading->text.items, reading->error));
}

static void on_text(void *context, const char *text, int length) {
    Reading *reading = context;
    for (int i = 0; i < length; i++)
        PUSH(reading->text, text[i]);
}

/* No spreadsheet writes one, and its entities could grow without bound. */
static void on_doctype(void *context, const char *name, const char *system, const char *public, int has_subset) {
    (void)name, (void)system, (void)public, (void)has_subset;
    Reading *reading = context;
    after_tag(reading, refuse(reading->error, "the workbook has a DOCTYPE, which no spreadsheet program writes"));
}

static Status parse(Reading *reading, zip_file_t *file, uint64_t size, Error *error) {
    AUTO_FREE char *piece = NEW(char, PIECE);
    for (zip_int64_t got = 1; got > 0 && !(reading->handler.enough && *reading->handler.enough);) {
        got = reading->libraries->zip_fread(file, piece, PIECE);
        if (got < 0 || (uint64_t)got > size)
            return refuse(error, NOT_WHOLE);
        size -= (uint64_t)got;
        reading->bytes_since_tag += (size_t)got;
        if (reading->bytes_since_tag > MAX_BYTES_BETWEEN_TAGS)
            return refuse(error, "a cell is longer than the limit of 1 MB");
        if (reading->libraries->XML_Parse(reading->parser, piece, (int)got, got == 0) != XML_STATUS_OK)
            return reading->status == OK ? refuse(error, NOT_WHOLE) : reading->status;
    }
    return OK;
}

Status xml_part_read(const Archive *archive, const char *part, XmlHandler handler, Error *error) {
    const Libraries *libraries = archive->libraries;
    zip_stat_t about;
    if (libraries->zip_stat(archive->zip, part, ZIP_FL_NOCASE, &about) != 0)
        return refuse(error, NOT_WHOLE);
    if (about.size > MAX_PART_BYTES)
        return refuse(error, "a sheet unpacks to more than the limit of 1 GB: save it as CSV");
    zip_file_t *file = libraries->zip_fopen(archive->zip, part, ZIP_FL_NOCASE);
    if (!file)
        return refuse(error, "cannot unpack it: %s", libraries->zip_strerror(archive->zip));
    Reading reading = {libraries, memory_check(libraries->XML_ParserCreate(NULL)), handler, .error = error};
    libraries->XML_SetUserData(reading.parser, &reading);
    libraries->XML_SetElementHandler(reading.parser, on_start, on_end);
    libraries->XML_SetCharacterDataHandler(reading.parser, on_text);
    libraries->XML_SetStartDoctypeDeclHandler(reading.parser, on_doctype);
    const Status status = parse(&reading, file, about.size, error);
    libraries->XML_ParserFree(reading.parser);
    libraries->zip_fclose(file);
    free(reading.text.items);
    return status;
}
