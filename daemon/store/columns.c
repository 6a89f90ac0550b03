#include "daemon/store/columns.h"

#include "base/text.h"

/* Runs of equal texts. A text is stored with its NUL, so an empty section stands for NULL. */
void pack_texts(Bytes *out, const char *const *texts, size_t count) {
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && (texts[end] == texts[start] || text_equal(texts[end], texts[start])))
            end++;
        const size_t size = texts[start] ? strlen(texts[start]) + 1 : 0;
        put_unsigned(out, end - start);
        put_unsigned(out, size);
        put_bytes(out, texts[start], size);
    }
}

void unpack_texts(Reader *in, const char **texts, size_t count) {
    for (size_t i = 0; i < count;) {
        const size_t length = take_count(in, count - i);
        const Reader text = take_section(in);
        *in->damaged |= length == 0 || (text.at < text.end && text.end[-1] != '\0');
        for (const size_t end = length ? i + length : count; i < end; i++)
            texts[i] = has_more(&text) ? (const char *)text.at : NULL;
    }
}

Scratch scratch_create(size_t count) {
    return (Scratch){NEW(int64_t, count + 1), NEW(double, count + 1), NEW(const char *, count + 1)};
}

void scratch_free(Scratch *scratch) {
    free(scratch->integers);
    free(scratch->numbers);
    free(scratch->texts);
}
