#include "daemon/cli/replay/parked_set.h"

#include "base/file.h"

ParkedSet parked_set_create(ModelSet *set) {
    AUTO(FILE) file = NULL;
    Error no_room;
    AUTO(json_t) json = set && temporary_file_open(&file, &no_room) == OK ? model_set_to_json(set) : NULL;
    if (json && json_dumpf(json, file, JSON_COMPACT) == 0 && fflush(file) == 0)
        return (ParkedSet){.file = TAKE(file)};
    return (ParkedSet){.set = model_set_share(set)};
}

void parked_set_clear(ParkedSet *parked) {
    model_set_release(TAKE(parked->set));
    if (parked->file)
        fclose(TAKE(parked->file));
}

Status parked_set_fetch(const ParkedSet *parked, ModelSet **set, Error *error) {
    *set = model_set_share(parked->set);
    if (!parked->file)
        return OK;
    rewind(parked->file);
    AUTO(json_t) json = json_loadf(parked->file, 0, NULL);
    return json ? model_set_from_json(json, set, error)
                : fail(error, "cannot read the first models back from their temporary file");
}
