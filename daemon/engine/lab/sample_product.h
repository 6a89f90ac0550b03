/* Which product a sample is: what the lab calls it, and what the line made then. */
#pragma once

#include "daemon/engine/frame.h"
#include "drivers/lab_result.h"

/* The monitor's line, if it has a product tag; else NULL. */
const LineConfig *line_with_products(const Config *config, size_t monitor);

/* The name of the line's product that `written` means, in any letter case or by its code; NULL if it lists none such.
 */
const char *product_listed(const Config *config, size_t monitor, const char *written);

/* Which of the two names a result is learnt under. */
const char *result_product(const Config *config, size_t monitor, const char *by_lab, const char *by_line);

/* Gives the line's product to those of one monitor's results that do not name a listed one, as the engine does. */
Status lab_fill_products(const Config *config, const Archive *archive, LabResult *results, size_t count, Error *error);

/* Holds the accepted results that name another product than the line made when they were cut, as either the time or
 * the product is then wrong. It reads no history from after their reports. */
Status lab_question_products(const Config *config, const Archive *archive, LabResult *results, size_t count,
                             Error *error);
