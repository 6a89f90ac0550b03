#include "drivers/modbus/arrears.h"

static void drop_oldest(Arrears *arrears, size_t count) {
    arrears->count -= count;
    memmove(arrears->items, arrears->items + count, arrears->count * sizeof(AddressSpan));
}

void arrears_add(Arrears *arrears, AddressSpan asked) {
    if (arrears->count == MAX_ARREARS)
        drop_oldest(arrears, 1);
    PUSH(*arrears, asked);
}

static size_t oldest_fitting(const Arrears *arrears, AddressSpan span, bool is_exception) {
    const int slack = arrears->padded_bits && table_holds_bits(span.table);
    for (size_t i = 0; i < arrears->count; i++)
        if (arrears->items[i].table == span.table &&
            (is_exception || abs((int)span_bytes(arrears->items[i]) - (int)span_bytes(span)) <= slack))
            return i;
    return NONE;
}

bool arrears_settle(Arrears *arrears, bool is_exception) {
    drop_oldest(arrears, oldest_fitting(arrears, arrears->items[arrears->count - 1], is_exception) + 1);
    return arrears->count == 0;
}

bool arrears_resemble(const Arrears *arrears, AddressSpan span) {
    return oldest_fitting(arrears, span, false) != NONE;
}

bool arrears_hold_only(const Arrears *arrears, AddressSpan span) {
    for (const AddressSpan *owed = arrears->items; owed < arrears->items + arrears->count; owed++)
        if (owed->table != span.table || owed->address != span.address || owed->count != span.count)
            return false;
    return true;
}

/* Two registers rather than one where there is a choice, as some devices refuse half a float. */
AddressSpan arrears_marker(const Arrears *arrears, AddressSpan span) {
    if (table_holds_bits(span.table) && arrears->padded_bits)
        span.count = span.count > 16 ? 1 : 25;
    else if (table_holds_bits(span.table))
        span.count = span.count > 8 ? 1 : 9;
    else
        span.count = span.count == 2 ? 1 : 2;
    span.address = (uint16_t)MIN(span.address, UINT16_MAX + 1 - span.count);
    return span;
}
