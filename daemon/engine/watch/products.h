/* The `drift` alert of a lab target: the estimate has left what is normal for its product, and stays away. */
#pragma once

#include "daemon/engine/monitor.h"

typedef struct ProductWatch ProductWatch;

ProductWatch *product_watch_create(const Monitor *monitor, const json_t *saved);
void product_watch_destroy(ProductWatch *watch);
json_t *product_watch_save(const ProductWatch *watch);

void product_watch_tick(ProductWatch *watch, const Frame *frame, const Estimate *estimate);
