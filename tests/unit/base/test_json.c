#include "base/json.h"
#include "base/text.h"

#include "tests/support/testing.h"

TEST(only_the_bytes_that_are_not_utf8_become_question_marks) {
    const char *const cases[][2] = {{"wilgotność", "wilgotność"},
                                    {"20 \xb0"
                                     "C, ±1",
                                     "20 ?C, ±1"},
                                    {"\xed\xa0\x80ż", "???ż"},
                                    {"\xf0\x9f\x98\x80\xff", "\xf0\x9f\x98\x80?"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(json_t) text = json_from_text(cases[i][0]);
        assert_string_equal(json_string_value(text), cases[i][1]);
    }
}

TEST(a_text_that_was_cut_within_a_letter_keeps_its_other_letters) {
    AUTO_FREE char *cut = text_format("%.8s", "含水率");
    AUTO(json_t) text = json_from_text(cut);
    assert_string_equal(json_string_value(text), "含水??");
}

RUN_TESTS(CASE(only_the_bytes_that_are_not_utf8_become_question_marks),
          CASE(a_text_that_was_cut_within_a_letter_keeps_its_other_letters))
