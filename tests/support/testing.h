/* CMocka, and the few assertions that every C test shares. Include it last. */
#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"

#include <cmocka.h>

/* CMocka's fail() would hide ours. */
#undef fail
#undef fail_msg
#define fail_msg(...)                                                                                                  \
    do {                                                                                                               \
        print_error(__VA_ARGS__);                                                                                      \
        print_error("\n");                                                                                             \
        _fail(__FILE__, __LINE__);                                                                                     \
    } while (0)

#define TEST(name) static void name(void **state __attribute__((unused)))

#define RUN_TESTS(...)                                                                                                 \
    int main(void) {                                                                                                   \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                                               \
        return cmocka_run_group_tests(tests, NULL, NULL);                                                              \
    }
#define CASE cmocka_unit_test

/* `call` may use `&error`. */
#define assert_ok(call)                                                                                                \
    do {                                                                                                               \
        Error error = {""};                                                                                            \
        if ((call) != OK)                                                                                              \
            fail_msg("%s: %s", #call, error.message);                                                                  \
    } while (0)

/* `call` must end in `status`, with `words` in the message. */
#define assert_error(call, status, words)                                                                              \
    do {                                                                                                               \
        Error error = {""};                                                                                            \
        assert_int_equal(call, status);                                                                                \
        assert_contains(error.message, words);                                                                         \
    } while (0)

#define assert_contains(text, words)                                                                                   \
    do {                                                                                                               \
        if (!strstr(text, words))                                                                                      \
            fail_msg("'%s' lacks '%s'", text, words);                                                                  \
    } while (0)

#define assert_between(value, low, high)                                                                               \
    do {                                                                                                               \
        const double found_ = (double)(value), low_ = (double)(low), high_ = (double)(high);                           \
        if (!(found_ >= low_ && found_ <= high_))                                                                      \
            fail_msg("%s is %.12g, not from %.12g to %.12g", #value, found_, low_, high_);                             \
    } while (0)

#define assert_near(value, expected, tolerance)                                                                        \
    assert_between(value, (expected) - (tolerance), (expected) + (tolerance))

/* A path in a folder that is removed when the test program ends. The string lives until then. */
const char *scratch_path(const char *name);

/* Writes `text` to such a path, and returns the path. */
const char *scratch_file(const char *name, const char *text);
