#include "rows/text_source.h"

#include <ctype.h>
#include <fcntl.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

enum { PIECE = 32768 };

struct TextSource {
    FILE *file;
    Origin origin;
    const char *encoding;
    iconv_t decoder;
    off_t offset;
    off_t size; /* when it was opened, so that a file that grows reads the same each time */
    char bytes[PIECE], text[PIECE];
};

static Status keep_copy_of_pipe(TextSource *source, const char *path, Error *error) {
    AUTO(FILE) pipe = TAKE(source->file);
    TRY(temporary_file_open(&source->file, error));
    bool packed = false;
    for (size_t size; !ferror(source->file) && (size = fread(source->bytes, 1, PIECE, pipe)) > 0;) {
        fwrite(source->bytes, 1, size, source->file);
        packed |= source->size == 0 && is_packed(source->bytes, size);
        source->size += (off_t)size;
        if (!source->encoding && !packed && memchr(source->bytes, '\0', size))
            break;
    }
    if (ferror(pipe))
        return refuse(error, "%s: %m", path);
    return fflush(source->file) == 0 && !ferror(source->file) ? OK : fail(error, "cannot keep a copy of %s: %m", path);
}

static Status open_file(TextSource *source, const char *path, Error *error) {
    struct stat about;
    source->file = text_equal(path, "-") ? fdopen(dup(STDIN_FILENO), "r") : fopen(path, "re");
    if (!source->file || fstat(fileno(source->file), &about) != 0)
        return refuse(error, "%s: %m", path);
    if (!S_ISREG(about.st_mode))
        return keep_copy_of_pipe(source, path, error);
    source->size = about.st_size;
    return OK;
}

char *path_without_sheet(const char *path) {
    const char *mark = access(path, F_OK) == 0 ? NULL : strcasestr(path, ".xlsx#");
    return text_format("%.*s", (int)(mark ? (size_t)(mark - path) + strlen(".xlsx") : strlen(path)), path);
}

static Status open_text(TextSource *source, const char *path, TableOptions options, Error *error) {
    AUTO_FREE char *file_path = path_without_sheet(path);
    const char *mark = path + strlen(file_path);
    options.sheet = *mark ? mark + 1 : options.sheet;
    TRY(open_file(source, file_path, error));
    const ssize_t got = pread(fileno(source->file), source->bytes, 8, 0);
    if (got <= 0 || !is_packed(source->bytes, (size_t)got))
        return OK;
    AUTO(FILE) packed = TAKE(source->file);
    TRY(temporary_file_open(&source->file, error));
    TRY(error_context(unpack(packed, path, &options, source->file, &source->origin, error), error, "%s", path));
    source->size = ftello(source->file);
    source->encoding = source->origin == ORIGIN_TEXT ? source->encoding : NULL;
    return OK;
}

Status text_source_open(const char *path, const TableOptions *options, TextSource **source, Error *error) {
    const char *encoding = options->encoding;
    iconv_t decoder = iconv_open("UTF-8", encoding ? encoding : "UTF-8");
    if (decoder == (iconv_t)-1)
        return refuse(error, "unknown encoding '%.80s': 'iconv --list' names the known ones", encoding);
    TextSource *opened = NEW(TextSource, 1);
    opened->decoder = decoder;
    opened->encoding = encoding;
    const Status status = open_text(opened, path, *options, error);
    if (status == OK)
        *source = opened;
    else
        text_source_destroy(opened);
    return status;
}

void text_source_destroy(TextSource *source) {
    if (!source)
        return;
    if (source->file)
        fclose(source->file);
    iconv_close(source->decoder);
    free(source);
}

Origin text_source_origin(const TextSource *source) {
    return source->origin;
}

void text_source_rewind(TextSource *source) {
    source->offset = 0;
    /* Resetting a decoder does not make it look for a byte-order mark again. */
    iconv_close(source->decoder);
    source->decoder = iconv_open("UTF-8", source->encoding ? source->encoding : "UTF-8");
}

static Status refuse_bytes(const TextSource *source, Error *error) {
    if (source->encoding)
        return refuse(error, "this is not %s text: check --encoding", source->encoding);
    return refuse(error,
                  "this is not UTF-8 text: name the file's encoding, as in --encoding windows-1252, windows-1250, "
                  "GBK or UTF-16");
}

/* In whole blocks, which the compiler turns into vectors; bytes past the size can only make it say no. */
static bool is_ascii_piece(const char bytes[PIECE], size_t size) {
    enum { BLOCK = 64 };
    char all = 0;
    for (size_t start = 0; start < size; start += BLOCK)
        for (size_t i = 0; i < BLOCK; i++)
            all |= bytes[start + i];
    return isascii(all);
}

Status text_source_read(TextSource *source, const char **text, size_t *size, Error *error) {
    const bool at_start = source->offset == 0;
    const ssize_t got =
        pread(fileno(source->file), source->bytes, (size_t)MIN(PIECE, source->size - source->offset), source->offset);
    if (got < 0)
        return fail(error, "%m");
    if (at_start && is_packed(source->bytes, (size_t)got))
        return refuse(error, "this is a packed file within another: unpack it first");
    char *start = source->bytes;
    size_t length = (size_t)got, left = 0;
    if (source->encoding || !is_ascii_piece(source->bytes, length)) {
        char *in = source->bytes, *out = start = source->text;
        size_t room = PIECE;
        left = length;
        iconv(source->decoder, &in, &left, &out, &room);
        length = PIECE - room;
    }
    if (got > 0 && left == (size_t)got)
        return refuse_bytes(source, error);
    const size_t before_zero = strnlen(start, length);
    if (before_zero < length && (before_zero == 0 || source->encoding))
        return refuse(error, "a zero byte: the file is damaged or not text, or it needs --encoding, as in UTF-16LE");
    source->offset += before_zero < length ? (off_t)before_zero : got - (off_t)left;
    length = before_zero;
    const size_t mark = at_start && length >= 3 && memcmp(start, "\ufeff", 3) == 0 ? 3 : 0;
    *text = start + mark;
    *size = length - mark;
    return OK;
}
