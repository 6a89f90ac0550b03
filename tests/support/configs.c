#include "tests/support/configs.h"

#include <stdarg.h>
#include <string.h>

Config *config_from_text(const char *yaml) {
    Config *config = NULL;
    char *mistakes = NULL;
    if (config_parse("/etc/site.yaml", yaml, strlen(yaml), &config, &mistakes) != OK) {
        fputs(mistakes, stderr);
        abort();
    }
    return config;
}

Config *config_formatted(const char *format, ...) {
    AUTO_FREE char *yaml = NULL;
    va_list arguments;
    va_start(arguments, format);
    memory_check(vasprintf(&yaml, format, arguments) < 0 ? NULL : yaml);
    va_end(arguments);
    return config_from_text(yaml);
}
