/* The limits on a config's size, as millwatch.yaml(5) states them. */
#pragma once

enum {
    MAX_CONFIG_BYTES = 32 << 20,
    MAX_CONFIG_VALUES = 4000000, /* with aliases and templates written out */
    MAX_CONFIG_DEPTH = 32,
    MAX_VALUE_BYTES = 4096,
    MAX_NAME_BYTES = 200,
    MAX_PRODUCT_BYTES = 63,
    MAX_LINKS = 256,
    MAX_TAGS = 250000,
    MAX_TAG_LISTS = 63,
    MAX_FORMULAS = 20000,
    MAX_DERIVATION_DEPTH = 100,
    MAX_LINES = 1000,
    MAX_STATIONS = 100,
    MAX_PRODUCTS = 2000,
    MAX_MONITORS = 2000,
    MAX_INPUTS = 2000,
    MAX_LIST_ITEMS = 64,
};
