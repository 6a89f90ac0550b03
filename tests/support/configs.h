/* Configs from YAML in a test. They are read as /etc/site.yaml, and a mistake aborts the program. */
#pragma once

#include "config/config.h"

Config *config_from_text(const char *yaml);
Config *config_formatted(const char *format, ...) PRINTF_LIKE(1);
