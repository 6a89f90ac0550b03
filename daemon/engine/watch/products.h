/* The `drift` alert of a lab target: the estimate has left what is normal for its product, and stays away. It is
 * seen in the estimate itself, or sooner in an input that moves it. */
#pragma once

#include "daemon/engine/attribution.h"
#include "daemon/engine/monitor.h"

typedef struct ProductWatch ProductWatch;

ProductWatch *product_watch_create(const Monitor *monitor, const json_t *saved);
void product_watch_destroy(ProductWatch *watch);
json_t *product_watch_save(const ProductWatch *watch);

/* How far each input has been from its usual level. It lives as long as the watch. */
const Shift *product_watch_shift(const ProductWatch *watch);

/* After the models have changed or learnt a result. */
void product_watch_models_changed(ProductWatch *watch);

/* `attribution` may be NULL. */
void product_watch_tick(ProductWatch *watch, Attribution *attribution, const Frame *frame, const Estimate *estimate);
