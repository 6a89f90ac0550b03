/* Any bytes as the XML of a workbook: a sheet, its texts and its styles, with NULs between. They are put in a sound
 * archive, as a changed one would not get past its checksums. */
#include <sys/mman.h>
#include <unistd.h>
#include <zip.h>

#include "base/text.h"
#include "drivers/table/table.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static const char *const names[] = {"xl/sheet.xml", "xl/texts.xml", "xl/styles.xml", "xl/workbook.xml",
                                    "xl/_rels/workbook.xml.rels"};
static const char *const defaults[] = {
    "<worksheet/>", "<sst/>", "<styleSheet/>", "<workbook><sheet name='a' r:id='1'/></workbook>",
    ("<Relationships><Relationship Id='1' Type='/worksheet' Target='sheet.xml'/>"
     "<Relationship Id='2' Type='/sharedStrings' Target='texts.xml'/>"
     "<Relationship Id='3' Type='/styles' Target='/xl/styles.xml'/></Relationships>")};

static void write_workbook(const char *parts, const char *end, int file) {
    zip_source_t *memory = zip_source_buffer_create(NULL, 0, 0, NULL);
    zip_t *zip = zip_open_from_source(memory, ZIP_TRUNCATE, NULL);
    zip_source_keep(memory);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *xml = parts < end && *parts ? parts : defaults[i];
        parts += parts < end ? strlen(parts) + 1 : 0;
        zip_file_add(zip, names[i], zip_source_buffer(zip, xml, strlen(xml), 0), 0);
        zip_set_file_compression(zip, i, ZIP_CM_STORE, 0);
    }
    if (zip_close(zip) != 0 || zip_source_open(memory) != 0)
        abort();
    char piece[4096];
    for (zip_int64_t got; (got = zip_source_read(memory, piece, sizeof piece)) > 0;)
        if (write(file, piece, (size_t)got) != got)
            abort();
    zip_source_close(memory);
    zip_source_free(memory);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    AUTO_FREE char *parts = memcpy(NEW(char, size + 1), bytes, size);
    AUTO_CLOSE int file = memfd_create("workbook", 0);
    AUTO_FREE char *path = text_format("/proc/self/fd/%d", file);
    AUTO(Table) table = NULL;
    Error error;
    write_workbook(parts, parts + size, file);
    if (table_read(path, NULL, &table, &error) == FAILED)
        abort();
    for (size_t row = 1; table && row < table->row_count; row++)
        if (table->lines[row] <= table->lines[row - 1])
            abort();
    return 0;
}
