/* libzip, zlib and Expat, loaded only while a packed file is read, so that the service does not carry them. */
#pragma once

#include <expat.h>
#include <zip.h>
#include <zlib.h>

#include "base/error.h"

// clang-format off
#define ZIP_FUNCTIONS(F) \
    F(zip_fdopen) F(zip_discard) F(zip_get_num_entries) F(zip_get_name) F(zip_stat) F(zip_fopen) F(zip_fread) \
    F(zip_fclose) F(zip_strerror) F(gzdopen) F(gzread) F(gzclose)
#define XML_FUNCTIONS(F) \
    F(XML_ParserCreate) F(XML_ParserFree) F(XML_SetUserData) F(XML_SetElementHandler) F(XML_SetCharacterDataHandler) \
    F(XML_SetStartDoctypeDeclHandler) F(XML_Parse) F(XML_StopParser)
// clang-format on

typedef struct {
    void *zip_library, *xml_library;
#define DECLARE(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
    ZIP_FUNCTIONS(DECLARE)
    XML_FUNCTIONS(DECLARE)
#undef DECLARE
} Libraries;

/* Release them whatever the status. */
Status libraries_load(Libraries *libraries, Error *error);
void libraries_release(Libraries *libraries);
