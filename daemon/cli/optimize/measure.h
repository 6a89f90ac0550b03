/* Runs the user's program, without a shell, and reads the number on the last line that it prints. */
#pragma once

#include "base/error.h"

/* `words` ends with NULL. The program shares our standard input and standard error, so it can ask an operator. */
Status measure_with(char *const *words, double *measured, Error *error);
