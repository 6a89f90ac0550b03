/* A workbook's number as text, with the meaning that its cell's format gives it. */
#pragma once

#include "base/text.h"

typedef struct {
    bool date, clock, percent;
    unsigned char digits; /* of a format such as 0000, which pads ids */
} CellFormat;

CellFormat cell_format_built_in(unsigned long id);
CellFormat cell_format_parse(const char *code);

/* `stored` is the number as the workbook spells it. Dates are in ISO 8601, and no number can be read in two ways. */
ShortText cell_format_apply(CellFormat format, const char *stored, bool from_1904);
