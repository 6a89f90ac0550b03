#include "daemon/cli/init/config_text.h"

#include <ctype.h>
#include <math.h>

#include "daemon/cli/init/headings.h"
#include "rows/text_source.h"

enum { WIDTH = 120, WIDEST_KEY = 32 };

/* The bytes of a character that YAML takes for a line's end or refuses to read, or else 0. The text is UTF-8. */
static size_t awkward_bytes(const char *text, unsigned *character) {
    const unsigned char *bytes = (const unsigned char *)text;
    const size_t length = bytes[0] < 0x80 ? 1 : bytes[0] == 0xC2 ? 2 : bytes[0] >> 4 == 0xE ? 3 : 0;
    *character = length == 3 ? (bytes[0] & 15U) << 12 | (bytes[1] & 63U) << 6 | (bytes[2] & 63U)
                 : length    ? bytes[length - 1]
                             : ' ';
    const unsigned c = *character;
    return c < 0x20 || (c >= 0x7F && c <= 0x9F) || c == 0x2028 || c == 0x2029 || c == 0xFEFF || c >= 0xFFFE ? length
                                                                                                            : 0;
}

static const char *quoted(Draft *draft, const char *text) {
    char *written = arena_allocate(draft->arena, 6 * strlen(text) + 3, 1), *end = written;
    *end++ = '"';
    while (*text) {
        unsigned character;
        const size_t awkward = awkward_bytes(text, &character);
        end += awkward ? sprintf(end, "\\u%04X", character)
                       : sprintf(end, "%s%c", strchr("\"\\", *text) ? "\\" : "", *text);
        text += MAX(awkward, 1);
    }
    *end = '"';
    return written;
}

/* In quotes only where YAML may need them. */
static const char *scalar(Draft *draft, const char *text) {
    const char *end = text;
    while (isalnum((unsigned char)*end) || (*end && end > text && strchr("_.-/", *end)))
        end++;
    return end > text && !*end && strcasecmp(text, "null") != 0 ? text : quoted(draft, text);
}

static const char *list(Draft *draft, const TextList *texts) {
    const char *items = "";
    for (size_t i = 0; i < texts->count; i++)
        items = draft_text(draft, "%s%s%s", items, i ? ", " : "", scalar(draft, texts->items[i]));
    return texts->count == 1 ? items : draft_text(draft, "[%s]", items);
}

static const char *duration(Draft *draft, Duration length) {
    const Duration unit = length % HOUR == 0     ? HOUR
                          : length % MINUTE == 0 ? MINUTE
                          : length % SECOND == 0 ? SECOND
                                                 : MILLISECOND;
    return draft_text(draft, "%jd%s", (intmax_t)(length / unit),
                      unit == HOUR     ? "h"
                      : unit == MINUTE ? "min"
                      : unit == SECOND ? "s"
                                       : "ms");
}

/* Adds `key: value` to the inside of a map, unless the value is NULL. */
static void add_pair(Draft *draft, const char **pairs, const char *key, const char *value) {
    if (value)
        *pairs = draft_text(draft, "%s%s%s: %s", *pairs, **pairs ? ", " : "", key, value);
}

static const char *optional(Draft *draft, const char *text) {
    return text ? scalar(draft, text) : NULL;
}

static const char *optional_map(Draft *draft, const char *pairs) {
    return *pairs ? draft_text(draft, "{%s}", pairs) : NULL;
}

static void write_head(Draft *draft, const char *timezone, FILE *out) {
    fputs("# A first config, which `millwatch init` guessed from a history and a lab sheet. See millwatch.yaml(5).\n"
          "# It serves `import` and `replay` as it is. To go live, add a link, and give each tag its address.\n"
          "# For the installed service, copy it to /etc/millwatch without `state_dir`, and import the files again.\n\n"
          "state_dir: state                  # beside this file; leave it out to use /var/lib/millwatch\n",
          out);
    if (timezone)
        fprintf(out, "timezone: %s\n", scalar(draft, timezone));
    else
        fputs("# timezone: Europe/Warsaw         # of the times without an offset; without it, the system's\n", out);
    fprintf(out,
            "\n# links:\n#   plc: {tcp: \"127.0.0.1:502\", unit_id: 1, period: 1s}\n\n"
            "anchors:\n  - &exported {period: %s}   # the spacing of the history's rows\n\n",
            duration(draft, MAX(draft->spacing, 10 * MILLISECOND)));
}

