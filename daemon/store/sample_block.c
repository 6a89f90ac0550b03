/* A block is the number of rows, their times, their spacings, the columns and a checksum. A column is its tag's id as
 * a step from the last; a section with the rows that it is in, empty if they are those of the last column; and a
 * section with its qualities, values and, if it has any, texts. */
#include "daemon/store/sample_block.h"

enum { MOST_ROWS = 1 << 22, MOST_TAGS = 1 << 22 };

typedef struct {
    uint32_t sample, row;
} Place;

/* The places of tag t's samples end at ends[t], and start where those of the tag before end. */
typedef struct {
    Place *places;
    uint32_t *ends;
    size_t tags;
} Transposed;

static Transposed transpose(const SampleRows *rows, size_t first, size_t end) {
    const Sample *samples = rows->samples.items;
    const size_t start = rows->rows.items[first].start, stop = rows->rows.items[end - 1].end;
    size_t tags = 0;
    for (size_t i = start; i < stop; i++)
        tags = MAX(tags, samples[i].tag + 1);
    uint32_t *ends = NEW(uint32_t, tags + 1);
    for (size_t i = start; i < stop; i++)
        ends[samples[i].tag + 1]++;
    for (size_t tag = 1; tag < tags; tag++)
        ends[tag] += ends[tag - 1];
    Place *places = memory_resize(NULL, stop - start + 1, sizeof(Place));
    for (size_t row = first; row < end; row++)
        for (size_t i = rows->rows.items[row].start; i < rows->rows.items[row].end; i++)
            places[ends[samples[i].tag]++] = (Place){(uint32_t)i, (uint32_t)(row - first)};
    return (Transposed){places, ends, tags};
}

static void pack_times(Bytes *out, const SampleRow *rows, size_t count, int64_t *scratch) {
    put_unsigned(out, count);
    for (size_t i = 0; i < count; i++)
        scratch[i] = rows[i].time;
    pack_integers(out, scratch, count);
    for (size_t i = 0; i < count; i++)
        scratch[i] = rows[i].spacing;
    pack_integers(out, scratch, count);
}

/* Whether the `count` places just before these are in the same rows. */
static bool repeats_rows(const Place *places, size_t count) {
    const Place *before = places - count;
    for (size_t i = 0; i < count; i++)
        if (places[i].row != before[i].row)
            return false;
    return true;
}

static void pack_presence(Bytes *out, const Place *places, size_t count, int64_t *scratch) {
    put_unsigned(out, count);
    for (size_t i = 0; i < count; i++)
        scratch[i] = places[i].row;
    pack_integers(out, scratch, count);
}

static void pack_values(Bytes *out, const SampleRows *rows, const Place *places, size_t count, Scaling scaling,
                        Scratch scratch) {
    for (size_t i = 0; i < count; i++) {
        const Sample *sample = &rows->samples.items[places[i].sample];
        scratch.integers[i] = sample->quality;
        scratch.numbers[i] = sample->value;
    }
    pack_integers(out, scratch.integers, count);
    pack_numbers(out, scratch.numbers, count, scaling, scratch.integers);
    bool has_texts = false;
    for (size_t i = 0; rows->text_places.count && i < count; i++) {
        scratch.texts[i] = sample_rows_text(rows, places[i].sample);
        has_texts |= scratch.texts[i] != NULL;
    }
    if (has_texts)
        pack_texts(out, scratch.texts, count);
}

Bytes sample_block_pack(const SampleRows *rows, size_t first, size_t end, const TagColumn *columns) {
    Bytes out = {0};
    AUTO_BYTES section = {0};
    AUTO_SCRATCH scratch = scratch_create(end - first);
    const Transposed by_tag = first < end ? transpose(rows, first, end) : (Transposed){0};
    pack_times(&out, first < end ? &rows->rows.items[first] : NULL, end - first, scratch.integers);
    int64_t last_id = 0;
    for (size_t tag = 0, start = 0, last_count = 0; tag < by_tag.tags; start = by_tag.ends[tag++]) {
        const Place *places = by_tag.places + start;
        const size_t count = by_tag.ends[tag] - start;
        if (count == 0)
            continue;
        const TagColumn column = columns ? columns[tag] : (TagColumn){(uint32_t)tag, UNSCALED};
        put_signed(&out, column.id - last_id);
        if (count != last_count || !repeats_rows(places, count))
            pack_presence(&section, places, count, scratch.integers);
        put_section(&out, &section);
        pack_values(&section, rows, places, count, column.scaling, scratch);
        put_section(&out, &section);
        last_id = column.id;
        last_count = count;
    }
    free(by_tag.places);
    free(by_tag.ends);
    put_checksum(&out);
    return out;
}

