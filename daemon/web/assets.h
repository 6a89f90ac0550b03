/* The dashboard's files, which the build puts into the program. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *name;
    const unsigned char *bytes;
    size_t size;
} Asset;

/* Ends with an empty one. */
extern const Asset site_assets[];