static void write_tags(Draft *draft, FILE *out) {
    size_t width = 0;
    for (size_t i = 0; i < draft->tags.count; i++)
        width = MAX(width, MIN(strlen(draft->tags.items[i].name) + 1, WIDEST_KEY));
    fputs("tags:                             # once polled, a tag has `holding: 100, type: float32` for `<<: "
          "*exported`\n",
          out);
    for (const DraftTag *tag = draft->tags.items; tag < draft->tags.items + draft->tags.count; tag++) {
        const char *pairs = "<<: *exported";
        add_pair(draft, &pairs, "history", text_equal(tag->name, tag->column) ? NULL : scalar(draft, tag->column));
        add_pair(draft, &pairs, "units", optional(draft, tag->units));
        add_pair(draft, &pairs, "type", tag->is_text ? "text" : NULL);
        add_pair(draft, &pairs, "steady", tag->steady && !tag->is_text && !tag->ignored ? "true" : NULL);
        fprintf(out, "%s%-*s {%s}%s%s\n", tag->ignored ? "  # " : "  ", (int)width,
                draft_text(draft, "%s:", scalar(draft, tag->name)), pairs, tag->unused ? "   # no input: " : "",
                tag->unused ? tag->unused : "");
    }
}

static void write_products(Draft *draft, FILE *out) {
    if (draft->product == NONE) {
        fputs("    # product: {tag: recipe}      # no tag was found that names the product\n", out);
        return;
    }
    fprintf(out, "    product: {tag: %s}\n", scalar(draft, draft->tags.items[draft->product].name));
    if (draft->products.count)
        fputs("    products:                     # the lab's names, and the codes that the tag showed when they were "
              "cut\n",
              out);
    for (size_t i = 0; i < draft->products.count; i++) {
        const DraftProduct *product = &draft->products.items[i];
        if (product->codes.count)
            fprintf(out, "      %s: {codes: %s}\n", scalar(draft, product->name), list(draft, &product->codes));
        else
            fprintf(out, "      # %s: {codes: ...}\n", scalar(draft, product->name));
    }
}

/* A list that starts at `column`, and goes on below its first item where a line is full. */
static void write_list(Draft *draft, const TextList *texts, size_t column, FILE *out) {
    const size_t indent = ++column;
    fputc('[', out);
    for (size_t i = 0; i < texts->count; i++) {
        const char *item = scalar(draft, texts->items[i]);
        const bool wraps = i && column + strlen(item) + 3 > WIDTH;
        fprintf(out, "%s%*s%s", wraps ? ",\n" : i ? ", " : "", wraps ? (int)indent : 0, "", item);
        column = (wraps ? indent : column + 2) + strlen(item);
    }
    fputs("]\n", out);
}

static void write_inputs(Draft *draft, FILE *out) {
    TextList names;
    ARENA_RESERVE(draft->arena, names, draft->tags.count);
    for (size_t i = 0; i < draft->tags.count; i++)
        if (!draft->tags.items[i].unused)
            PUSH(names, arena_text(draft->arena, draft->tags.items[i].name));
    fputs("    inputs:                       # the models find out which matter, and how late\n      ", out);
    write_list(draft, &names, 6, out);
}

/* The columns that all the properties of one sheet have in common. */
static const char *sample_columns(Draft *draft, const LabConfig *lab) {
    const char *pairs = "";
    add_pair(draft, &pairs, "time", lab->time_columns.count ? list(draft, &lab->time_columns) : NULL);
    add_pair(draft, &pairs, "product", optional(draft, lab->product_column));
    add_pair(draft, &pairs, "id", optional(draft, lab->id_column));
    return pairs;
}

static void write_property(Draft *draft, const DraftProperty *property, bool shares_columns, FILE *out) {
    const LabConfig *lab = &property->lab;
    const char *columns = shares_columns ? "" : sample_columns(draft, lab), *more = "";
    add_pair(draft, &columns, "value", list(draft, &lab->value_columns));
    add_pair(draft, &columns, "reported", lab->reported_columns.count ? list(draft, &lab->reported_columns) : NULL);
    add_pair(draft, &more, "reported_after", lab->reported_after >= 0 ? duration(draft, lab->reported_after) : NULL);
    AUTO_FREE char *file = path_without_sheet(property->sheet);
    add_pair(draft, &more, "sheet",
             property->sheet[strlen(file)] ? scalar(draft, property->sheet + strlen(file) + 1) : NULL);
    if (lab->only.count)
        add_pair(draft, &more, "only",
                 draft_text(draft, "{%s: %s}", scalar(draft, lab->only.items[0].column),
                            scalar(draft, lab->only.items[0].value)));
    add_pair(draft, &more, "columns", optional_map(draft, columns));
    fprintf(out, "      %s:\n", scalar(draft, property->name));
    if (property->units)
        fprintf(out, "        units: %s\n", scalar(draft, property->units));
    fprintf(out, "        lab: {%s}%s\n", more, property->delay_guessed ? "   # the delay is a guess" : "");
}

