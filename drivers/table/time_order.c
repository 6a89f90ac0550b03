#include "drivers/table/time_order.h"

Time time_order_choose(const TimeOrder *order, const Stamp *stamp, bool may_tie) {
    if (stamp->count < 2 || order->count == 0)
        return stamp->readings[0];
    const bool falling = order->step < 0 || (order->step == 0 && order->last > stamp->readings[1]);
    const Time first = stamp->readings[falling], second = stamp->readings[!falling];
    const Duration progress = falling ? order->last - first : first - order->last;
    const bool rows_an_hour_apart = order->step == 0 || llabs(order->step) >= llabs(second - first);
    return progress > 0 || (progress == 0 && (may_tie || !rows_an_hour_apart)) ? first : second;
}

bool time_order_add(TimeOrder *order, Time time) {
    const Duration step = order->count++ ? time - order->last : 0;
    const bool turns = (step < 0 && order->step > 0) || (step > 0 && order->step < 0);
    order->last = time;
    order->broken |= turns;
    if (step != 0 && !turns)
        order->step = step;
    return !turns;
}