typedef struct {
    uint32_t tag;
    Reader presence, values;
} WantedColumn;

typedef ARRAY(WantedColumn) WantedColumns;

static WantedColumns find_columns(Reader *in, const TagMap *map) {
    WantedColumns wanted = {0};
    Reader presence = {in->end, in->end, in->damaged};
    for (uint64_t id = 0; has_more(in);) {
        id += (uint64_t)take_signed(in);
        const Reader own_presence = take_section(in), values = take_section(in);
        if (has_more(&own_presence))
            presence = own_presence;
        *in->damaged |= id >= MOST_TAGS;
        uint32_t tag = (uint32_t)id;
        if (map)
            tag = id < map->count ? map->items[id] : UNWANTED;
        if (tag != UNWANTED)
            PUSH(wanted, (WantedColumn){tag, presence, values});
    }
    return wanted;
}

/* The rows that a column is in. Neighbours mostly share them. */
typedef struct {
    const uint8_t *source;
    int64_t *rows;
    size_t count;
} Presence;

static void unpack_presence(Reader in, size_t row_count, Presence *presence) {
    if (presence->source == in.at)
        return;
    presence->source = in.at;
    presence->count = take_count(&in, row_count);
    unpack_integers(&in, presence->rows, presence->count);
    for (size_t i = 0; i < presence->count; i++)
        *in.damaged |= (uint64_t)presence->rows[i] >= row_count;
    if (*in.damaged)
        presence->count = 0;
}

static void unpack_times(Reader *in, SampleRows *rows, size_t count, int64_t *scratch) {
    RESERVE(rows->rows, count);
    rows->rows.count = count;
    unpack_integers(in, scratch, count);
    for (size_t i = 0; i < count; i++)
        rows->rows.items[i] = (SampleRow){.time = scratch[i]};
    unpack_integers(in, scratch, count);
    for (size_t i = 0; i < count; i++)
        rows->rows.items[i].spacing = scratch[i];
}

/* Leaves each row empty, with room behind it for its samples. */
static void lay_out(SampleRows *rows, const WantedColumns *wanted, Presence *presence) {
    for (size_t column = 0; column < wanted->count; column++) {
        unpack_presence(wanted->items[column].presence, rows->rows.count, presence);
        for (size_t i = 0; i < presence->count; i++)
            rows->rows.items[presence->rows[i]].end++;
    }
    size_t total = 0;
    for (SampleRow *row = rows->rows.items; row < rows->rows.items + rows->rows.count; row++) {
        row->start = total;
        total += row->end;
        row->end = row->start;
    }
    RESERVE(rows->samples, total);
    rows->samples.count = total;
}

static void unpack_values(WantedColumn column, const Presence *presence, SampleRows *rows, Scratch scratch,
                          int64_t *qualities) {
    unpack_integers(&column.values, qualities, presence->count);
    unpack_numbers(&column.values, scratch.numbers, presence->count, scratch.integers);
    const bool has_texts = has_more(&column.values);
    if (has_texts)
        unpack_texts(&column.values, scratch.texts, presence->count);
    bool unknown_quality = false;
    for (size_t i = 0; i < presence->count; i++) {
        const size_t place = rows->rows.items[presence->rows[i]].end++;
        rows->samples.items[place] = (Sample){scratch.numbers[i], column.tag, (uint8_t)qualities[i]};
        unknown_quality |= (uint64_t)qualities[i] >= QUALITY_COUNT;
        if (has_texts)
            sample_rows_set_text(rows, place, scratch.texts[i]);
    }
    *column.values.damaged |= unknown_quality;
}

bool sample_block_unpack(const void *bytes, size_t size, const TagMap *map, SampleRows *rows) {
    bool damaged = false;
    Reader in = read_block(bytes, size, &damaged);
    const size_t count = take_count(&in, MOST_ROWS);
    AUTO_SCRATCH scratch = scratch_create(count);
    AUTO_FREE int64_t *qualities = NEW(int64_t, 2 * count + 1);
    Presence presence = {.rows = qualities + count};
    sample_rows_clear(rows);
    unpack_times(&in, rows, count, scratch.integers);
    const WantedColumns wanted = find_columns(&in, map);
    lay_out(rows, &wanted, &presence);
    for (size_t i = 0; i < wanted.count && !damaged; i++) {
        unpack_presence(wanted.items[i].presence, count, &presence);
        unpack_values(wanted.items[i], &presence, rows, scratch, qualities);
    }
    free(wanted.items);
    if (damaged)
        sample_rows_clear(rows);
    return !damaged;
}
