#include "models/ensemble/training.h"

void training_result_clear(TrainingResult *result) {
    ensemble_destroy(TAKE(result->ensemble));
    training_rows_destroy(TAKE(result->rows));
}

bool member_is_wanted(MemberKind kind, unsigned role, const TrainSettings *settings) {
    const MemberType *type = member_type(kind);
    if (settings->method == METHOD_AUTO || type->method == METHOD_AUTO)
        return type->roles & role;
    return type->method == settings->method;
}

bool *pinned_columns(const EnsembleSettings *settings, const FeatureLayout *layout, const Dataset *table) {
    bool *pinned = NEW(bool, table->inputs);
    for (size_t i = 0; i < table->inputs; i++)
        pinned[i] =
            i >= layout_width(layout) || (i < layout->inputs && settings->train.pinned && settings->train.pinned[i]);
    return pinned;
}
