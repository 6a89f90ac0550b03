#include "models/ensemble/thinning.h"

#define NEWEST_SHARE 0.75

enum { ROWS_FOR_A_PRODUCT = 12 };

TrainingRows *thin_rows(const Ensemble *ensemble, const TrainingRows *rows, size_t reference, size_t most, bool *kept) {
    AUTO(Experience) experience = rows->count > most ? ensemble_experience(ensemble, rows, reference) : NULL;
    if (experience)
        experience_spread(experience, most, kept);
    return training_rows_copy(rows, rows->count > most ? kept : NULL);
}

typedef struct {
    ProductId product;
    size_t rows;
} Tally;

/* For each row, how many newer ones there are of its product. */
static size_t *rank_within_products(const TrainingRows *rows) {
    size_t *ranks = NEW(size_t, rows->count);
    ARRAY(Tally) tallies = {0};
    for (size_t row = rows->count; row-- > 0;) {
        const ProductId product = rows->observations[row].product;
        size_t i = 0;
        while (i < tallies.count && tallies.items[i].product != product)
            i++;
        if (i == tallies.count)
            PUSH(tallies, (Tally){.product = product});
        ranks[row] = tallies.items[i].rows++;
    }
    free(tallies.items);
    return ranks;
}

void keep_newest_and_each_product(const TrainingRows *rows, size_t most, bool *kept) {
    const size_t newest = MIN(rows->count, (size_t)((double)most * NEWEST_SHARE)), older = rows->count - newest;
    AUTO_FREE size_t *ranks = rank_within_products(rows);
    memset(kept + older, true, newest);
    for (size_t rank = 0, room = most - newest; rank < ROWS_FOR_A_PRODUCT; rank++)
        for (size_t row = older; room && row-- > 0;)
            if (ranks[row] == rank) {
                kept[row] = true;
                room--;
            }
}

void keep_evenly(bool *kept, size_t first, size_t end, size_t most) {
    size_t count = 0;
    for (size_t row = first; row < end; row++)
        count += kept[row];
    for (size_t row = first, seen = 0, taken = 0; count > most && row < end; row++)
        if (kept[row]) {
            kept[row] = taken < most && seen++ == (2 * taken + 1) * count / (2 * most);
            taken += kept[row];
        }
}
