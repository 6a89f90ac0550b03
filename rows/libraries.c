#include "rows/libraries.h"

#include <dlfcn.h>
#include <stdbool.h>

Status libraries_load(Libraries *libraries, Error *error) {
    /* Debian 12 gives libzip 5 the number 4. It brings zlib with it. */
    libraries->zip_library = dlopen("libzip.so.5", RTLD_LAZY);
    if (!libraries->zip_library)
        libraries->zip_library = dlopen("libzip.so.4", RTLD_LAZY);
    libraries->xml_library = dlopen("libexpat.so.1", RTLD_LAZY);
    bool found = libraries->zip_library && libraries->xml_library;
#define FIND(name) found = found && (*(void **)&libraries->name = dlsym(library, #name));
    void *library = libraries->zip_library;
    ZIP_FUNCTIONS(FIND)
    library = libraries->xml_library;
    XML_FUNCTIONS(FIND)
    return found ? OK : fail(error, "workbooks and compressed files need libzip and libexpat: install them");
}

void libraries_release(Libraries *libraries) {
    if (libraries->zip_library)
        dlclose(libraries->zip_library);
    if (libraries->xml_library)
        dlclose(libraries->xml_library);
}
