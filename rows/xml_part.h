/* One XML file of a workbook, as a stream of events. */
#pragma once

#include "base/memory.h"
#include "rows/libraries.h"

#define MAX_PART_BYTES (UINT64_C(1) << 30)
#define NOT_WHOLE "the file is not whole: it is still being saved or copied, or it is damaged"

typedef struct {
    const Libraries *libraries;
    zip_t *zip;
} Archive;

/* Names come without their namespace prefix. `text` is what stood since the last tag. */
typedef struct {
    Status (*start)(void *context, const char *name, const char **attributes, Error *error);
    Status (*end)(void *context, const char *name, const char *text, Error *error); /* may be NULL */
    void *context;
    const bool *enough; /* ends the reading early; may be NULL */
} XmlHandler;

Status xml_part_read(const Archive *archive, const char *part, XmlHandler handler, Error *error);

/* Empty if the element has none of that name. */
const char *xml_attribute(const char **attributes, const char *name);
