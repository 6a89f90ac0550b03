#include "drivers/modbus/formulas.h"

#include <ctype.h>

typedef struct {
    const Config *config;
    uint32_t *point_of; /* for each tag, its point plus one, or 0 */
    uint32_t *seen_in;  /* for each tag, the last formula that led to it, plus one */
    uint32_t formula;
    ARRAY(Operand) found;
} Search;

static bool is_exponent(const char *text, const char *name) {
    const size_t length = strlen(name);
    for (const char *at = text; (at = strchr(at, '^'));) {
        at += 1 + strspn(at + 1, " (+-");
        if (strncmp(at, name, length) == 0 && !isalnum((unsigned char)at[length]) && at[length] != '_')
            return true;
    }
    return false;
}

static void visit(Search *search, size_t index, bool exponent) {
    const TagConfig *tag = &search->config->tags.items[index];
    if (search->seen_in[index] == search->formula + 1)
        return;
    search->seen_in[index] = search->formula + 1;
    /* Bits and texts count as steady in the config, but scale nothing. */
    const bool is_number = tag->bit < 0 && !table_holds_bits(tag->source) && tag->type != TYPE_TEXT;
    if (search->point_of[index])
        PUSH(search->found, (Operand){search->point_of[index] - 1, exponent || (tag->steady && is_number)});
    if (tag->source != SOURCE_EXPRESSION)
        return;
    const Formula *formulas[] = {&tag->derivation->expression, &tag->derivation->when};
    for (size_t i = 0; i < COUNT_OF(formulas); i++)
        for (size_t k = 0; k < formulas[i]->tags.count; k++)
            visit(search, formulas[i]->tags.items[k],
                  exponent || is_exponent(formulas[i]->text, formulas[i]->names.items[k]));
}

static int compare_operands(const void *first, const void *second) {
    const Operand *a = first, *b = second;
    return (a->point > b->point) - (a->point < b->point);
}

static void add_groups(FormulaGroups *groups, Search *search, const Point *points, Arena *memory) {
    Operand *found = search->found.items;
    const size_t count = search->found.count;
    qsort(found, count, sizeof *found, compare_operands);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && points[found[end].point].unit == points[found[first].point].unit)
            end++;
        if (end - first > 1)
            PUSH(*groups, (FormulaGroup){arena_text(memory, search->config->tags.items[search->formula].name),
                                         arena_copy(memory, found + first, end - first, sizeof *found), end - first});
    }
}

FormulaGroups formula_groups_find(const Config *config, const Point *points, size_t count, Arena *memory) {
    AUTO_FREE uint32_t *point_of = NEW(uint32_t, config->tags.count), *seen_in = NEW(uint32_t, config->tags.count);
    for (size_t i = 0; i < count; i++)
        point_of[points[i].tag] = (uint32_t)i + 1;
    FormulaGroups groups = {0};
    Search search = {.config = config, .point_of = point_of, .seen_in = seen_in};
    for (; search.formula < config->tags.count; search.formula++) {
        if (config->tags.items[search.formula].source != SOURCE_EXPRESSION)
            continue;
        search.found.count = 0;
        visit(&search, search.formula, false);
        if (search.found.count > 1)
            add_groups(&groups, &search, points, memory);
    }
    free(search.found.items);
    return groups;
}

bool formula_groups_equal(const FormulaGroups *a, const FormulaGroups *b) {
    bool equal = a->count == b->count;
    for (size_t i = 0; equal && i < a->count; i++) {
        const FormulaGroup *first = &a->items[i], *second = &b->items[i];
        equal = first->count == second->count;
        for (size_t k = 0; equal && k < first->count; k++)
            equal = first->operands[k].point == second->operands[k].point &&
                    first->operands[k].declared_steady == second->operands[k].declared_steady;
    }
    return equal;
}