static const char *reading_pairs(Draft *draft) {
    const char *pairs = "", *key;
    json_t *given;
    json_object_foreach (draft->reading, key, given) {
        TextList texts;
        ARENA_RESERVE(draft->arena, texts, json_array_size(given));
        for (size_t i = 0; i < json_array_size(given); i++)
            PUSH(texts, arena_text(draft->arena, json_string_value(json_array_get(given, i))));
        add_pair(draft, &pairs, key, list(draft, &texts));
    }
    return pairs;
}

static void write_properties(Draft *draft, FILE *out) {
    const char *shared = sample_columns(draft, &draft->properties.items[0].lab);
    for (size_t i = 1; i < draft->properties.count; i++)
        shared = text_equal(shared, sample_columns(draft, &draft->properties.items[i].lab)) ? shared : "";
    const char *pairs = reading_pairs(draft);
    add_pair(draft, &pairs, "columns", optional_map(draft, shared));
    if (*pairs)
        fprintf(out, "    lab: {%s}\n", pairs);
    fputs("    properties:                   # `value` lists the specimens' columns\n", out);
    for (size_t i = 0; i < draft->properties.count; i++)
        write_property(draft, &draft->properties.items[i], *shared, out);
}

static const char *product_limits(Draft *draft, const char *product) {
    const char *properties = "";
    for (const DraftProperty *property = draft->properties.items;
         property < draft->properties.items + draft->properties.count; property++) {
        const json_t *limits = json_object_get(property->limits, product);
        const char *sides = "";
        for (const char *const *side = (const char *[]){"low", "high", NULL}; *side; side++)
            if (!isnan(json_get_number(limits, *side)))
                add_pair(draft, &sides, *side, number_text(json_get_number(limits, *side)).text);
        add_pair(draft, &properties, scalar(draft, property->name), optional_map(draft, sides));
    }
    return optional_map(draft, properties);
}

static void write_specification(Draft *draft, FILE *out) {
    size_t written = 0;
    for (size_t i = 0; i < draft->products.count; i++) {
        const DraftProduct *product = &draft->products.items[i];
        const char *limits = product->codes.count ? product_limits(draft, product->name) : NULL;
        if (limits && !written++)
            fputs("    specification:                # from the sheet's own columns of limits\n", out);
        if (limits)
            fprintf(out, "      %s: %s\n", scalar(draft, product->name), limits);
    }
    if (written) {
        draft_guess(draft, "limits", "Those of %zu products, from the sheet's own columns", written);
        return;
    }
    draft_guess(draft, "to do",
                "Add the limits at the config's end. Until then there are estimates, but no limit alerts or holds");
    if (draft->product == NONE)
        fputs("        # limits: {low: 0.35}     # for each property, in its units\n", out);
    else
        fprintf(out,
                "    # specification:              # the limits of each product; or the name of a sheet that has them\n"
                "    #   %s: {%s: {low: 0.35}}\n",
                draft->products.count ? scalar(draft, draft->products.items[0].name) : "PRODUCT",
                scalar(draft, draft->properties.items[0].name));
}

char *draft_config_text(Draft *draft, const char *timezone) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = memory_check(open_memstream(&text, &size));
    write_head(draft, timezone, out);
    write_tags(draft, out);
    fputs("\nlines:\n  " DRAFT_LINE ":\n", out);
    if (draft->running)
        fprintf(out, "    running: %s   # only what is made while this holds is learnt from\n",
                quoted(draft, draft->running));
    else
        fputs("    # running: \"speed > 10\"       # no tag was found that shows the stops\n", out);
    if (draft->order != NONE)
        fprintf(out, "    order: {tag: %s}\n", scalar(draft, draft->tags.items[draft->order].name));
    if (draft->stack != NONE)
        fprintf(out, "    stack: {tag: %s}\n", scalar(draft, draft->tags.items[draft->stack].name));
    if (draft->volume != NONE)
        fprintf(out, "    volume: {tag: %s}\n", scalar(draft, draft->tags.items[draft->volume].name));
    write_products(draft, out);
    write_inputs(draft, out);
    write_properties(draft, out);
    write_specification(draft, out);
    fclose(out);
    return text;
}
