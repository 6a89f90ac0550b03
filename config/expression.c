#include "config/expression.h"

#include <ctype.h>
#include <dlfcn.h>
#include <math.h>
#include <muParserDLL.h>
#include <pthread.h>

#define FUNCTIONS "abs min max avg sum sqrt exp ln log10 sin cos tan asin acos atan rint sign"

struct Expression {
    const Formula *formula;
    muParserHandle_t parser;
    double *values; /* one for each of the formula's names */
};

#define LIBRARY_FUNCTIONS(F)                                                                                           \
    F(mupCreate) F(mupRelease) F(mupDefineInfixOprt) F(mupDefineVar) F(mupSetExpr) F(mupEval) F(mupError)

/* muparser is loaded for the first formula. With the C++ runtime it takes 2 MB, and slows every start. */
static struct {
    bool found;
#define DECLARE(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
    LIBRARY_FUNCTIONS(DECLARE)
} library;

static void load_library(void) {
    void *handle = dlopen("libmuparser.so.2", RTLD_LAZY);
    library.found = handle;
#define FIND(name) library.found = library.found && (*(void **)&library.name = dlsym(handle, #name));
    LIBRARY_FUNCTIONS(FIND)
}

static bool starts_name(char letter) {
    return isalpha((unsigned char)letter) || letter == '_' || (unsigned char)letter >= 0x80;
}

static size_t name_length(const char *text) {
    size_t length = 0;
    while (starts_name(text[length]) || isdigit((unsigned char)text[length]) || text[length] == '.')
        length++;
    return length;
}

static void write_variable(const char *start, size_t length, TextList *names, FILE *out) {
    AUTO_FREE char *name = memory_check(strndup(start, length));
    size_t place = text_find(name, (const char *const *)names->items, names->count);
    if (place == NONE) {
        place = names->count;
        PUSH(*names, TAKE(name));
    }
    fprintf(out, " v%zu ", place);
}

static bool is_among(const char *start, size_t length, const char *spaced_words) {
    AUTO_FREE char *word = text_format(" %.*s ", (int)length, start);
    return strstr(spaced_words, word);
}

static Status translate_word(const char **text, TextList *names, FILE *out, Error *error) {
    const char *word = *text;
    const size_t length = name_length(word);
    *text = word + length + strspn(word + length, " ");
    if (is_among(word, length, " and or not AND OR NOT "))
        return refuse(error, "write &&, || and ! for and, or and not");
    if (**text != '(')
        write_variable(word, length, names, out);
    else if (is_among(word, length, " " FUNCTIONS " "))
        fprintf(out, " %.*s", (int)length, word);
    else
        return refuse(error, "there is no function '%.*s'; the functions are " FUNCTIONS, (int)MIN(length, 80), word);
    return OK;
}

static Status translate_quoted(const char **text, TextList *names, FILE *out, Error *error) {
    const char *name = *text + 1, *end = strchr(name, '`');
    if (!end || end == name)
        return refuse(error, "a name between backquotes is empty or not closed");
    write_variable(name, (size_t)(end - name), names, out);
    *text = end + 1;
    return OK;
}

static Status translate_number(const char **text, FILE *out, Error *error) {
    char *end;
    const double number = strtod(*text, &end);
    if (end == *text || !isfinite(number) || name_length(end))
        return refuse(error, "'%.*s' is not a number", (int)MIN(name_length(*text), 80), *text);
    fprintf(out, " %s ", number_text(number).text);
    *text = end;
    return OK;
}

static Status translate_operator(const char **text, int *depth, FILE *out, Error *error) {
    const char *sign = *text;
    const bool pair = sign[1] && is_among(sign, 2, " == != <= >= && || ");
    if (!pair && *sign == '=')
        return refuse(error, "a formula cannot assign; write == to compare");
    if (!pair && *sign == ',' && *depth <= 0)
        return refuse(error, "a comma may only part a function's arguments; write a decimal point");
    if (!pair && !strchr("+-*/^<>!?:(),", *sign))
        return refuse(error, "'%c' is no operator; they are + - * / ^ < <= > >= == != && || ! and ?:", *sign);
    *depth += (*sign == '(') - (*sign == ')');
    fwrite(sign, 1, 1 + pair, out);
    *text += 1 + pair;
    return OK;
}

/* muparser gets the names as v0, v1..., so a tag may be called anything, and gets nothing that has a side effect. */
static Status translate(const char *text, TextList *names, FILE *out, Error *error) {
    int depth = 0;
    while (*text) {
        if (isspace((unsigned char)*text))
            text++;
        else if (starts_name(*text))
            TRY(translate_word(&text, names, out, error));
        else if (*text == '`')
            TRY(translate_quoted(&text, names, out, error));
        else if (isdigit((unsigned char)*text) || *text == '.')
            TRY(translate_number(&text, out, error));
        else
            TRY(translate_operator(&text, &depth, out, error));
    }
    return depth ? refuse(error, "its parentheses do not match") : OK;
}

static double logical_not(double value) {
    return value == 0;
}

static Status compile(Expression *expression, const char *text, TextList *names, Error *error) {
    AUTO_FREE char *translated = NULL;
    size_t size;
    FILE *out = memory_check(open_memstream(&translated, &size));
    const Status status = translate(text, names, out, error);
    fclose(out);
    TRY(status);
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_library);
    if (!library.found)
        return fail(error, "formulas need libmuparser: install it");
    expression->parser = memory_check(library.mupCreate(muBASETYPE_FLOAT));
    expression->values = NEW(double, names->count);
    library.mupDefineInfixOprt(expression->parser, "!", logical_not, true);
    for (size_t i = 0; i < names->count; i++) {
        ShortText variable;
        snprintf(variable.text, sizeof variable.text, "v%zu", i);
        library.mupDefineVar(expression->parser, variable.text, &expression->values[i]);
    }
    library.mupSetExpr(expression->parser, translated);
    library.mupEval(expression->parser);
    if (library.mupError(expression->parser))
        return refuse(error, "an operator, a value or a function's argument is missing or out of place");
    return OK;
}

Status expression_check(const char *text, TextList *names, Error *error) {
    AUTO(Expression) expression = NEW(Expression, 1);
    return compile(expression, text, names, error);
}

Expression *expression_create(const Formula *formula) {
    Expression *expression = NEW(Expression, 1);
    expression->formula = formula;
    TextList names = formula->names; /* already whole, so nothing is added */
    Error error;
    if (compile(expression, formula->text, &names, &error) != OK)
        abort();
    return expression;
}

void expression_destroy(Expression *expression) {
    if (!expression)
        return;
    if (expression->parser)
        library.mupRelease(expression->parser);
    free(expression->values);
    free(expression);
}

double expression_evaluate(Expression *expression, const double *tag_values) {
    const IndexList *tags = &expression->formula->tags;
    for (size_t i = 0; i < tags->count; i++) {
        expression->values[i] = tag_values[tags->items[i]];
        if (isnan(expression->values[i]))
            return NAN;
    }
    return library.mupEval(expression->parser);
}
