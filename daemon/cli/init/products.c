#include "daemon/cli/init/products.h"

#include "config/size_limits.h"
#include "daemon/cli/init/headings.h"

#define LEAST_AGREEMENT 0.85

/* The products of the lab's sheet, and the boards that have one. */
typedef struct {
    ARRAY(const char *) names;
    size_t *of_cut; /* NONE for a cut without a product, and for a board's further results */
} Boards;

static Boards list_boards(const Draft *draft, const Survey *survey) {
    Boards boards = {.of_cut = arena_allocate(draft->arena, survey->cut_count, sizeof(size_t))};
    AUTO(NameIndex) known = name_index_create();
    ARENA_RESERVE(draft->arena, boards.names, survey->cut_count);
    for (size_t i = 0; i < survey->cut_count; i++) {
        const char *product = survey->cuts[i]->product;
        if (*product && name_index_find(known, product) == NONE && boards.names.count < MOST_CODES) {
            name_index_set(known, product, boards.names.count);
            PUSH(boards.names, product);
        }
        const bool again = i && survey->cuts[i - 1]->sampled == survey->cuts[i]->sampled;
        boards.of_cut[i] = again ? NONE : name_index_find(known, product);
    }
    return boards;
}

typedef struct {
    size_t *owners;  /* for each code, the product of most of its boards, or NONE */
    size_t boards;   /* that had a code */
    size_t agreeing; /* with their code's owner */
    size_t foreseen; /* the same, less each code's first: an order number agrees too, but is always new */
    size_t products; /* that own a code */
} Match;

/* A board that was cut just after a change may be of the product before, so it does not count. */
static Match match_codes(const Survey *survey, const SeriesSurvey *series, const Boards *boards, size_t *owners) {
    const size_t products = boards->names.count;
    AUTO_FREE size_t *votes = NEW(size_t, series->code_count * products);
    AUTO_FREE bool *owns = NEW(bool, products);
    Match match = {.owners = owners};
    for (size_t i = 0; i < survey->cut_count; i++) {
        const size_t code = survey_code(series, series->at_cuts[i]);
        if (code != NONE && boards->of_cut[i] != NONE && series->settled[i]) {
            votes[code * products + boards->of_cut[i]]++;
            match.boards++;
        }
    }
    for (size_t code = 0; code < series->code_count; code++) {
        size_t most = 0;
        owners[code] = NONE;
        for (size_t product = 0; product < products; product++)
            if (votes[code * products + product] > most)
                most = votes[code * products + (owners[code] = product)];
        if (!most)
            continue;
        match.agreeing += most;
        match.foreseen += most - 1;
        match.products += !owns[owners[code]];
        owns[owners[code]] = true;
    }
    return match;
}

static const char *code_text(Draft *draft, Code code) {
    return code.text && text_code(code.text) == code.value ? code.text
                                                           : arena_text(draft->arena, number_text(code.value).text);
}

/* Few values, each held for a while. */
static bool is_category(const SeriesSurvey *series) {
    return series->codes && series->code_count && (series->rises + series->falls) * 2 < series->good;
}

static double merit(const Draft *draft, size_t tag, const Survey *survey, const Boards *boards, Match *match) {
    const SeriesSurvey *series = &survey->series[tag];
    const char *column = draft->tags.items[tag].column;
    if (!is_category(series) || tag == draft->order || tag == draft->stack)
        return 0;
    const bool named = heading_has(column, WORDS_FOR_PRODUCT) && !series->fractions &&
                       !heading_has(column, "speed|flow|level|weight|count|temperature|temp|moisture");
    *match = match_codes(survey, series, boards, arena_allocate(draft->arena, series->code_count, sizeof(size_t)));
    if (boards->names.count < 2)
        return named;
    const bool agrees = match->products > 1 && (double)match->agreeing >= LEAST_AGREEMENT * (double)match->boards &&
                        match->products * 3 >= boards->names.count * 2 &&
                        (named || match->foreseen * 2 > match->boards);
    return agrees ? (1 + (double)match->foreseen) * (named ? 1.2 : 1) : 0;
}

/* A code that is a product's very name needs no board to show it. */
static size_t owner_of(const SeriesSurvey *series, size_t code, const Boards *boards, const Match *match) {
    for (size_t i = 0; i < boards->names.count; i++)
        if (text_code(boards->names.items[i]) == series->codes[code].value)
            return i;
    return match->owners[code];
}

static int compare_names(const void *left, const void *right) {
    return strverscmp(((const DraftProduct *)left)->name, ((const DraftProduct *)right)->name);
}

static void list_products(Draft *draft, const SeriesSurvey *series, const Boards *boards, const Match *match) {
    ARENA_RESERVE(draft->arena, draft->products, boards->names.count);
    for (size_t i = 0; i < boards->names.count; i++) {
        DraftProduct product = {.name = boards->names.items[i]};
        ARENA_RESERVE(draft->arena, product.codes, MAX_LIST_ITEMS);
        PUSH(draft->products, product);
    }
    AUTO_FREE const char **unknown = NEW(const char *, MAX(series->code_count, boards->names.count));
    size_t count = 0;
    for (size_t code = 0; code < series->code_count; code++) {
        const size_t owner = owner_of(series, code, boards, match);
        const char *text = code_text(draft, series->codes[code]);
        if (owner != NONE && draft->products.items[owner].codes.count < MAX_LIST_ITEMS)
            PUSH(draft->products.items[owner].codes, arena_text(draft->arena, text));
        else
            unknown[count++] = text;
    }
    if (count)
        draft_guess(draft, "products", "No board in the sheet names these codes, so each is a product of its own: %s",
                    draft_list(draft, unknown, count));
    qsort(draft->products.items, draft->products.count, sizeof(DraftProduct), compare_names);
    count = 0;
    for (size_t i = 0; i < draft->products.count; i++)
        if (!draft->products.items[i].codes.count)
            unknown[count++] = draft->products.items[i].name;
    if (count)
        draft_guess(draft, "to do", "Give the codes of %s under products", draft_list(draft, unknown, count));
}

void draft_find_products(Draft *draft, const Survey *survey) {
    const Boards boards = list_boards(draft, survey);
    Match best = {0};
    double most = 0;
    for (size_t tag = 0; tag < draft->tags.count; tag++) {
        Match match = {0};
        const double found = merit(draft, tag, survey, &boards, &match);
        if (found > most)
            best = match, most = found, draft->product = tag;
    }
    if (draft->product == NONE) {
        if (boards.names.count > 1)
            draft_guess(
                draft, "to do",
                "No tag follows the sheet's %zu products, so all board is taken as one. Export the recipe's number too",
                boards.names.count);
        else
            draft_guess(draft, "products", "No tag names a product, so all board is taken as one");
        return;
    }
    DraftTag *tag = &draft->tags.items[draft->product];
    tag->unused = "the product";
    if (boards.names.count > 1)
        draft_guess(draft, "products",
                    "%s is the product: it agrees with the sheet on %zu of %zu boards, of %zu products", tag->name,
                    best.agreeing, best.boards, best.products);
    else
        draft_guess(draft, "products", "%s is the product, by its name alone", tag->name);
    list_products(draft, &survey->series[draft->product], &boards, &best);
}
