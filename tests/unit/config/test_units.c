#include "config/units.h"

#include "tests/support/testing.h"

TEST(spellings_of_one_unit_are_the_same) {
    const char *const pairs[][2] = {{"N/mm2", "N/mm²"}, {"N/mm^2", "MPa"}, {"°C", "deg C"}, {"l/min", "L/min"},
                                    {NULL, "bar"},      {"RPM", "rpm"},    {"%", ""}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        assert_true(units_same(pairs[i][0], pairs[i][1]));
    assert_false(units_same("mW", "MW"));
}

TEST(only_units_of_one_quantity_convert) {
    assert_near(linear_apply(units_conversion("N/mm2", "kPa"), 0.45), 450, 1e-9);
    assert_near(linear_apply(units_conversion("°C", "F"), 100), 212, 1e-9);
    assert_near(linear_apply(units_conversion("degF", "K"), 32), 273.15, 1e-9);
    assert_false(linear_is_known(units_conversion("L/min", "kg/min")));
    assert_true(units_are_temperature("°C") && !units_are_temperature("kW") && !units_are_temperature(NULL));
}

RUN_TESTS(CASE(spellings_of_one_unit_are_the_same), CASE(only_units_of_one_quantity_convert))
