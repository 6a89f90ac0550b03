/* Making a TCP connection. libmodbus would block in DNS beyond any timeout, and hide why a connection failed. */
#pragma once

#include "config/config.h"
#include "drivers/modbus/interrupt.h"

/* Looks the name up afresh and gives each of its addresses `timeout`. The socket does not block. */
Status dial(const Endpoint *endpoint, Duration timeout, const Interrupt *interrupt, int *connected, Error *error);
