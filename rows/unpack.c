#include "rows/unpack.h"

#include <fcntl.h>
#include <unistd.h>

#include "rows/workbook.h"

#define MAX_UNPACKED_BYTES (INT64_C(16) << 30)

enum { PIECE = 65536, LONGEST_MAGIC = 8 };

typedef struct {
    const char *magic;
    const char *advice; /* NULL for the kinds that are read */
} Packing;

static const Packing packings[] = {
    {"PK\3\4", NULL},
    {"\x1f\x8b", NULL},
    {"\xd0\xcf\x11\xe0", "an .xls workbook, or one with a password: save it as .xlsx without one, or as CSV"},
    {"\x28\xb5\x2f\xfd", "compressed with zstd: unpack it with unzstd"},
    {"\3757zXZ", "compressed with xz: unpack it with unxz"},
    {"BZh91AY", "compressed with bzip2: unpack it with bunzip2"},
    {"7z\xbc\xaf", "a 7-Zip archive: unpack it first"},
    {"Rar!\x1a", "a RAR archive: unpack it first"},
};

static const Packing *packing_of(const char *start, size_t size) {
    for (const Packing *packing = packings; packing < packings + COUNT_OF(packings); packing++)
        if (size >= strlen(packing->magic) && memcmp(start, packing->magic, strlen(packing->magic)) == 0)
            return packing;
    return NULL;
}

bool is_packed(const char *start, size_t size) {
    return packing_of(start, size) != NULL;
}

/* From whichever of the two is not NULL. */
static Status copy_out(const Libraries *libraries, gzFile stream, zip_file_t *member, FILE *out, Error *error) {
    AUTO_FREE char *piece = NEW(char, PIECE);
    for (int64_t total = 0; total <= MAX_UNPACKED_BYTES;) {
        const int64_t got =
            stream ? libraries->gzread(stream, piece, PIECE) : libraries->zip_fread(member, piece, PIECE);
        if (got <= 0 || ferror(out))
            return got < 0 ? refuse(error, NOT_WHOLE) : OK;
        total += (int64_t)fwrite(piece, 1, (size_t)got, out);
    }
    return refuse(error, "it unpacks to more than the limit of 16 GB: unpack it first");
}

static Status unpack_gzip(const Libraries *libraries, int descriptor, FILE *out, Error *error) {
    gzFile stream = memory_check(libraries->gzdopen(descriptor, "r"));
    const Status status = copy_out(libraries, stream, NULL, out, error);
    return libraries->gzclose(stream) != Z_OK && status == OK ? refuse(error, NOT_WHOLE) : status;
}

static bool has_member(const Archive *archive, const char *name) {
    zip_stat_t about;
    return archive->libraries->zip_stat(archive->zip, name, ZIP_FL_NOCASE, &about) == 0;
}

static Status unpack_only_member(const Archive *archive, FILE *out, Error *error) {
    const Libraries *libraries = archive->libraries;
    if (has_member(archive, "content.xml") || has_member(archive, "[Content_Types].xml"))
        return refuse(error, "this is an office document, but not an .xlsx workbook: save it as one, or as CSV");
    const char *only = NULL;
    size_t files = 0;
    for (zip_int64_t i = 0; i < libraries->zip_get_num_entries(archive->zip, 0); i++) {
        const char *name = libraries->zip_get_name(archive->zip, (zip_uint64_t)i, 0);
        if (name && *name && name[strlen(name) - 1] != '/' && strncmp(name, "__MACOSX/", 9) != 0 && files++ == 0)
            only = name;
    }
    if (files != 1)
        return refuse(error, "this is a zip archive of %zu files: unpack it first", files);
    zip_file_t *member = libraries->zip_fopen(archive->zip, only, 0);
    if (!member)
        return refuse(error, "cannot unpack it: %s", libraries->zip_strerror(archive->zip));
    const Status status = copy_out(libraries, NULL, member, out, error);
    libraries->zip_fclose(member);
    return status;
}

static Status unpack_zip(const Libraries *libraries, int descriptor, const char *path, const TableOptions *options,
                         FILE *out, Origin *origin, Error *error) {
    const Archive archive = {libraries, libraries->zip_fdopen(descriptor, 0, NULL)};
    if (!archive.zip) {
        close(descriptor);
        return refuse(error, NOT_WHOLE);
    }
    const bool is_workbook = has_member(&archive, "xl/workbook.xml");
    bool from_1904 = false;
    const Status status = is_workbook ? workbook_write(&archive, path, options, out, &from_1904, error)
                                      : unpack_only_member(&archive, out, error);
    libraries->zip_discard(archive.zip);
    *origin = !is_workbook ? ORIGIN_TEXT : from_1904 ? ORIGIN_WORKBOOK_1904 : ORIGIN_WORKBOOK;
    return status;
}

Status unpack(FILE *file, const char *path, const TableOptions *options, FILE *out, Origin *origin, Error *error) {
    char start[LONGEST_MAGIC] = "";
    const Packing *packing = pread(fileno(file), start, sizeof start, 0) > 0 ? packing_of(start, sizeof start) : NULL;
    if (!packing || packing->advice)
        return packing ? refuse(error, "this is %s", packing->advice) : refuse(error, NOT_WHOLE);
    __attribute__((cleanup(libraries_release))) Libraries libraries = {0};
    TRY(libraries_load(&libraries, error));
    const int descriptor = lseek(fileno(file), 0, SEEK_SET) == 0 ? fcntl(fileno(file), F_DUPFD_CLOEXEC, 0) : -1;
    if (descriptor < 0)
        return fail(error, "%m");
    TRY(start[0] == 'P' ? unpack_zip(&libraries, descriptor, path, options, out, origin, error)
                        : unpack_gzip(&libraries, descriptor, out, error));
    if (fflush(out) != 0 || ferror(out))
        return fail(error, "cannot write a temporary copy (TMPDIR names another folder): %m");
    return OK;
}
